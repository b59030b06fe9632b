//! Calls between modules.
//!
//! A [`Service`] is in its provider's ledger and a [`Binding`] in its caller's. The caller has only
//! the binding's number, so the host chooses the provider, and may choose anew at any call.

use std::cell::{Cell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use rekindle_api::{Error, ErrorKind, ServiceInfo};
use rustc_hash::FxHashMap;

use super::{Build, Modules, Refusal, Verdict};
use crate::code::ServiceCode;
use crate::code::activity::{BuildStatus, CodeSite};
use crate::migrate::{Migration, beyond_additions};
use crate::nearest;
use crate::state::ModuleId;
use crate::store::Repr;

/// A service's two types, as one module has them.
pub struct Signature {
    pub request: Arc<Repr>,
    pub reply: Arc<Repr>,
}

pub struct Service {
    pub signature: Signature,
    pub code: ServiceCode,
    pub build: Weak<Build>,
    pub site: &'static CodeSite,
    pub running: Cell<bool>,
}

impl Service {
    pub fn name(&self) -> &str {
        self.signature.request.name()
    }
}

pub struct Binding {
    pub signature: Signature,
    pub route: RefCell<Option<Rc<Route>>>,
}

/// The way from a binding to one build's service. A conversion is absent where none is needed.
pub struct Route {
    service: Weak<Service>,
    pub request: Option<Migration>,
    pub reply: Option<Migration>,
}

impl Route {
    #[inline]
    pub fn running(&self) -> Option<Rc<Service>> {
        let service = self.service.upgrade()?;
        service.build.upgrade()?.is_running().then_some(service)
    }

    pub fn new(caller: &Build, ours: &Signature, service: &Rc<Service>) -> Result<Self, Error> {
        let (us, them, theirs) = (caller.name(), &service.site.module, &service.signature);
        let plan = |from: &Arc<Repr>, to: &Arc<Repr>| {
            // An empty map points into the library that made it, and the other side could keep it.
            if from.shares_with(to) && !from.traits.maps {
                return Ok(None);
            }
            let difference = match from.name() == to.name() {
                true => beyond_additions(&from.schema, &to.schema),
                false => Some(format!(
                    "one replies with `{}`, the other with `{}`",
                    from.name(),
                    to.name()
                )),
            };
            match difference {
                None => Ok(Some(Migration::new(&from.schema, to))),
                Some(difference) => Err(Error::of(
                    ErrorKind::Conflict,
                    format!(
                        "`{us}` and `{them}` have versions of the service `{}` that differ by more \
                     than additions: {difference}; build both from the same source",
                        service.name()
                    ),
                )),
            }
        };
        Ok(Self {
            service: Rc::downgrade(service),
            request: plan(&ours.request, &theirs.request)?,
            reply: plan(&theirs.reply, &ours.reply)?,
        })
    }
}

impl Build {
    /// The number of its binding with this signature.
    pub fn bind_service(&self, signature: Signature) -> u32 {
        let bindings = &mut self.ledger.borrow_mut().bindings;
        let same = |one: &Repr, other: &Repr| {
            one.shares_with(other)
                && one.code().map(|it| it.local_id()) == other.code().map(|it| it.local_id())
        };
        let known = bindings.iter().position(|binding| {
            let Signature { request, reply } = &binding.signature;
            same(request, &signature.request) && same(reply, &signature.reply)
        });
        known.unwrap_or_else(|| {
            bindings.push(Rc::new(Binding { signature, route: RefCell::default() }));
            bindings.len() - 1
        }) as u32
    }

    fn service(&self, name: &str) -> Option<Rc<Service>> {
        self.ledger.borrow().services.iter().find(|service| service.name() == name).cloned()
    }
}

fn taken(service: &str, provider: &Build) -> String {
    format!(
        "`{}` offers the service `{service}` already, and a service has one provider; drop one of \
         the two",
        provider.name()
    )
}

/// Refuses an `arriving` build that offers what another of the `next` builds does.
pub fn check_providers(
    next: &[Rc<Build>],
    arriving: impl Fn(ModuleId) -> bool,
) -> Result<(), Refusal> {
    let ledgers: Vec<_> = next.iter().map(|build| (build, build.ledger.borrow())).collect();
    let mut providers = FxHashMap::default();
    for &(build, ref ledger) in &ledgers {
        for name in ledger.services.iter().map(|service| service.name()) {
            if let Some(first) = providers.insert(name, build) {
                let (new, old) = if arriving(build.id) { (build, first) } else { (first, build) };
                return Err(Refusal::of(new.id, Verdict::Clash, taken(name, old)));
            }
        }
    }
    Ok(())
}

impl Modules {
    pub fn add_service(
        &self,
        build: &Build,
        signature: Signature,
        code: ServiceCode,
    ) -> Result<(), Error> {
        let name = signature.request.name();
        if build.service(name).is_some() {
            return Err(Error::of(ErrorKind::Conflict, taken(name, build)));
        }
        // What `build` offers is checked against the builds that will be running.
        if let Some((other, _)) = self.provider_of(name).filter(|_| !self.building.get()) {
            return Err(Error::of(ErrorKind::Conflict, taken(name, &other)));
        }
        let site = build.site(&signature.request.short_name(), BuildStatus::Running);
        let service =
            Service { signature, code, build: build.weak(), site, running: Cell::new(false) };
        build.ledger.borrow_mut().services.push(Rc::new(service));
        Ok(())
    }

    /// Drops all but the first `kept` services of a build that is not running.
    pub fn withdraw_services(&self, build: &Build, kept: usize) {
        let added = build.ledger.borrow_mut().services.split_off(kept);
        drop(added);
    }

    pub fn provider_of(&self, name: &str) -> Option<(Rc<Build>, Rc<Service>)> {
        let builds = self.builds();
        let mut there = builds.iter().filter(|build| !build.doomed.get());
        there.find_map(|build| build.service(name).map(|service| (Rc::clone(build), service)))
    }

    fn all_services(&self) -> Vec<Rc<Service>> {
        let builds = self.builds();
        let there = builds.iter().filter(|build| !build.doomed.get());
        there.flat_map(|build| build.ledger.borrow().services.clone()).collect()
    }

    pub fn service_infos(&self) -> Vec<ServiceInfo> {
        let info = |service: &Rc<Service>| {
            let Signature { request, reply } = &service.signature;
            let [request, reply] = [request, reply].map(|repr| (*repr.schema).clone());
            ServiceInfo::new(service.site.module.clone(), request, reply)
        };
        let mut all: Vec<_> = self.all_services().iter().map(info).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// The service with this identity, if it can be called now.
    pub fn available(&self, name: &str) -> Result<Rc<Service>, Error> {
        self.outside_build("calling a service")?;
        let Some((provider, service)) = self.provider_of(name) else {
            let all = self.all_services();
            let others = nearest(name, all.iter().map(|service| service.name()));
            return Err(Error::of(
                ErrorKind::NotFound,
                format!("no module offers the service `{name}`{others}"),
            ));
        };
        let state = match &*provider.fault.borrow() {
            _ if provider.is_running() => return Ok(service),
            Some(fault) => format!("is paused after a fault: {fault}"),
            None if !provider.enabled.get() => "is disabled".into(),
            None => "has not resumed; depend on it, so that it does first".into(),
        };
        Err(Error::of(
            ErrorKind::Unavailable,
            format!("`{}`, which offers the service `{name}`, {state}", provider.name()),
        ))
    }

    /// The identity of the only service that goes by `name`, or else `name`.
    pub fn service_called(&self, name: &str) -> Result<String, Error> {
        let all = self.all_services();
        let short = all.iter().filter(|service| service.signature.request.short_name() == name);
        match &short.map(|service| service.name()).collect::<Vec<_>>()[..] {
            [only] => Ok((*only).into()),
            several @ [_, ..] if !several.contains(&name) => Err(Error::of(
                ErrorKind::Conflict,
                format!("several services are called `{name}`; say `{}`", several.join("` or `")),
            )),
            _ => Ok(name.into()),
        }
    }

    pub fn route(
        &self,
        caller: &Build,
        binding: &Binding,
    ) -> Result<(Rc<Route>, Rc<Service>), Error> {
        let known =
            binding.route.borrow().clone().and_then(|it| Some((Rc::clone(&it), it.running()?)));
        known.map(Ok).unwrap_or_else(|| {
            let service = self.available(binding.signature.request.name())?;
            let route = Rc::new(Route::new(caller, &binding.signature, &service)?);
            binding.route.replace(Some(Rc::clone(&route)));
            Ok((route, service))
        })
    }

    /// Lets go of the providers' code that callers' routes hold.
    pub fn forget_routes(&self) {
        for build in self.builds().iter() {
            build.ledger.borrow().bindings.iter().for_each(|binding| drop(binding.route.take()));
        }
    }
}
