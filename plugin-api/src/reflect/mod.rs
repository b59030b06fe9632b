//! How types describe themselves: schemas, and a neutral form for values.

#![allow(unsafe_code)]

pub(crate) mod describe;
mod form;
mod impls;
mod math;
pub(crate) mod packed;
mod schema;
mod value;

pub use schema::{Field, Kind, Node, Schema, Variant};
pub use value::{Value, pack_value, path_after};

use crate::Error;
use describe::{Described, Describer};
use packed::{Reader, Writer};

/// State that the host can keep across reloads: a component, resource, event or asset.
///
/// Derive it. It comes ready for numbers, `bool`, `char`, `String`, `Vec`, `VecDeque`, `Option`,
/// `Box`, arrays, tuples, std's maps and sets, `Duration`, [`Entity`](crate::Entity),
/// [`Handle`](crate::Handle) and glam's types.
///
/// | Attribute | On | Meaning |
/// |---|---|---|
/// | `name = "…"` | a type | Its identity, in place of `crate_name::TypeName` |
/// | `was = "…"` | a type, field or variant | A former name. It may be repeated |
/// | `default` | a generic type | New fields take their values from its `Default` |
/// | `migrate = path` | a type | A `fn(&Value) -> Option<Self>` that gets each old value once: when the type's shape changes in the very build that brings a hook of that name. `None` leaves the value to the usual rules |
/// | `skip` | a field | Dropped at a reload, then `Default` |
/// | `serde` | a field | Carried through its serde implementation |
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
    label = "this could point into the plugin's code",
    note = "if it is your own struct or enum, add `#[derive(Reflect)]` to it",
    note = "on a field, `#[reflect(skip)]` resets it at each reload, and `#[reflect(serde)]` carries it through serde",
    note = "around a resource, `Transient(value)` has it dropped at each reload and made again"
)]
pub unsafe trait Reflect: Sized + 'static {
    /// The type's identity: its crate's name, its own and its generic arguments. Where a plugin has two
    /// types of one name, each has its whole path.
    fn type_name() -> String;

    #[doc(hidden)]
    fn describe(schema: &mut Describer) -> Described;

    #[doc(hidden)]
    fn node_in(schema: &mut Describer) -> u32 {
        schema.node::<Self>()
    }

    #[doc(hidden)]
    fn encode(&self, out: &mut Writer);

    #[doc(hidden)]
    fn decode(input: &mut Reader<'_>) -> Result<Self, Error>;

    /// Swaps the skipped fields, so that an edit from outside leaves them as they were.
    #[doc(hidden)]
    fn swap_hidden(&mut self, _other: &mut Self) {}

    /// Frees a value that lives on in a copy, without the `Drop` of any derived type in it.
    ///
    /// # Safety
    /// As for [`std::ptr::drop_in_place`].
    #[doc(hidden)]
    unsafe fn dismantle(value: *mut Self) {
        // SAFETY: the caller passes a value that is not used again.
        unsafe { value.drop_in_place() }
    }
}

/// [`Reflect::dismantle`], for a value that is owned.
pub(crate) fn dismantle<T: Reflect>(value: T) {
    let mut value = std::mem::ManuallyDrop::new(value);
    // SAFETY: the value is whole, and nothing else drops it.
    unsafe { T::dismantle(&raw mut *value) }
}

/// A [`Reflect`] type that is not a tuple. Where a [`Bundle`](crate::Bundle) is expected, a tuple
/// stands for several components.
pub trait Component: Reflect {}
