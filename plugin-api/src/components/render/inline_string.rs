//! Text that is stored in place.

use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::{Error, ErrorKind, Reflect, Value};

/// Up to 511 bytes of UTF-8. They are stored in place, so that plugins in C and from any compiler
/// share them. As a [`Value`] it is a string.
///
/// ```
/// # use rekindle_api::prelude::*;
/// let mut label = Text::new("Score", 24.0);
/// label.text = format!("Score: {}", 7).into();
/// assert_eq!(&*label.text, "Score: 7");
/// ```
#[derive(Reflect, Clone, Copy, PartialEq, Eq)]
#[reflect(name = "rekindle::InlineString")]
#[repr(C)]
pub struct InlineString {
    /// The text, and zeros after it.
    bytes: [u8; 512],
}

impl InlineString {
    /// The most bytes that it holds.
    pub const CAPACITY: usize = 511;
    pub(crate) const IDENTITY: &str = "rekindle::InlineString";

    /// The string that the fields of one stand for.
    pub(crate) fn from_fields(fields: &[(String, Value)]) -> Option<Value> {
        let [(_, Value::List(items))] = fields else { return None };
        let byte =
            |item: &Value| if let Value::Int(it) = item { (*it).try_into().ok() } else { None };
        let bytes = items.iter().map(byte).collect::<Option<Vec<u8>>>()?.try_into().ok()?;
        Some(Value::String(Self { bytes }.to_string()))
    }

    /// The fields of the one that holds all of `text`.
    pub(crate) fn to_fields(text: &str) -> Result<Vec<(String, Value)>, Error> {
        let string = Self::cut_to_fit(text);
        if *string != *text {
            return Err(Error::of(
                ErrorKind::Invalid,
                format!(
                    "this text has room for {} bytes, and none for a zero; shorten it, or put it in a `LongText`",
                    Self::CAPACITY
                ),
            ));
        }
        let bytes = string.bytes.iter().map(|&byte| Value::Int(byte.into()));
        Ok(vec![("bytes".into(), Value::List(bytes.collect()))])
    }

    fn cut_to_fit(text: &str) -> Self {
        let mut text = text.replace('\0', "");
        if text.len() > Self::CAPACITY {
            let mut ends = (0..=Self::CAPACITY - '…'.len_utf8()).rev();
            text.truncate(ends.find(|&end| text.is_char_boundary(end)).unwrap_or(0));
            text.push('…');
        }
        let mut string = Self::default();
        string.bytes[..text.len()].copy_from_slice(text.as_bytes());
        string
    }
}

/// Text that does not fit is cut short and ends in `…`, with a warning in the log. Zeros are left
/// out.
impl From<&str> for InlineString {
    fn from(text: &str) -> Self {
        let length = text.bytes().filter(|&byte| byte != 0).count();
        if length > Self::CAPACITY {
            warn_of_cut(text, length);
        }
        Self::cut_to_fit(text)
    }
}

/// Warns once for each beginning, since a system may set its text in every frame. Text whose
/// beginning keeps changing stops at a few warnings.
#[cold]
fn warn_of_cut(text: &str, length: usize) {
    static TOLD: [AtomicU32; 16] = [const { AtomicU32::new(0) }; 16];
    let beginning = &text[..text.char_indices().nth(24).map_or(text.len(), |(at, _)| at)];
    let hash = beginning.bytes().fold(0u32, |sum, byte| sum.wrapping_mul(31) ^ u32::from(byte));
    let mark = hash.max(1);
    for slot in &TOLD {
        match slot.compare_exchange(0, mark, Ordering::Relaxed, Ordering::Relaxed) {
            Ok(_) => {
                return log::warn!(
                    "the text that begins {beginning:?} is cut short, since it has {length} bytes \
                     and a `Text` holds {}; put it in a `LongText` on the same entity",
                    InlineString::CAPACITY
                );
            }
            Err(other) if other == mark => return,
            Err(_) => {}
        }
    }
}

impl From<String> for InlineString {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl std::ops::Deref for InlineString {
    type Target = str;

    fn deref(&self) -> &str {
        let text = self.bytes[..Self::CAPACITY].split(|&byte| byte == 0).next().unwrap_or_default();
        text.utf8_chunks().next().map_or("", |chunk| chunk.valid())
    }
}

impl Default for InlineString {
    fn default() -> Self {
        Self { bytes: [0; 512] }
    }
}

impl fmt::Display for InlineString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&**self, f)
    }
}

impl fmt::Debug for InlineString {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
