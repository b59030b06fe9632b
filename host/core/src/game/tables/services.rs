//! Calls between modules.

use rekindle_abi::{Bytes, ServiceDesc, Sink, Str, TypeDesc};
use rekindle_api::__host::unpack;
use rekindle_api::Error;

use super::{give, send, table, text};
use crate::code::{ServiceCode, TypeCode};
use crate::modules::Build;
use crate::modules::services::Signature;
use crate::store::Repr;

table! {
    SERVICES: Services, |game, build|

    fn add(service: *const ServiceDesc) {
        // SAFETY: the description is valid for the call, and hands its code and types over.
        let (code, signature) = unsafe {
            let desc = &*service;
            (ServiceCode::new(desc, build.origin()), signature([desc.request, desc.reply], build))
        };
        game.modules.add_service(build, signature?, code)
    }

    fn bind(request: *const TypeDesc, reply: *const TypeDesc, out: *mut u32) {
        // SAFETY: the caller hands both descriptions over.
        let signature = unsafe { signature([*request, *reply], build) }?;
        give!(out, Some(build.bind_service(signature)))
    }

    fn call(binding: u32, request: *const u8, reply: *mut u8) {
        // SAFETY: the caller passes a request and room for a reply, of the types that it bound.
        game.exclusive(build, |game| unsafe { game.call_service(build, binding, request, reply) })
    }

    fn call_value(name: Str, request: Bytes, out: Sink) {
        // SAFETY: a pointer argument is valid for the call.
        let request = unpack(unsafe { request.get() })?;
        send!(out, game.exclusive(build, |game| game.call_by_name(text!(name), &request))?)
    }

    fn has(name: Str) {
        Ok(game.modules.provider_of(text!(name)).is_some_and(|(provider, _)| provider.is_running()))
    }

    fn list(out: Sink) {
        send!(out, game.modules.service_infos())
    }
}

/// Takes over both types, even if one is malformed.
///
/// # Safety
/// They must be being handed over by `build`.
unsafe fn signature(types: [TypeDesc; 2], build: &Build) -> Result<Signature, Error> {
    let [request, reply] = types.map(|desc| {
        // SAFETY: `build` is handing the description over, so it is valid and its code is that
        // build's.
        let (code, schema) = unsafe { TypeCode::new(desc, None, build.origin()) }?;
        Repr::of(code, schema)
    });
    Ok(Signature { request: request?, reply: reply? })
}
