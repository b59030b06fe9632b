//! Small values that every table uses.

use std::ffi::c_void;

/// How a call ended.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
#[must_use]
pub struct Status(pub u32);

impl Status {
    /// It was done, or the answer is yes.
    pub const OK: Self = Self(0);
    /// There is no such thing, or the answer is no. Nothing changed.
    pub const ABSENT: Self = Self(1);
    /// It failed. The host gives its reason through `last_error`, and a plugin through `fail`.
    pub const FAILED: Self = Self(2);
}

impl From<bool> for Status {
    fn from(yes: bool) -> Self {
        if yes { Self::OK } else { Self::ABSENT }
    }
}

/// A borrowed array.
#[repr(C)]
#[derive(Debug)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Slice<T> {
    /// The first item. It may be null when `len` is 0.
    pub ptr: *const T,
    /// The number of items.
    pub len: usize,
}

/// Borrowed bytes.
pub type Bytes = Slice<u8>;

/// Borrowed UTF-8, without a terminator.
pub type Str = Slice<u8>;

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Slice<T> {}

impl<T> Slice<T> {
    /// No items.
    pub const EMPTY: Self = Self { ptr: std::ptr::null(), len: 0 };

    /// Borrows `items`.
    #[inline]
    pub const fn new(items: &[T]) -> Self {
        Self { ptr: items.as_ptr(), len: items.len() }
    }

    /// The items.
    ///
    /// # Safety
    /// They must be valid, and stay unchanged for `'a`.
    #[inline]
    pub unsafe fn get<'a>(self) -> &'a [T] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: the caller knows the items to be valid and unchanged for `'a`.
        unsafe { std::slice::from_raw_parts(self.ptr, self.len) }
    }
}

impl Str {
    /// Borrows `text`.
    #[inline]
    pub const fn of(text: &str) -> Self {
        Self::new(text.as_bytes())
    }

    /// The text, with anything that is not UTF-8 replaced.
    ///
    /// # Safety
    /// As for [`get`](Self::get).
    pub unsafe fn text<'a>(self) -> std::borrow::Cow<'a, str> {
        // SAFETY: the caller knows the bytes to be valid and unchanged for `'a`.
        String::from_utf8_lossy(unsafe { self.get() })
    }
}

/// Receives bytes, so that no allocation crosses the boundary.
#[repr(C)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Sink {
    /// Passed to `write`.
    pub data: *mut c_void,
    /// Appends bytes. It may be called any number of times.
    pub write: unsafe extern "C" fn(data: *mut c_void, bytes: Bytes),
}

impl Sink {
    /// A sink that appends to `buffer`, which must not be used otherwise while the sink is.
    pub fn to(buffer: &mut Vec<u8>) -> Self {
        unsafe extern "C" fn append(data: *mut c_void, bytes: Bytes) {
            // SAFETY: `data` is the buffer that `to` borrowed, and `bytes` is valid for this call.
            unsafe { (*data.cast::<Vec<u8>>()).extend_from_slice(bytes.get()) }
        }
        Self { data: std::ptr::from_mut(buffer).cast(), write: append }
    }

    /// Appends `bytes`.
    ///
    /// # Safety
    /// The call that the sink was passed to must not have returned.
    pub unsafe fn put(self, bytes: &[u8]) {
        // SAFETY: the sink's call has not returned, so its data is still there.
        unsafe { (self.write)(self.data, Bytes::new(bytes)) }
    }
}

/// Names the calling build to the host, which attributes to it all that the call registers.
#[repr(transparent)]
#[derive(Clone, Copy)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Context(pub *const c_void);

/// The host's number for a type. It holds for as long as the build that asked for it.
pub type TypeIndex = u32;

/// An entity's id. All zeros refers to nothing.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "layouts", derive(abi_stable::StableAbi))]
pub struct Entity {
    /// Its place among the slots.
    pub index: u32,
    /// Which use of that slot it is, from 1.
    pub generation: u32,
}
