//! Types whose values are a fixed set of bytes, which the host packs and moves by itself.

use std::mem::MaybeUninit;

use rekindle_api::Error;
use rekindle_api::schema::{Kind, Node, Schema};

/// Larger types go through their own code, which bounds the work that a schema can ask for.
const MAX_PACKED: usize = 1 << 16;

/// The same for a type without code. Its schema may be from a file, which can claim thousands.
const MAX_PARKED: usize = 256;

/// Bytes that move together, from an offset in one value to an offset in another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ByteRun {
    pub from: usize,
    pub to: usize,
    pub len: usize,
}

impl ByteRun {
    /// Adds this to `runs`, as part of the last one if it continues that.
    pub fn join(self, runs: &mut Vec<Self>) {
        match runs.last_mut() {
            Some(last) if (last.from + last.len, last.to + last.len) == (self.from, self.to) => {
                last.len += self.len;
            }
            _ => runs.push(self),
        }
    }

    pub(super) fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, len: self.len }
    }
}

/// Where the bytes of a packed value lie in memory.
#[derive(Clone, Default)]
pub struct Flat {
    /// From memory to the packed form.
    pub runs: Vec<ByteRun>,
    pub packed_size: usize,
    limit: usize,
    /// The packed offsets of the leaves that not every pattern of bits is right for.
    bools: Vec<usize>,
    chars: Vec<usize>,
}

impl Flat {
    /// The map of a validated schema, if all its values pack to one size.
    pub fn of(schema: &Schema) -> Option<Self> {
        Self::within(schema, MAX_PACKED)
    }

    /// The map of one part of a value, which lies at `offset`, if that is plain numbers.
    pub fn of_part(schema: &Schema, node: u32, offset: usize) -> Option<Self> {
        fn is_laid_out(schema: &Schema, node: u32) -> bool {
            let Node { kind, repr, hides_fields, .. } = schema.node(node);
            let is_inline = !kind.is_indirect() && repr.is_empty() && !hides_fields;
            is_inline && kind.parts().into_iter().all(|part| is_laid_out(schema, part))
        }
        let mut flat = Self { limit: MAX_PACKED, ..Self::default() };
        flat.add(schema, node, offset)?;
        (cfg!(target_endian = "little") && is_laid_out(schema, node)).then_some(flat)
    }

    fn within(schema: &Schema, limit: usize) -> Option<Self> {
        let mut flat = Self { limit, ..Self::default() };
        flat.add(schema, 0, 0).filter(|()| cfg!(target_endian = "little")).map(|()| flat)
    }

    /// As [`of`](Self::of), for values that lie in memory as they are packed.
    pub fn of_packed(schema: &Schema) -> Option<Self> {
        let flat = Self::within(schema, MAX_PARKED)?;
        Some(Self { runs: vec![ByteRun { from: 0, to: 0, len: flat.packed_size }], ..flat })
    }

    fn add(&mut self, schema: &Schema, node: u32, offset: usize) -> Option<()> {
        let len = match &schema.node(node).kind {
            Kind::Bool => {
                self.bools.push(self.packed_size);
                1
            }
            Kind::Char => {
                self.chars.push(self.packed_size);
                4
            }
            Kind::Int(width) | Kind::Uint(width) => usize::from(*width),
            Kind::F32 => 4,
            Kind::F64 | Kind::Entity => 8,
            Kind::Struct(fields) if !fields.is_empty() => {
                let at = |field: u64| offset.checked_add(usize::try_from(field).ok()?);
                return fields.iter().try_for_each(|f| self.add(schema, f.node, at(f.offset)?));
            }
            Kind::Array(item, len @ 1..) => {
                let stride = schema.node(*item).size;
                let at = |i: u64| offset.checked_add(usize::try_from(i.checked_mul(stride)?).ok()?);
                return (0..*len).try_for_each(|index| self.add(schema, *item, at(index)?));
            }
            Kind::Struct(_) | Kind::Array(..) => return self.grow(1),
            _ => return None,
        };
        offset.checked_add(MAX_PACKED)?;
        ByteRun { from: offset, to: self.packed_size, len }.join(&mut self.runs);
        self.grow(len)
    }

    fn grow(&mut self, len: usize) -> Option<()> {
        self.packed_size += len;
        (self.packed_size <= self.limit).then_some(())
    }

    /// Checks that `packed` is `count` valid values.
    pub fn validate(&self, packed: &[u8], count: usize) -> Result<(), Error> {
        if count.checked_mul(self.packed_size) != Some(packed.len()) {
            return Err(Error::new(format!("{} bytes are not {count} values", packed.len())));
        }
        let valid = |value: &[u8]| {
            let letter = |at: usize| value[at..].first_chunk().copied().map(u32::from_le_bytes);
            self.bools.iter().all(|&at| value[at] <= 1)
                && self.chars.iter().all(|&at| letter(at).and_then(char::from_u32).is_some())
        };
        let checked = !(self.bools.is_empty() && self.chars.is_empty());
        if checked && !packed.chunks_exact(self.packed_size).all(valid) {
            return Err(Error::new("a `bool` or a `char` has an impossible value"));
        }
        Ok(())
    }
}

/// Values that lie `stride` bytes apart.
#[derive(Clone, Copy)]
pub struct Strided {
    pub first: *mut u8,
    pub stride: usize,
}

/// Copies runs between `count` pairs of values.
///
/// # Safety
/// The runs must lie within the values, and the two sides must not overlap.
pub unsafe fn copy_runs(runs: &[ByteRun], from: Strided, to: Strided, count: usize) {
    /// Few enough rows to stay in the cache from one run to the next.
    const BLOCK: usize = 256;

    if let [ByteRun { from: 0, to: 0, len }] = *runs
        && (len, len) == (from.stride, to.stride)
    {
        // SAFETY: both sides have `count` rows with no gaps, and do not overlap.
        return unsafe { to.first.copy_from_nonoverlapping(from.first, len * count) };
    }
    for start in (0..count).step_by(BLOCK) {
        let rows = BLOCK.min(count - start);
        let at = |side: Strided, offset| Strided {
            first: side.first.wrapping_add(start * side.stride + offset),
            ..side
        };
        for run in runs {
            let (from, to) = (at(from, run.from), at(to, run.to));
            // SAFETY: each run lies within a row on both sides, and the pieces are no longer than
            // the run.
            unsafe {
                match run.len {
                    17..=64 => (0..rows).for_each(|row| {
                        let [from, to] = [from, to].map(|side| side.first.add(row * side.stride));
                        copy_value(from, to, run.len);
                    }),
                    16.. => copy_pieces::<16>(from, to, run.len, rows),
                    8.. => copy_pieces::<8>(from, to, run.len, rows),
                    4.. => copy_pieces::<4>(from, to, run.len, rows),
                    _ => copy_pieces::<1>(from, to, run.len, rows),
                }
            }
        }
    }
}

/// Copies `len` bytes of each row in pieces of `N`, of which the last may overlap the one before.
unsafe fn copy_pieces<const N: usize>(from: Strided, to: Strided, len: usize, rows: usize) {
    for offset in (0..len).step_by(N).map(|offset| offset.min(len - N)) {
        for row in 0..rows {
            // SAFETY: `offset + N` is at most `len`, which each row has on both sides.
            unsafe {
                let piece =
                    from.first.add(row * from.stride + offset).cast::<MaybeUninit<[u8; N]>>();
                to.first.add(row * to.stride + offset).cast::<MaybeUninit<[u8; N]>>().write(*piece);
            }
        }
    }
}

/// Copies one value. Small ones, as most components are, need no call.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    #[inline(always)]
    unsafe fn ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
        // SAFETY: the value is between `N` and twice as many bytes long.
        unsafe {
            to.copy_from_nonoverlapping(from, N);
            to.add(size - N).copy_from_nonoverlapping(from.add(size - N), N);
        }
    }
    // SAFETY: both sides have `size` bytes and do not overlap, and no piece is longer than that.
    unsafe {
        match size {
            0 => {}
            4..=8 => ends::<4>(from, to, size),
            9..=16 => ends::<8>(from, to, size),
            17..=32 => ends::<16>(from, to, size),
            33..=64 => ends::<32>(from, to, size),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}
