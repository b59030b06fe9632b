//! `Reflect` for ranges, heaps and paths.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ffi::OsString;
use std::fmt::Write;
use std::mem::offset_of;
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use super::code::{Code, Packing};
use super::describe::{Described, field};
use super::impls::{decode_all, dismantle_all, reflect};
use super::packed::{Reader, Writer};
use super::{Component, Kind, Reflect};
use crate::{Error, ErrorKind};

reflect! {
    [T: Reflect] Range<T>, format!("Range<{}>", T::type_name()),
    |schema| {
        let end = schema.node::<T>();
        Described::structure(vec![
            field("start", &[], end, offset_of!(Self, start)),
            field("end", &[], end, offset_of!(Self, end)),
        ])
    },
    |value, out| {
        value.start.encode(out);
        value.end.encode(out);
    },
    |input| Ok(T::decode(input)?..T::decode(input)?),
    // SAFETY: a range owns nothing but its ends, which are not used again.
    |owned| unsafe {
        T::REFLECT_CODE.dismantle(&raw mut owned.start);
        T::REFLECT_CODE.dismantle(&raw mut owned.end);
    },
}

macro_rules! inclusive_ranges {
    ($($ty:ty)*) => {$(
        reflect! {
            [] RangeInclusive<$ty>, concat!("RangeInclusive<", stringify!($ty), ">"),
            |schema| {
                let end = schema.node::<$ty>();
                Described::structure(vec![field("start", &[], end, 0), field("end", &[], end, 0)])
                    .represented("private".into())
            },
            // One that has been iterated to its end is empty by a private flag, which cannot be set.
            |value, out| match value.is_empty() && value.start() <= value.end() {
                true => (1 as $ty, 0 as $ty).encode(out),
                false => (*value.start(), *value.end()).encode(out),
            },
            |input| Ok(<$ty>::decode(input)?..=<$ty>::decode(input)?),
        }
    )*};
}

inclusive_ranges!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);

reflect! {
    [T: Reflect] Reverse<T>, format!("Reverse<{}>", T::type_name()),
    |schema| Described::structure(vec![field("0", &[], schema.node::<T>(), 0)]),
    |value, out| value.0.encode(out),
    |input| T::decode(input).map(Reverse),
    // SAFETY: it owns nothing but its value, which is not used again.
    |owned| unsafe { T::REFLECT_CODE.dismantle(&raw mut owned.0) },
}

// The items are packed as they lie, and making a heap of those moves none. So equal items leave a
// restored heap in the order in which they would have left this one.
reflect! {
    [T: Reflect + Ord] BinaryHeap<T>, format!("BinaryHeap<{}>", T::type_name()),
    |schema| {
        // A plugin's own `Ord` may change with any edit, so such a heap is made anew at each reload.
        let item = schema.node::<T>();
        Described::new(Kind::List(item)).hiding(schema.has_derived_part(item))
    },
    |value, out| out.nested(|out| {
        out.number(value.len());
        value.as_slice().iter().for_each(|item| item.encode(out));
    }),
    |input| decode_all::<T, Vec<T>>(input).map(BinaryHeap::from),
    // SAFETY: a value that is being dismantled is not used again.
    |owned| unsafe { dismantle_all(owned) },
}

reflect! {
    [] PathBuf, "PathBuf",
    |_| Described::new(Kind::String),
    |value, out| out.counted(path_to_text(value).as_bytes()),
    |input| path_from_text(input.text()?),
}

/// In a path's text, goes before the four hex digits of a unit that is not Unicode: a byte, or on
/// Windows half of a surrogate pair. No file's name has this character.
const ESCAPE: char = '\0';

fn path_to_text(path: &Path) -> String {
    let mut text = String::new();
    for unit in units_of(path) {
        let _ = match unit {
            Ok(ESCAPE) => write!(text, "{ESCAPE}0000"),
            Ok(character) => text.write_char(character),
            Err(unit) => write!(text, "{ESCAPE}{unit:04x}"),
        };
    }
    text
}

fn path_from_text(text: &str) -> Result<PathBuf, Error> {
    let mut parts = text.split(ESCAPE);
    let mut path = OsString::from(parts.next().unwrap_or_default());
    for part in parts {
        let escaped = part.split_at_checked(4).and_then(|(digits, rest)| {
            Some((from_unit(u16::from_str_radix(digits, 16).ok()?)?, rest))
        });
        let (unit, rest) = escaped.ok_or_else(|| {
            Error::of(ErrorKind::Invalid, format!("{text:?} is not a path on this system"))
        })?;
        path.push(unit);
        path.push(rest);
    }
    Ok(path.into())
}

#[cfg(unix)]
fn units_of(path: &Path) -> impl Iterator<Item = Result<char, u16>> {
    path.as_os_str().as_encoded_bytes().utf8_chunks().flat_map(|chunk| {
        let invalid = chunk.invalid().iter().map(|&byte| Err(byte.into()));
        chunk.valid().chars().map(Ok).chain(invalid)
    })
}

#[cfg(unix)]
fn from_unit(unit: u16) -> Option<OsString> {
    Some(std::os::unix::ffi::OsStringExt::from_vec(vec![unit.try_into().ok()?]))
}

#[cfg(windows)]
fn units_of(path: &Path) -> impl Iterator<Item = Result<char, u16>> {
    let wide = std::os::windows::ffi::OsStrExt::encode_wide(path.as_os_str());
    char::decode_utf16(wide).map(|unit| unit.map_err(|error| error.unpaired_surrogate()))
}

#[cfg(windows)]
fn from_unit(unit: u16) -> Option<OsString> {
    Some(std::os::windows::ffi::OsStringExt::from_wide(&[unit]))
}
