//! What a type needs for each of the derive's attributes, and how the derive finds its `Default`.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::code::{About, Code, Handling, drop_of, put};
use super::describe::{Hook, PackDefault};
use super::packed::{Reader, Writer};
use super::{Reflect, Value};
use crate::Error;

/// Packs `T::default()`.
pub fn pack_default<T: Reflect + Default>(out: &mut Writer) {
    let mut value = ManuallyDrop::new(T::default());
    // SAFETY: this is a `T`, and nothing else drops it.
    unsafe {
        pack_and_dismantle(const { T::REFLECT_CODE.handling }, &raw mut value as *mut u8, out)
    }
}

/// Packs what `hook` makes of `old`.
pub fn run_hook<T: Reflect>(hook: fn(&Value) -> Option<T>, old: &Value, out: &mut Writer) -> bool {
    let Some(value) = hook(old) else { return false };
    let mut value = ManuallyDrop::new(value);
    // SAFETY: this is a `T`, and nothing else drops it.
    unsafe {
        pack_and_dismantle(const { T::REFLECT_CODE.handling }, &raw mut value as *mut u8, out)
    };
    true
}

/// Packs a value that is to live on in what the host makes of the bytes.
///
/// # Safety
/// `handling` must be for the value's type, and the value must not be used again.
unsafe fn pack_and_dismantle(handling: Handling, value: *mut u8, out: &mut Writer) {
    // SAFETY: the caller passes a value of this type, which is not used again.
    unsafe {
        (handling.encode)(value, out);
        if let Some(dismantle) = handling.dismantle {
            dismantle(value);
        }
    }
}

/// A type that says `#[reflect(default)]`.
#[diagnostic::on_unimplemented(
    message = "`#[reflect(default)]` takes new fields from `Default`, and `{Self}` has none",
    note = "implement `Default` for it, or remove the attribute"
)]
pub trait Defaulted {
    /// Packs its default.
    const PACK: PackDefault;
}

#[diagnostic::do_not_recommend]
impl<T: Reflect + Default> Defaulted for T {
    const PACK: PackDefault = pack_default::<T>;
}

/// The type of a `#[reflect(skip)]` field.
///
/// # Safety
/// Its code is trusted with the field's memory. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "a skipped field is reset to its `Default`, and `{Self}` has none",
    note = "implement `Default` for it, or wrap it in an `Option`"
)]
pub unsafe trait Skipped: 'static {
    /// Packs nothing, and unpacks a fresh value.
    const REFLECT_CODE: &'static Code;

    /// Its value after a reload.
    fn fresh() -> Self;
}

// SAFETY: the code is made for `T`.
#[diagnostic::do_not_recommend]
unsafe impl<T: Default + 'static> Skipped for T {
    // SAFETY: each closure is given what `Handling` asks for.
    const REFLECT_CODE: &'static Code = &unsafe {
        let handling = Handling {
            encode: |_, _| {},
            decode: |_, place| put(Ok(T::default()), place),
            swap_hidden: Some(|one, other| std::ptr::swap(one.cast::<T>(), other.cast())),
            drop: drop_of::<T>(),
            dismantle: drop_of::<T>(),
        };
        Code::new::<T>(About::Skipped, handling)
    };

    fn fresh() -> Self {
        Self::default()
    }
}

/// The type of a `#[reflect(serde)]` field.
///
/// # Safety
/// Its code is trusted with the field's memory. Only this crate implements it.
#[diagnostic::on_unimplemented(
    message = "a `serde` field needs `Serialize` and `Deserialize`, and `{Self}` lacks them",
    note = "derive both for it, or use `#[reflect(skip)]` to reset it at each reload"
)]
pub unsafe trait Serde: Sized + 'static {
    /// Carries it as MessagePack.
    const REFLECT_CODE: &'static Code;

    /// Packs it.
    fn pack(&self, out: &mut Writer);

    /// Unpacks it.
    fn unpack(input: &mut Reader<'_>) -> Result<Self, Error>;
}

// SAFETY: the code is made for `T`, and its node is one that the host does not look into.
#[diagnostic::do_not_recommend]
unsafe impl<T: Serialize + DeserializeOwned + 'static> Serde for T {
    const REFLECT_CODE: &'static Code = &{
        // The hook gives the host what today's type makes of an old value, if it can read that.
        let hook: Hook = |old, out| match old {
            Value::Serde(bytes) => deserialize::<T>(bytes).map(|value| value.pack(out)).is_ok(),
            _ => false,
        };
        // SAFETY: each closure is given what `Handling` asks for.
        let handling = unsafe {
            Handling {
                encode: |value, out| T::pack(&*value.cast(), out),
                decode: |input, place| put(T::unpack(input), place),
                swap_hidden: None,
                drop: drop_of::<T>(),
                dismantle: drop_of::<T>(),
            }
        };
        Code::new::<T>(About::Serde { default: None, hook }, handling)
    };

    fn pack(&self, out: &mut Writer) {
        match rmp_serde::to_vec_named(self) {
            Ok(bytes) => out.counted(&bytes),
            Err(error) => panic!("`{}` did not serialise: {error}", std::any::type_name::<T>()),
        }
    }

    fn unpack(input: &mut Reader<'_>) -> Result<Self, Error> {
        deserialize(input.counted()?)
    }
}

fn deserialize<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Error> {
    let name = std::any::type_name::<T>();
    rmp_serde::from_slice(bytes)
        .map_err(|error| Error::new(format!("`{name}` did not deserialise: {error}")))
}

impl Code {
    /// The code of a `serde` field, with its type's default.
    pub const fn defaulting(mut self, packer: Option<PackDefault>) -> Self {
        if let About::Serde { default, .. } = &mut self.about {
            *default = packer;
        }
        self
    }
}

/// Finds out whether `T` has a `Default`: its own constants go before those of [`LacksDefault`].
pub struct Probe<T>(PhantomData<T>);

impl<T: Reflect + Default> Probe<T> {
    /// Packs the default.
    pub const DEFAULT: Option<PackDefault> = Some(pack_default::<T>);
}

impl<T: Serde + Default> Probe<T> {
    /// Packs the default through serde.
    pub const SERDE_DEFAULT: Option<PackDefault> = Some(|out| T::default().pack(out));
}

/// See [`Probe`].
pub trait LacksDefault {
    /// Nothing.
    const DEFAULT: Option<PackDefault> = None;
    /// Nothing.
    const SERDE_DEFAULT: Option<PackDefault> = None;
}

impl<T> LacksDefault for Probe<T> {}
