//! A type's code, as data.
//!
//! A plugin is compiled at every save, and each function that a type brings is compiled with it. So
//! the derive writes a struct as a constant that lists its fields, and the functions here, which are
//! compiled once, go through that list. An optimised build inlines them, and unrolls the list.

use std::alloc::Layout;
use std::any::{TypeId, type_name};
use std::mem::needs_drop;

use super::Reflect;
use super::describe::{Described, Describer, Hook, Identity, PackDefault};
use super::packed::{Reader, Writer};
use crate::Error;

/// All that is known of a type.
#[derive(Clone, Copy)]
pub struct Code {
    pub(crate) id: fn() -> TypeId,
    pub(crate) rust_name: fn() -> &'static str,
    pub(crate) layout: Layout,
    pub(crate) about: About,
    pub(crate) handling: Handling,
}

/// What can be done to a value. Each pointer must be to a value of the type, or for `decode` to room
/// for one. `None` stands for a function that has nothing to do.
#[derive(Clone, Copy)]
pub(crate) struct Handling {
    pub encode: unsafe fn(*const u8, &mut Writer),
    /// Leaves no value behind if it fails.
    pub decode: unsafe fn(&mut Reader<'_>, *mut u8) -> Result<(), Error>,
    /// Swaps the skipped fields, so that an edit from outside leaves them as they were.
    pub swap_hidden: Option<unsafe fn(*mut u8, *mut u8)>,
    pub drop: Option<End>,
    /// Frees a value that lives on in a copy, without the `Drop` of any derived type in it.
    pub dismantle: Option<End>,
}

/// Ends a value, which must not be used again.
pub(crate) type End = unsafe fn(*mut u8);

/// Where a type's name and schema come from.
#[derive(Clone, Copy)]
pub(crate) enum About {
    Derived(Derived),
    Handwritten { name: fn() -> String, describe: fn(&mut Describer) -> Described },
    Serde { default: Option<PackDefault>, hook: Hook },
    Skipped,
}

/// What the derive has read of a type.
#[derive(Clone, Copy)]
pub struct Derived {
    /// Its names.
    pub identity: Identity,
    /// The names of its generic arguments.
    pub arguments: fn() -> Vec<String>,
    /// Its fields or variants.
    pub shape: Shape,
    /// Packs its `Default`.
    pub default: Option<PackDefault>,
    /// Its `migrate` hook, and that function's name.
    pub hook: Option<(&'static str, Hook)>,
}

/// What a derived type is made of.
#[derive(Clone, Copy)]
pub enum Shape {
    /// A struct.
    Struct(&'static [Member]),
    /// An enum.
    Enum {
        /// Its variants.
        cases: &'static [Case],
        /// The contents of its `repr` attributes.
        repr: &'static str,
        /// The explicit discriminants, each with its variant's position.
        tags: &'static [(usize, i128)],
    },
}

/// A field: its name, its former names, its type, and its offset if it is a struct's.
pub struct Member(pub &'static str, pub &'static [&'static str], pub &'static Code, pub usize);

/// A variant: its name, its former names and its fields.
pub struct Case(pub &'static str, pub &'static [&'static str], pub &'static [Member]);

impl Member {
    pub(crate) const fn is_skipped(&self) -> bool {
        matches!(self.2.about, About::Skipped)
    }
}

/// A type that is packed by functions of its own: an enum, or one of a library's types.
pub trait Packing: Sized + 'static {
    /// Whether [`swap_hidden`](Self::swap_hidden) may have anything to do.
    const HIDES: bool = false;

    /// Packs it.
    fn write(&self, out: &mut Writer);

    /// Unpacks it.
    fn read(input: &mut Reader<'_>) -> Result<Self, Error>;

    /// Swaps the skipped fields of the structs in it.
    fn swap_hidden(&mut self, _other: &mut Self) {}

    /// Frees a value that lives on in a copy, without the `Drop` of any derived type in it.
    ///
    /// # Safety
    /// As for [`std::ptr::drop_in_place`].
    unsafe fn dismantle(value: *mut Self) {
        // SAFETY: the caller passes a value that is not used again.
        unsafe { value.drop_in_place() }
    }
}

impl Code {
    pub(super) const fn new<T: 'static>(about: About, handling: Handling) -> Self {
        let (id, rust_name) = (TypeId::of::<T>, type_name::<T>);
        Self { id, rust_name, layout: Layout::new::<T>(), about, handling }
    }

    /// The code of a type that names and describes itself.
    pub const fn handwritten<T: Packing>(
        name: fn() -> String,
        describe: fn(&mut Describer) -> Described,
    ) -> Self {
        Self::new::<T>(About::Handwritten { name, describe }, Handling::of_packing::<T>())
    }

    /// The code of a derived enum.
    pub const fn of_enum<T: Packing>(derived: Derived) -> Self {
        Self::new::<T>(About::Derived(derived), Handling::of_packing::<T>())
    }

    /// The code of a derived struct. It is to be `T`'s own `REFLECT_CODE`, and to list all of `T`'s fields.
    pub const fn of_struct<T: Reflect>(derived: Derived) -> Self {
        let Shape::Struct(mut rest) = derived.shape else { panic!("a struct has fields") };
        let (mut skips, mut carries, mut hides) = (false, false, false);
        while let [member @ Member(_, _, code, offset), others @ ..] = rest {
            let align = code.layout.align();
            assert!(align <= align_of::<T>() && *offset % align == 0, "a struct is packed");
            skips |= member.is_skipped();
            carries |= !member.is_skipped();
            hides |= code.handling.swap_hidden.is_some();
            rest = others;
        }
        let drop = drop_of::<T>();
        let handling = Handling {
            // Every value takes at least one byte.
            encode: if carries { encode_struct::<T> } else { |_, out| out.nothing() },
            decode: if carries { decode_struct::<T> } else { decode_empty_struct::<T> },
            swap_hidden: if hides { Some(swap_in_struct::<T>) } else { None },
            drop,
            // Where there are skipped fields, the type's `Drop` may be what releases them.
            dismantle: if skips || drop.is_none() { drop } else { Some(dismantle_struct::<T>) },
        };
        Self::new::<T>(About::Derived(derived), handling)
    }

    /// The fields of a derived struct.
    const fn members(&self) -> &'static [Member] {
        match self.about {
            About::Derived(Derived { shape: Shape::Struct(members), .. }) => members,
            _ => &[],
        }
    }

    /// The names of a derived type.
    pub(crate) fn identity(&self) -> Option<&Identity> {
        match &self.about {
            About::Derived(derived) => Some(&derived.identity),
            _ => None,
        }
    }

    /// Frees a value that lives on in a copy, without the `Drop` of any derived type in it.
    ///
    /// # Safety
    /// `value` must be of this type, and not be used again.
    #[inline]
    pub unsafe fn dismantle<T>(&self, value: *mut T) {
        if let Some(dismantle) = self.handling.dismantle {
            // SAFETY: the caller passes a value of this type, which is not used again.
            unsafe { dismantle(value.cast()) }
        }
    }
}

impl Handling {
    const fn of_packing<T: Packing>() -> Self {
        // SAFETY: each closure is given what `Handling` asks for.
        unsafe {
            Self {
                encode: |value, out| T::write(&*(value as *const T), out),
                decode: |input, place| put(T::read(input), place),
                swap_hidden: if T::HIDES {
                    Some(|one, other| T::swap_hidden(&mut *one.cast(), &mut *other.cast()))
                } else {
                    None
                },
                drop: drop_of::<T>(),
                dismantle: if needs_drop::<T>() { Some(dismantle_packing::<T>) } else { None },
            }
        }
    }
}

/// What drops a `T`, if it needs that.
pub(crate) const fn drop_of<T>() -> Option<End> {
    unsafe fn drop<T>(value: *mut u8) {
        // SAFETY: the caller passes a `T`, which is not used again.
        unsafe { std::ptr::drop_in_place(value as *mut T) }
    }
    if needs_drop::<T>() { Some(drop::<T>) } else { None }
}

/// Moves a value that has been read to its place.
///
/// # Safety
/// `place` must be room for a `T`.
#[inline]
pub(super) unsafe fn put<T>(read: Result<T, Error>, place: *mut u8) -> Result<(), Error> {
    match read {
        // SAFETY: the caller passes room for a `T`.
        Ok(value) => unsafe { std::ptr::write(place as *mut T, value) },
        Err(error) => return Err(error),
    }
    Ok(())
}

unsafe fn dismantle_packing<T: Packing>(value: *mut u8) {
    // SAFETY: the caller passes a `T`, which is not used again.
    unsafe { T::dismantle(value as *mut T) }
}

unsafe fn encode_struct<T: Reflect>(value: *const u8, out: &mut Writer) {
    // SAFETY: the caller passes a `T`, and these are its fields.
    unsafe { encode_members(const { T::REFLECT_CODE.members() }, value, out) }
}

unsafe fn decode_struct<T: Reflect>(input: &mut Reader<'_>, place: *mut u8) -> Result<(), Error> {
    // SAFETY: the caller passes room for a `T`, and these are all of its fields.
    unsafe { decode_members(const { T::REFLECT_CODE.members() }, input, place) }
}

unsafe fn decode_empty_struct<T: Reflect>(
    input: &mut Reader<'_>,
    place: *mut u8,
) -> Result<(), Error> {
    input.nothing()?;
    // SAFETY: the caller passes room for a `T`, and these are all of its fields.
    unsafe { decode_members(const { T::REFLECT_CODE.members() }, input, place) }
}

unsafe fn swap_in_struct<T: Reflect>(one: *mut u8, other: *mut u8) {
    // SAFETY: the caller passes two distinct values of `T`, and these are its fields.
    unsafe { swap_in_members(const { T::REFLECT_CODE.members() }, one, other) }
}

unsafe fn dismantle_struct<T: Reflect>(value: *mut u8) {
    // SAFETY: the caller passes a `T` that is not used again, and these are its fields.
    unsafe { dismantle_members(const { T::REFLECT_CODE.members() }, value) }
}

// Each of the functions below must be given a struct, or room for one, with that struct's fields.

#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn encode_members(members: &[Member], value: *const u8, out: &mut Writer) {
    for &Member(_, _, code, offset) in members {
        // SAFETY: the struct has a value of this type at this offset.
        unsafe { (code.handling.encode)(value.add(offset), out) }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn decode_members(
    members: &[Member],
    input: &mut Reader<'_>,
    place: *mut u8,
) -> Result<(), Error> {
    let mut partial = Partial { written: &[], place };
    for (position, &Member(_, _, code, offset)) in members.iter().enumerate() {
        partial.written = &members[..position];
        // SAFETY: the struct has room for a value of this type at this offset.
        unsafe { (code.handling.decode)(input, place.add(offset)) }?;
    }
    std::mem::forget(partial);
    Ok(())
}

/// A struct that is being unpacked. If that fails or panics, this drops the fields that it has so far.
struct Partial<'a> {
    written: &'a [Member],
    place: *mut u8,
}

impl Drop for Partial<'_> {
    fn drop(&mut self) {
        for &Member(_, _, code, offset) in self.written.iter().rev() {
            if let Some(drop) = code.handling.drop {
                // SAFETY: this field has been written, and the struct is given up.
                unsafe { drop(self.place.add(offset)) }
            }
        }
    }
}

unsafe fn swap_in_members(members: &[Member], one: *mut u8, other: *mut u8) {
    for &Member(_, _, code, offset) in members {
        if let Some(swap_hidden) = code.handling.swap_hidden {
            // SAFETY: each struct has a value of this type at this offset.
            unsafe { swap_hidden(one.add(offset), other.add(offset)) }
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn dismantle_members(members: &[Member], value: *mut u8) {
    for &Member(_, _, code, offset) in members {
        // SAFETY: the struct has a value of this type at this offset, which is not used again.
        unsafe { code.dismantle(value.add(offset)) }
    }
}

/// Stands for a field's value in code that never runs, with which the derive has the compiler check that
/// a struct is as it was read. A later attribute macro may have changed it.
pub const fn any<T>() -> T {
    unreachable!()
}

/// Takes the struct in that code, which a constant may not drop.
pub const fn ignore<T>(value: T) {
    std::mem::forget(value);
}

/// The generic arguments of a type that has none.
pub fn no_arguments() -> Vec<String> {
    Vec::new()
}
