//! The code that answers a service.

use std::ffi::c_void;
use std::sync::Arc;

use rekindle_abi::{ServiceDesc, Status};

use super::Origin;
use super::callback::release_logged;

pub struct ServiceCode {
    data: *mut c_void,
    call: unsafe extern "C" fn(*mut c_void, *const u8, *mut u8) -> Status,
    release: unsafe extern "C" fn(*mut c_void) -> Status,
    origin: Arc<Origin>,
}

impl ServiceCode {
    /// # Safety
    /// `raw` must be being handed over by a module of this origin.
    pub unsafe fn new(raw: &ServiceDesc, origin: &Arc<Origin>) -> Self {
        Self { data: raw.data, call: raw.call, release: raw.release, origin: Arc::clone(origin) }
    }

    /// # Safety
    /// There must be a value of its request type, and room for one of its reply type. It must not
    /// be running, its module's instance must be there, and the call must be an exclusive one.
    #[inline]
    pub unsafe fn call(&self, request: *const u8, reply: *mut u8) -> Status {
        // SAFETY: the pointers are of the service's types, and it is alive and idle.
        unsafe { (self.call)(self.data, request, reply) }
    }
}

impl Drop for ServiceCode {
    fn drop(&mut self) {
        // SAFETY: it is released once, and `origin` still holds its code.
        unsafe { release_logged(self.release, self.data, &self.origin, "dropping a service") };
    }
}
