//! Makes a call: straight through where both sides lay the types out alike, and otherwise by way
//! of the packed form.

#![allow(unsafe_code)]

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::Status;
use rekindle_api::__host::Reader;
use rekindle_api::{Error, ErrorKind, Value};

use super::Exclusive;
use crate::code::Failure;
use crate::migrate::Migration;
use crate::modules::services::{Service, Signature};
use crate::modules::{Build, fault_of};
use crate::state::types::{Defaults, pack_with_defaults};
use crate::store::{Column, Repr};

/// The service behind a binding, if it is known and running, and no value needs converting.
#[inline]
fn direct_service(caller: &Build, number: u32) -> Option<Rc<Service>> {
    let ledger = caller.ledger.borrow();
    let route = ledger.bindings.get(number as usize)?.route.borrow();
    route.as_ref().filter(|it| it.request.is_none() && it.reply.is_none())?.running()
}

#[cold]
fn called_within_itself(service: &Service) -> Error {
    Error::of(
        ErrorKind::NotAllowed,
        format!("the service `{}` was called from within itself", service.name()),
    )
}

impl Exclusive<'_> {
    /// # Safety
    /// The service's build must be running, and the values must be of its own types.
    #[inline]
    unsafe fn run_service(
        &self,
        service: &Service,
        request: *const u8,
        reply: *mut u8,
    ) -> Result<(), Error> {
        if service.running.replace(true) {
            return Err(called_within_itself(service));
        }
        // SAFETY: the caller has passed a request and room for a reply, and the service was idle.
        let run = || unsafe { service.code.call(request, reply) };
        let status = self.activity.0.frame.during(service.site, run);
        service.running.set(false);
        if status == Status::OK { Ok(()) } else { Err(self.blame(service, Failure::take())) }
    }

    /// With an error boundary, pauses the provider. Either way its caller gets an error.
    #[cold]
    fn blame(&self, service: &Service, failure: Failure) -> Error {
        let Some(build) = service.build.upgrade() else { return failure.into() };
        self.give_back_resources(service.site);
        let fault = fault_of(&build, &service.site.what, failure);
        if self.has_fault_handler() && !build.is_root() {
            self.modules.pause(&build, fault.message.clone());
        }
        let _ = self.report(&fault);
        Error::of(ErrorKind::Fault, fault.to_string())
    }

    /// Runs the code of a provider's types as its doing, and blames it for a failure.
    fn as_provider<T>(
        &self,
        service: &Service,
        work: impl FnOnce() -> Result<T, Error>,
    ) -> Result<T, Error> {
        let outcome = self.activity.0.frame.during(service.site, work);
        outcome.map_err(|error| self.blame(service, Failure::new(error.message())))
    }

    /// # Safety
    /// There must be a value of the binding's request type, and room for one of its reply type.
    #[inline]
    pub unsafe fn call_service(
        &self,
        caller: &Build,
        number: u32,
        request: *const u8,
        reply: *mut u8,
    ) -> Result<(), Error> {
        // SAFETY: the pointers are of the caller's types, and a direct service runs and has the
        // same.
        unsafe {
            match direct_service(caller, number) {
                Some(service) => self.run_service(&service, request, reply),
                None => self.route_and_call(caller, number, request, reply),
            }
        }
    }

    /// # Safety
    /// As for [`call_service`](Self::call_service).
    #[inline(never)]
    unsafe fn route_and_call(
        &self,
        caller: &Build,
        number: u32,
        request: *const u8,
        reply: *mut u8,
    ) -> Result<(), Error> {
        let binding = caller.ledger.borrow().bindings.get(number as usize).cloned();
        let binding = binding.ok_or_else(|| {
            Error::of(ErrorKind::Invalid, format!("`bind` has not given the number {number}"))
        })?;
        let (route, service) = self.modules.route(caller, &binding)?;
        let (ours, theirs, name) = (&binding.signature, &service.signature, service.name());

        let mut converted = None;
        if let Some(migration) = &route.request {
            let (code, mut packed) =
                (ours.request.code().expect("a bound type has code"), Vec::new());
            // SAFETY: `request` is a value of the caller's request type.
            unsafe { code.encode(request, 1, &mut packed) }?;
            let value =
                self.as_provider(&service, || convert(migration, &packed, &theirs.request))?;
            converted = Some(value.map_err(|misfit| {
                let provider = &service.site.module;
                Error::of(
                    ErrorKind::Invalid,
                    format!("`{provider}` cannot take this request for `{name}`: {misfit}"),
                )
            })?);
        }
        let request = converted.as_ref().map_or(request, |value| value.at(0).cast_const());
        let Some(migration) = &route.reply else {
            // SAFETY: the route was just found running, and both values are of its types by now.
            return unsafe { self.run_service(&service, request, reply) };
        };
        // SAFETY: as above, for the request.
        let packed = unsafe { self.packed_reply(&service, request) }?;
        let mut value = convert(migration, &packed, &ours.reply)?.map_err(|misfit| {
            Error::of(
                ErrorKind::Invalid,
                format!("`{}` cannot take this reply from `{name}`: {misfit}", caller.name()),
            )
        })?;
        // SAFETY: `reply` is room for a value of the caller's reply type, which `value` holds.
        unsafe { value.move_out(0, reply) };
        Ok(())
    }

    /// # Safety
    /// As for [`run_service`](Self::run_service).
    unsafe fn packed_reply(&self, service: &Service, request: *const u8) -> Result<Vec<u8>, Error> {
        let mut reply = Column::with_capacity(&service.signature.reply, 1);
        // SAFETY: `request` is of the service's type, and the column has room for the reply.
        unsafe {
            self.run_service(service, request, reply.at(0))?;
            reply.set_len(1);
        }
        self.as_provider(service, move || reply.packed())
    }

    pub fn call_by_name(&self, name: &str, given: &Value) -> Result<Value, Error> {
        let service = self.modules.available(&self.modules.service_called(name)?)?;
        let Signature { request, reply } = &service.signature;
        let make = || {
            let (packed, assets) = pack_with_defaults(request, given, Defaults::Own)?;
            self.own_state().wanted_assets.extend(assets);
            self.assets().load_wanted();
            Column::decode(request, &packed, 1)
        };
        let request = self.activity.0.frame.during(service.site, make);
        let request = request.map_err(|error| {
            Error::of(ErrorKind::Invalid, format!("cannot call `{name}`: {error}"))
        })?;
        // SAFETY: the build was just found running, and the value is of its request type.
        let packed = unsafe { self.packed_reply(&service, request.at(0)) }?;
        reply.schema.read(0, &mut Reader::new(&packed))
    }
}

/// One value of `to`, or what does not fit it.
fn convert(
    migration: &Migration,
    packed: &[u8],
    to: &Arc<Repr>,
) -> Result<Result<Column, String>, Error> {
    match migration.translate(packed)? {
        Ok(packed) => Column::decode(to, &packed, 1).map(Ok),
        Err(misfit) => Ok(Err(misfit)),
    }
}
