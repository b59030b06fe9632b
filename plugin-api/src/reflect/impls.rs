//! `Reflect` for the language's and the standard library's types.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::mem::ManuallyDrop;
use std::time::Duration;

use super::code::{Code, Packing};
use super::describe::{Described, field};
use super::packed::{Reader, Writer};
use super::{Component, Kind, Reflect};
use crate::{Entity, Error, ErrorKind};

/// Implements `Reflect` and `Component` from a name, a description and the two directions. A
/// container also says how to dismantle what it holds.
macro_rules! reflect {
    (
        [$($params:tt)*] $ty:ty, $name:expr,
        |$schema:pat_param| $describe:expr,
        |$value:ident, $out:ident| $encode:expr,
        |$input:ident| $decode:expr
        $(, |$owned:ident| $dismantle:expr)? $(,)?
    ) => {
        // SAFETY: the description gives the type's true kind, and offsets only where they hold.
        unsafe impl<$($params)*> Reflect for $ty {
            const REFLECT_CODE: &'static Code = &Code::handwritten::<Self>(|| $name.into(), |$schema| $describe);

            // These two save an unoptimised build the way through `REFLECT_CODE`.
            #[inline]
            fn encode(&self, out: &mut Writer) {
                Packing::write(self, out);
            }

            #[inline]
            fn decode(input: &mut Reader<'_>) -> Result<Self, Error> {
                Packing::read(input)
            }
        }

        impl<$($params)*> Packing for $ty {
            #[inline]
            fn write(&self, $out: &mut Writer) {
                let $value = self;
                $encode
            }

            #[inline]
            fn read($input: &mut Reader<'_>) -> Result<Self, Error> {
                $decode
            }

            $(unsafe fn dismantle(value: *mut Self) {
                // SAFETY: the caller passes a value that is not used again.
                let $owned = unsafe { &mut *value };
                $dismantle
            })?
        }

        impl<$($params)*> Component for $ty {}
    };
}
pub(crate) use reflect;

macro_rules! numbers {
    ($($ty:ty => $kind:expr,)*) => {$(
        reflect! {
            [] $ty, stringify!($ty),
            |_| Described::new($kind),
            |value, out| out.raw(&value.to_le_bytes()),
            |input| input.array().map(Self::from_le_bytes),
        }
    )*};
}

numbers! {
    i8 => Kind::Int(1),
    i16 => Kind::Int(2),
    i32 => Kind::Int(4),
    i64 => Kind::Int(8),
    i128 => Kind::Int(16),
    isize => Kind::Int(size_of::<isize>() as u8),
    u8 => Kind::Uint(1),
    u16 => Kind::Uint(2),
    u32 => Kind::Uint(4),
    u64 => Kind::Uint(8),
    u128 => Kind::Uint(16),
    usize => Kind::Uint(size_of::<usize>() as u8),
    f32 => Kind::F32,
    f64 => Kind::F64,
}

reflect! {
    [] bool, "bool",
    |_| Described::new(Kind::Bool),
    |value, out| out.raw(&[u8::from(*value)]),
    |input| match input.array()? {
        [0] => Ok(false),
        [1] => Ok(true),
        [other] => Err(Error::of(ErrorKind::Invalid, format!("{other} is neither true nor false"))),
    },
}

reflect! {
    [] char, "char",
    |_| Described::new(Kind::Char),
    |value, out| u32::from(*value).encode(out),
    |input| char::from_u32(u32::decode(input)?).ok_or_else(|| Error::of(ErrorKind::Invalid, "a char is not Unicode")),
}

reflect! {
    [] String, "String",
    |_| Described::new(Kind::String),
    |value, out| out.counted(value.as_bytes()),
    |input| input.text().map(str::to_owned),
}

reflect! {
    [] Entity, "Entity",
    |_| Described::new(Kind::Entity),
    |value, out| value.to_bits().encode(out),
    |input| u64::decode(input).map(Entity::from_bits),
}

reflect! {
    [] Duration, "Duration",
    |schema| {
        let (secs, nanos) = (schema.node::<u64>(), schema.node::<u32>());
        Described::structure(vec![field("secs", &[], secs, 0), field("nanos", &[], nanos, 0)])
            .represented("private".into())
            .whole()
    },
    |value, out| (value.as_secs(), value.subsec_nanos()).encode(out),
    |input| match <(u64, u32)>::decode(input)? {
        (secs, nanos @ ..1_000_000_000) => Ok(Duration::new(secs, nanos)),
        _ => Err(Error::of(ErrorKind::Invalid, "a duration's `nanos` must be less than a second")),
    },
}

reflect! {
    [T: Reflect] Option<T>, format!("Option<{}>", T::type_name()),
    |schema| Described::new(Kind::Option(schema.node::<T>())),
    |value, out| {
        value.is_some().encode(out);
        value.iter().for_each(|inner| inner.encode(out));
    },
    |input| bool::decode(input)?.then(|| T::decode(input)).transpose(),
    // SAFETY: an option owns nothing but its value, which is not used again.
    |owned| owned.iter_mut().for_each(|inner| unsafe { T::REFLECT_CODE.dismantle(inner) }),
}

reflect! {
    [T: Reflect] Box<T>, format!("Box<{}>", T::type_name()),
    |schema| Described::new(Kind::Box(schema.node::<T>())),
    |value, out| out.nested(|out| T::encode(value, out)),
    |input| input.nested(T::decode).map(Box::new),
    // SAFETY: the box is not used again, and is freed as one whose value needs no dropping.
    |owned| unsafe {
        let inner = Box::into_raw(std::ptr::read(owned));
        T::REFLECT_CODE.dismantle(inner);
        drop(Box::from_raw(inner.cast::<ManuallyDrop<T>>()));
    },
}

reflect! {
    [T: Reflect, const N: usize] [T; N], format!("[{}; {N}]", T::type_name()),
    |schema| Described::new(Kind::Array(schema.node::<T>(), N as u64)),
    |value, out| if N == 0 { out.nothing() } else { value.iter().for_each(|item| item.encode(out)) },
    |input| {
        if N == 0 {
            input.nothing()?;
        }
        let mut error = None;
        let items = [(); N].map(|()| T::decode(input).map_err(|e| error = Some(e)).ok());
        error.map_or_else(|| Ok(items.map(|item| item.expect("none failed"))), Err)
    },
    // SAFETY: an array owns nothing but its items, which are not used again.
    |owned| owned.iter_mut().for_each(|item| unsafe { T::REFLECT_CODE.dismantle(item) }),
}

/// Dismantles the items of a collection, and frees it.
///
/// # Safety
/// The collection must not be used again.
pub(super) unsafe fn dismantle_all<C: IntoIterator<Item: Reflect>>(collection: &mut C) {
    // SAFETY: the collection is not used again, so this is its only copy.
    let collection = unsafe { std::ptr::read(collection) };
    if std::mem::needs_drop::<C::Item>() {
        for item in collection {
            let mut item = ManuallyDrop::new(item);
            // SAFETY: the item is whole, and nothing else drops it.
            unsafe { C::Item::REFLECT_CODE.dismantle(&raw mut *item) }
        }
    }
}

pub(super) fn decode_all<T: Reflect, C: FromIterator<T>>(
    input: &mut Reader<'_>,
) -> Result<C, Error> {
    input.nested(|input| (0..input.count()?).map(|_| T::decode(input)).collect())
}

macro_rules! lists {
    ($($list:ident)*) => {$(
        reflect! {
            [T: Reflect] $list<T>, format!("{}<{}>", stringify!($list), T::type_name()),
            |schema| Described::new(Kind::List(schema.node::<T>())),
            // Bytes go in one copy. A snapshot holds each resource as such a list.
            |value, out| out.nested(|out| match (value as &dyn Any).downcast_ref::<Vec<u8>>() {
                Some(bytes) => out.counted(bytes),
                None => {
                    out.number(value.len());
                    value.iter().for_each(|item| item.encode(out));
                }
            }),
            |input| {
                let mut list = Self::new();
                let Some(bytes) = (&mut list as &mut dyn Any).downcast_mut::<Vec<u8>>() else {
                    return decode_all::<T, _>(input);
                };
                bytes.extend_from_slice(input.nested(|it| it.count().and_then(|n| it.raw(n)))?);
                Ok(list)
            },
            // SAFETY: a value that is being dismantled is not used again.
            |owned| unsafe { dismantle_all(owned) },
        }
    )*};
}

lists!(Vec VecDeque);

fn encode_sorted<I: Iterator>(entries: I, out: &mut Writer, encode: fn(I::Item, &mut Writer)) {
    out.nested(|out| {
        let mut bounds = vec![out.bytes.len()];
        for entry in entries {
            encode(entry, out);
            bounds.push(out.bytes.len());
        }
        out.sort_entries(&bounds);
    });
}

fn encode_entry<K: Reflect, V: Reflect>((key, value): (&K, &V), out: &mut Writer) {
    key.encode(out);
    value.encode(out);
}

/// A hasher is code that the schema cannot see, like a skipped field, unless it is std's own.
fn foreign_hasher<S: 'static>() -> bool {
    std::any::TypeId::of::<S>() != std::any::TypeId::of::<std::hash::RandomState>()
}

reflect! {
    [T: Reflect + Eq + Hash, S: BuildHasher + Default + 'static] HashSet<T, S>,
    format!("HashSet<{}>", T::type_name()),
    |schema| Described::new(Kind::Set(schema.node::<T>())).hiding(foreign_hasher::<S>()),
    |value, out| encode_sorted(value.iter(), out, T::encode),
    |input| decode_all::<T, _>(input),
    // SAFETY: a value that is being dismantled is not used again.
    |owned| unsafe { dismantle_all(owned) },
}

reflect! {
    [T: Reflect + Ord] BTreeSet<T>, format!("BTreeSet<{}>", T::type_name()),
    |schema| Described::new(Kind::Set(schema.node::<T>())),
    |value, out| encode_sorted(value.iter(), out, T::encode),
    |input| decode_all::<T, _>(input),
    // SAFETY: a value that is being dismantled is not used again.
    |owned| unsafe { dismantle_all(owned) },
}

reflect! {
    [K: Reflect + Eq + Hash, V: Reflect, S: BuildHasher + Default + 'static] HashMap<K, V, S>,
    format!("HashMap<{}, {}>", K::type_name(), V::type_name()),
    |schema| {
        Described::new(Kind::Map(schema.node::<K>(), schema.node::<V>()))
            .hiding(foreign_hasher::<S>())
    },
    |value, out| encode_sorted(value.iter(), out, encode_entry),
    |input| decode_all::<(K, V), _>(input),
    // SAFETY: a value that is being dismantled is not used again.
    |owned| unsafe { dismantle_all(owned) },
}

reflect! {
    [K: Reflect + Ord, V: Reflect] BTreeMap<K, V>,
    format!("BTreeMap<{}, {}>", K::type_name(), V::type_name()),
    |schema| Described::new(Kind::Map(schema.node::<K>(), schema.node::<V>())),
    |value, out| encode_sorted(value.iter(), out, encode_entry),
    |input| decode_all::<(K, V), _>(input),
    // SAFETY: a value that is being dismantled is not used again.
    |owned| unsafe { dismantle_all(owned) },
}

// SAFETY: it has no fields.
unsafe impl Reflect for () {
    const REFLECT_CODE: &'static Code =
        &Code::handwritten::<Self>(|| "()".into(), |_| Described::structure(Vec::new()));
}

impl Packing for () {
    fn write(&self, out: &mut Writer) {
        out.nothing();
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        input.nothing()
    }
}

/// Swaps the skipped fields of two values.
fn swap_hidden<T: Reflect>(one: &mut T, other: &mut T) {
    if let Some(swap) = T::REFLECT_CODE.handling.swap_hidden {
        // SAFETY: these are two distinct values of `T`.
        unsafe { swap((&raw mut *one).cast(), (&raw mut *other).cast()) }
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt),+) => {
        // SAFETY: the offsets are the compiler's.
        unsafe impl<$($part: Reflect),+> Reflect for ($($part,)+) {
            const REFLECT_IS_TUPLE: bool = true;
            const REFLECT_CODE: &'static Code = &Code::handwritten::<Self>(
                || format!("({})", [$($part::type_name()),+].join(", ")),
                |schema| Described::structure(vec![$(field(
                    stringify!($index),
                    &[],
                    schema.node::<$part>(),
                    std::mem::offset_of!(Self, $index),
                )),+]),
            );
        }

        impl<$($part: Reflect),+> Packing for ($($part,)+) {
            const HIDES: bool = $($part::REFLECT_CODE.handling.swap_hidden.is_some())|+;

            fn write(&self, out: &mut Writer) {
                $(self.$index.encode(out);)+
            }

            fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
                Ok(($($part::decode(input)?,)+))
            }

            fn swap_hidden(&mut self, other: &mut Self) {
                $(swap_hidden(&mut self.$index, &mut other.$index);)+
            }

            unsafe fn dismantle(value: *mut Self) {
                // SAFETY: a tuple owns nothing but its parts, which are not used again.
                unsafe { $($part::REFLECT_CODE.dismantle(&raw mut (*value).$index);)+ }
            }
        }
    };
}

for_tuples!(tuple);
