//! Text that is stored in place.

use std::fmt;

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
        let string = Self::from(text);
        if *string != *text {
            return Err(Error::of(
                ErrorKind::Invalid,
                format!(
                    "this text has room for {} bytes, and none for a zero; shorten it, or split it up",
                    Self::CAPACITY
                ),
            ));
        }
        let bytes = string.bytes.iter().map(|&byte| Value::Int(byte.into()));
        Ok(vec![("bytes".into(), Value::List(bytes.collect()))])
    }
}

/// Text that does not fit is cut short, and ends in `…`. Zeros are left out.
impl From<&str> for InlineString {
    fn from(text: &str) -> Self {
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
