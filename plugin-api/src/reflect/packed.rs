//! The packed form: values as bytes, without names or tags, readable with their schema.
//!
//! Every value takes at least one byte, so no count can claim more work than the input's length.

use super::{Kind, Reflect};
use crate::Error;

/// How deeply boxes and collections may nest in a value.
pub const MAX_DEPTH: u32 = 256;

/// How deeply a value that is read by its schema may nest in all, with its structs, variants,
/// options and arrays. Each level takes stack, and an unoptimised build must do with 2 MiB.
const MAX_LEVELS: u32 = 1024;

/// How far down in a value a walk along its schema is.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    levels: u32,
    boxes: u32,
}

impl Depth {
    /// The depth of the parts of a value of this kind.
    #[inline]
    pub fn inside(self, kind: &Kind) -> Result<Self, Error> {
        let (levels, boxes) = (self.levels + 1, self.boxes + u32::from(kind.is_indirect()));
        if boxes > MAX_DEPTH {
            Err(too_deep())
        } else if levels > MAX_LEVELS {
            Err(too_many_levels())
        } else {
            Ok(Self { levels, boxes })
        }
    }
}

fn too_many_levels() -> Error {
    Error::new(format!(
        "a value nests more than {MAX_LEVELS} levels deep; keep long chains in a `Vec`"
    ))
}

pub(super) fn too_deep() -> Error {
    Error::new(format!(
        "a value nests boxes or collections more than {MAX_DEPTH} deep; keep long chains in a `Vec`"
    ))
}

/// Packs one value.
pub fn pack<T: Reflect>(value: &T) -> Vec<u8> {
    let mut out = Writer::default();
    value.encode(&mut out);
    out.bytes
}

/// Unpacks one value that fills `bytes`.
pub fn unpack<T: Reflect>(bytes: &[u8]) -> Result<T, Error> {
    let mut input = Reader::new(bytes);
    let value = T::decode(&mut input)?;
    input.finish()?;
    Ok(value)
}

/// Collects packed values.
#[derive(Default)]
pub struct Writer {
    /// What has been written.
    pub bytes: Vec<u8>,
    depth: u32,
}

impl Writer {
    /// Appends bytes as they are.
    #[inline]
    pub fn raw(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    /// Appends a count or a tag, seven bits to a byte.
    #[inline]
    pub fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.bytes.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.bytes.push(number as u8);
    }

    /// Appends bytes behind their length.
    #[inline]
    pub fn counted(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.raw(bytes);
    }

    /// Appends a value that has no parts.
    #[inline]
    pub fn nothing(&mut self) {
        self.bytes.push(0);
    }

    /// Appends the entries of a map or set in the order of their bytes, so that equal collections
    /// pack equally.
    pub fn sorted(&mut self, mut entries: Vec<Vec<u8>>) {
        entries.sort_unstable();
        self.number(entries.len());
        entries.iter().for_each(|entry| self.raw(entry));
    }

    /// As [`sorted`](Self::sorted), for entries that have been appended already. `bounds` has where
    /// each of them begins, and then where the last ends.
    pub(crate) fn sort_entries(&mut self, bounds: &[usize]) {
        let start = bounds[0];
        let unsorted = self.bytes.split_off(start);
        let mut entries = Vec::with_capacity(bounds.len() - 1);
        for at in 1..bounds.len() {
            let entry = &unsorted[bounds[at - 1] - start..bounds[at] - start];
            // The first bytes, as one number, settle nearly every comparison.
            let (mut first, known) = ([0; 8], entry.len().min(8));
            first[..known].copy_from_slice(&entry[..known]);
            entries.push((u64::from_be_bytes(first), entry));
        }
        entries.sort_unstable();
        self.number(entries.len());
        self.bytes.reserve(unsorted.len());
        entries.iter().for_each(|(_, entry)| self.raw(entry));
    }

    pub(crate) fn nested<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> R {
        assert!(self.depth < MAX_DEPTH, "{}", too_deep());
        self.depth += 1;
        let result = write(self);
        self.depth -= 1;
        result
    }
}

/// Reads packed values.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    rest: &'a [u8],
    depth: u32,
}

impl<'a> Reader<'a> {
    /// Reads `bytes`.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, depth: 0 }
    }

    /// What has not been read.
    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    /// The next `len` bytes.
    #[inline]
    pub fn raw(&mut self, len: usize) -> Result<&'a [u8], Error> {
        self.rest.split_off(..len).ok_or_else(|| Error::new("the data ends too early"))
    }

    /// The next `N` bytes.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        Ok(self.raw(N)?.try_into().expect("`raw` gives that many"))
    }

    /// A count or a tag.
    #[inline]
    pub fn number(&mut self) -> Result<usize, Error> {
        let mut number = 0;
        for shift in (0..usize::BITS - 7).step_by(7) {
            let [byte] = self.array()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Error::new("a count is too large"))
    }

    /// A number of values that follow.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Error> {
        let count = self.number()?;
        if count > self.rest.len() {
            return Err(Error::new(format!("a count of {count} is more than the data holds")));
        }
        Ok(count)
    }

    /// Bytes behind their length.
    #[inline]
    pub fn counted(&mut self) -> Result<&'a [u8], Error> {
        let len = self.number()?;
        self.raw(len)
    }

    /// Text behind its length.
    pub fn text(&mut self) -> Result<&'a str, Error> {
        std::str::from_utf8(self.counted()?).map_err(|_| Error::new("a text is not UTF-8"))
    }

    /// A value that has no parts.
    #[inline]
    pub fn nothing(&mut self) -> Result<(), Error> {
        self.raw(1).map(drop)
    }

    /// Checks that all has been read.
    pub fn finish(&self) -> Result<(), Error> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(Error::new(format!("{left} bytes are left over after the data"))),
        }
    }

    /// Reads the inside of a box or a collection.
    pub fn nested<R>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<R, Error>,
    ) -> Result<R, Error> {
        if self.depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}
