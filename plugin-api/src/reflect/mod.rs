//! How types describe themselves: schemas, and a neutral form for values.

#![allow(unsafe_code)]

pub(crate) mod attributes;
pub(crate) mod code;
pub(crate) mod describe;
mod form;
pub(crate) mod impls;
mod library_types;
mod math;
pub(crate) mod packed;
mod schema;
mod value;

pub use schema::{Field, Kind, Node, Schema, Variant};
pub use value::{Value, pack_value, path_after};

use std::mem::MaybeUninit;

use crate::Error;
use code::Code;
use packed::{Reader, Writer};

/// State that the host can keep across reloads: a component, resource, event or asset.
///
/// Derive it. It comes ready for numbers, `bool`, `char`, `String`, `Vec`, `VecDeque`, `Option`,
/// `Box`, arrays, tuples, std's maps, sets and heap, ranges, `Reverse`, `PathBuf`, `Duration`,
/// [`Entity`](crate::Entity), [`Handle`](crate::Handle) and glam's types.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `name = "…"` | a type | Its identity, in place of `crate_name::TypeName` |
/// | `was = "…"` | a type, field or variant | A former name. It may be repeated |
/// | `default` | a generic type | New fields take their values from its `Default` |
/// | `migrate = path` | a type | A `fn(&Value) -> Option<Self>` that gets each old value once: when the type's shape changes in the very build that brings a hook of that name. `None` leaves the value to the usual rules |
/// | `skip` | a field | Dropped at a reload, then `Default` |
/// | `serde` | a field | Carried through its serde implementation |
/// | `range = 0.0..=1.0` | a field | The inspector gives it a slider. No value is held to it |
/// | `crate = path` | a type | Where `rekindle_api` is, if it goes by another name |
///
/// ```
/// use rekindle_api::prelude::*;
///
/// #[derive(Reflect, Default)]
/// #[reflect(was = "Health", migrate = from_percent)]
/// struct Vitals {
///     #[reflect(was = "hp")]
///     share: f32,
///     #[reflect(skip)]
///     label: &'static str,
/// }
///
/// fn from_percent(old: &Value) -> Option<Vitals> {
///     let percent: f32 = old.get("percent")?.to().ok()?;
///     Some(Vitals { share: percent / 100.0, label: "" })
/// }
/// ```
///
/// A `BinaryHeap` of a derived type belongs to one module, as a type with skipped fields does.
///
/// A type's own `Drop` runs when the game is rid of a value, and not when a reload moves the value
/// to new code. A type with skipped fields is the exception, since those do end there.
///
/// Snapshots, tools and other modules can give each field any value of its type, even a private
/// field. So `unsafe` code must not rely on what the fields hold, unless they are skipped.
///
/// # Safety
/// The host trusts the description with the type's memory. Only the derive implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be kept across reloads",
    label = "the host has no description of this type",
    note = "if it is your own struct or enum, add `#[derive(Reflect)]` to it",
    note = "on a field, `#[reflect(skip)]` resets it at each reload, and `#[reflect(serde)]` carries it through serde",
    note = "around a resource, `Transient(value)` has it dropped at each reload and made again",
    note = "in place of a generator such as `StdRng`, keep a `Random`; the features `rand-09` and `rand-010` let `rand` use it"
)]
pub unsafe trait Reflect: Sized + 'static {
    /// The type's identity: its crate's name, its own and its generic arguments. Where a plugin has two
    /// types of one name, each has its whole path.
    fn type_name() -> String {
        Self::REFLECT_CODE.name()
    }

    #[doc(hidden)]
    const REFLECT_CODE: &'static Code;

    #[doc(hidden)]
    const REFLECT_IS_TUPLE: bool = false;

    #[doc(hidden)]
    #[inline]
    fn encode(&self, out: &mut Writer) {
        // SAFETY: this is a value of the code's type.
        unsafe {
            (const { Self::REFLECT_CODE.handling.encode })(&raw const *self as *const u8, out)
        }
    }

    #[doc(hidden)]
    #[inline]
    fn decode(input: &mut Reader<'_>) -> Result<Self, Error> {
        let mut value = MaybeUninit::<Self>::uninit();
        // SAFETY: this is room for a value of the code's type, which is there unless it has failed.
        unsafe {
            match (const { Self::REFLECT_CODE.handling.decode })(input, &raw mut value as *mut u8) {
                Ok(()) => Ok(value.assume_init()),
                Err(error) => Err(error),
            }
        }
    }
}

/// A [`Reflect`] type that is not a tuple. Where a [`Bundle`](crate::Bundle) is expected, a tuple
/// stands for several components.
pub trait Component: Reflect {}
