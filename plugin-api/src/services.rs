//! Calls between modules.

#![allow(unsafe_code)]

use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use rekindle_abi::{ServiceDesc, Status};

use crate::error::OrPanic;
use crate::link::callback::guard_ok;
use crate::link::holdings::{Block, Held};
use crate::link::registry::{Blueprint, Key};
use crate::link::{Link, answer, call, fetch, fetch_list, library, raw_call};
use crate::reflect::packed::pack;
use crate::schema::Schema;
use crate::{App, Error, Reflect, Value};

/// A request that one module answers for others. The service is named by this type's identity.
///
/// The host finds the provider at each call, so the caller gets a reloaded provider's new code,
/// and an error from one that has gone. The two may have versions of the request and the reply
/// that differ by added fields and variants.
///
/// ```
/// use rekindle::prelude::*;
///
/// // In a crate that both sides depend on.
/// #[derive(Reflect)]
/// pub struct HeightAt(pub Vec2);
///
/// impl Service for HeightAt {
///     type Reply = f32;
/// }
///
/// struct Terrain;
///
/// impl Module for Terrain {
///     fn name(&self) -> &'static str {
///         "terrain"
///     }
///
///     fn build(&self, app: &mut App) {
///         app.add_service(|_, HeightAt(place): &HeightAt| place.x / 2.0);
///     }
/// }
///
/// let mut app = App::new();
/// app.add_module(Terrain);
/// assert_eq!(app.call(&HeightAt(vec2(8.0, 0.0))), Ok(4.0));
///
/// app.remove_module("terrain");
/// assert!(app.call(&HeightAt(Vec2::ZERO)).is_err());
/// ```
pub trait Service: Reflect {
    /// What the provider answers.
    type Reply: Reflect;
}

/// A service that a module offers.
#[derive(Reflect, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ServiceInfo {
    /// The identity of its request type.
    pub name: String,
    /// The provider.
    pub module: String,
    /// The provider's version of the request.
    pub request: Schema,
    /// The provider's version of the reply.
    pub reply: Schema,
}

impl ServiceInfo {
    #[doc(hidden)]
    pub fn new(module: String, request: Schema, reply: Schema) -> Self {
        Self { name: request.root().name.clone(), module, request, reply }
    }
}

/// Services.
impl App {
    /// Offers a [`Service`], for as long as this build is there. `serve` may do all that a system
    /// may, and a panic in it is this module's fault.
    #[track_caller]
    pub fn add_service<S: Service>(
        &mut self,
        serve: impl FnMut(&mut App, &S) -> S::Reply + 'static,
    ) -> &mut Self {
        self.try_add_service(serve).or_panic();
        self
    }

    /// As [`add_service`](Self::add_service). It fails if the service has a provider already.
    #[track_caller]
    pub fn try_add_service<S, F>(&mut self, serve: F) -> Result<(), Error>
    where
        S: Service,
        F: FnMut(&mut App, &S) -> S::Reply + 'static,
    {
        let (link, shared) = (self.link(), self.access.shared());
        let (request, _request_schema) = Blueprint::of::<S>().describe();
        let (reply, _reply_schema) = Blueprint::of::<S::Reply>().describe();
        let data = Held::new(shared, serve).into_block();
        let (call, release) = (run::<S, F>, Held::release);
        // SAFETY: the descriptions point into the schemas above, and `run` is for the closure in `data`.
        let added = unsafe {
            raw_call!(link.services.add(&ServiceDesc { request, reply, data, call, release }))
        };
        answer(added).map(drop)
    }

    /// Calls a [`Service`]. It takes the whole `App`, which the provider gets for the time.
    ///
    /// It fails in `build`, and if the provider is absent, disabled, paused or already answering
    /// this service, if its types differ by more than additions, or if it panics.
    #[inline]
    #[track_caller]
    pub fn call<S: Service>(&mut self, request: &S) -> Result<S::Reply, Error> {
        let mut reply = MaybeUninit::<S::Reply>::uninit();
        let (request, out) = (std::ptr::from_ref(request).cast(), reply.as_mut_ptr().cast());
        let call = |link: &Link| {
            let binding = link.number(Key { id: TypeId::of::<Bound<S>>, ask: bind::<S> })?;
            // SAFETY: these are a value of the bound request type, and room for its reply.
            match unsafe { (link.host.services.call)(link.context, binding, request, out) } {
                Status::OK => Ok(()),
                _ => Err(library::last_error()),
            }
        };
        self.exclusive_then(call, Link::time)?;
        // SAFETY: the host has written it.
        Ok(unsafe { reply.assume_init() })
    }

    /// Calls a service without its Rust types, by its name with or without its crate's. The
    /// request is converted as by [`Value::to`], and fields that it leaves out take the values of
    /// the type's `Default`.
    ///
    /// ```
    /// # use rekindle::prelude::*;
    /// #[derive(Reflect)]
    /// struct Double(u32);
    ///
    /// impl Service for Double {
    ///     type Reply = u32;
    /// }
    ///
    /// let mut app = App::new();
    /// app.add_service(|_, Double(number): &Double| number * 2);
    /// assert_eq!(app.call_value("Double", &Value::Int(21)), Ok(Value::Int(42)));
    /// ```
    pub fn call_value(&mut self, service: &str, request: &Value) -> Result<Value, Error> {
        let packed = pack(request);
        self.exclusive(|link| {
            fetch(|sink| call!(link.services.call_value(service, &*packed, sink)))
        })?
        .ok_or_else(|| Error::new(format!("`{service}` gave no reply")))
    }

    /// Whether a running module offers a service.
    #[track_caller]
    pub fn has_service<S: Service>(&self) -> bool {
        let (link, name) = (self.link(), S::type_name());
        answer(call!(link.services.has(&*name))).or_panic()
    }

    /// Every service, by name.
    #[track_caller]
    pub fn services(&self) -> Vec<ServiceInfo> {
        let link = self.link();
        fetch_list(|sink| call!(link.services.list(sink))).or_panic()
    }
}

/// The key of a service's binding among the numbers that a link remembers.
struct Bound<S>(PhantomData<S>);

fn bind<S: Service>(link: &Link) -> Result<u32, Error> {
    let (request, _request_schema) = Blueprint::of::<S>().describe();
    let (reply, _reply_schema) = Blueprint::of::<S::Reply>().describe();
    let mut binding = 0;
    // SAFETY: the descriptions point into the schemas above.
    answer(unsafe { raw_call!(link.services.bind(&request, &reply, &mut binding)) })?;
    Ok(binding)
}

unsafe extern "C" fn run<S, F>(data: *mut c_void, request: *const u8, out: *mut u8) -> Status
where
    S: Service,
    F: FnMut(&mut App, &S) -> S::Reply,
{
    let (out, mut written) = (out.cast::<S::Reply>(), false);
    // SAFETY: `data` is the block from `try_add_service`, and the host passes a request and room for
    // a reply. It is calling, and never enters a service that is already running.
    unsafe {
        let block = data.cast::<Block<F>>();
        let serve = &mut (*block).closure;
        let status = (*block).header.link.enter(|app| {
            out.write(serve(app, &*request.cast::<S>()));
            written = true;
            Status::OK
        });
        if written && status != Status::OK {
            // A command that it queued has panicked.
            let _ = guard_ok(|| out.drop_in_place());
        }
        status
    }
}
