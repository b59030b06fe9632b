//! Reads arrays of numbers, whether they are interleaved, sparse, quantised or compressed.

use std::cell::OnceCell;

use rekindle_api::Error;

use super::json::{self, invalid, item};
use super::limits::check_size;
use super::meshopt;
use super::source::{Source, too_short};

/// The type of one number.
#[derive(Clone, Copy)]
enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    fn from_code(code: u32) -> Option<Self> {
        Some(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => return None,
        })
    }

    fn of_indices(code: u32) -> Option<Self> {
        Self::from_code(code).filter(|it| matches!(it, Self::U8 | Self::U16 | Self::U32))
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// The number that `bytes` begin with, without a sign.
    #[inline]
    fn bits(self, bytes: &[u8]) -> u32 {
        match self.size() {
            1 => bytes[0].into(),
            2 => u16::from_le_bytes([bytes[0], bytes[1]]).into(),
            _ => u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]]),
        }
    }

    /// The number that `bytes` begin with. In a `normalized` one, the greatest integer stands for 1.
    #[inline]
    fn float(self, bytes: &[u8], normalized: bool) -> f32 {
        let bits = self.bits(bytes);
        let (value, greatest) = match self {
            Self::I8 => (f32::from(bits as i8), 127.0),
            Self::U8 => (bits as f32, 255.0),
            Self::I16 => (f32::from(bits as i16), 32767.0),
            Self::U16 => (bits as f32, 65535.0),
            Self::U32 => (bits as f32, u32::MAX as f32),
            Self::F32 => return f32::from_bits(bits),
        };
        if normalized { (value / greatest).max(-1.0) } else { value }
    }
}

pub struct Accessors<'a> {
    source: &'a Source<'a>,
    /// For each buffer view, its bytes if they were compressed.
    unpacked: Vec<OnceCell<Vec<u8>>>,
}

impl<'a> Accessors<'a> {
    pub fn new(source: &'a Source<'a>) -> Self {
        Self { source, unpacked: vec![OnceCell::new(); source.json.buffer_views.len()] }
    }

    pub fn indices(&self, accessor: usize) -> Result<Vec<u32>, Error> {
        let accessor = item(&self.source.json.accessors, accessor, "accessor")?;
        let component = Component::of_indices(accessor.component_type)
            .filter(|_| accessor.shape == "SCALAR" && accessor.count > 0)
            .ok_or_else(|| unfit("index"))?;
        check_size(0, accessor.count)?;
        self.elements(accessor, component.size(), |bytes| component.bits(bytes))
    }

    /// Elements of `N` numbers each. `name` says what they are for.
    pub fn floats<const N: usize>(
        &self,
        accessor: usize,
        name: &str,
    ) -> Result<Vec<[f32; N]>, Error> {
        self.padded(accessor, name, None)
    }

    /// The same, where elements may also lack their last number, which is then `padding`.
    pub fn padded<const N: usize>(
        &self,
        accessor: usize,
        name: &str,
        padding: Option<f32>,
    ) -> Result<Vec<[f32; N]>, Error> {
        let accessor = item(&self.source.json.accessors, accessor, "accessor")?;
        let width = match accessor.shape.as_str() {
            "SCALAR" => 1,
            "VEC2" => 2,
            "VEC3" => 3,
            "VEC4" => 4,
            "MAT4" => 16,
            _ => return Err(unfit(name)),
        };
        let fits = width == N || (width + 1 == N && padding.is_some());
        let component = Component::from_code(accessor.component_type)
            .filter(|_| fits && accessor.count > 0)
            .ok_or_else(|| unfit(name))?;
        check_size(accessor.count, 0)?;
        // Integers of these two can only be fractions, and some exporters do not say so.
        let normalized =
            accessor.normalized || name.starts_with("COLOR") || name.starts_with("WEIGHTS");
        self.elements(accessor, width * component.size(), |bytes| {
            let mut numbers = [padding.unwrap_or_default(); N];
            for (at, number) in numbers[..width].iter_mut().enumerate() {
                *number = component.float(&bytes[at * component.size()..], normalized);
            }
            numbers
        })
    }

    /// Has `convert` make each element from its `size` bytes.
    fn elements<T: Copy>(
        &self,
        accessor: &json::Accessor,
        size: usize,
        convert: impl Fn(&[u8]) -> T,
    ) -> Result<Vec<T>, Error> {
        let count = accessor.count;
        self.source.budget.spend(count, size_of::<T>())?;
        let mut elements = match accessor.buffer_view {
            Some(view) => {
                self.run(view, accessor.byte_offset, count, size)?.map(&convert).collect()
            }
            None => vec![convert(&vec![0; size]); count],
        };
        let Some(json::Sparse { count, indices, values }) = &accessor.sparse else {
            return Ok(elements);
        };
        let index = Component::of_indices(indices.component_type);
        let index = index.ok_or_else(|| unfit("sparse index"))?;
        let places = self.run(indices.buffer_view, indices.byte_offset, *count, index.size())?;
        let values = self.run(values.buffer_view, values.byte_offset, *count, size)?;
        for (place, value) in places.zip(values) {
            let element = elements.get_mut(index.bits(place) as usize);
            *element.ok_or_else(|| invalid("a sparse index is past the end of its data"))? =
                convert(value);
        }
        Ok(elements)
    }

    /// The bytes that each of `count` elements of a buffer view begins, of which it has `size`.
    fn run(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        size: usize,
    ) -> Result<std::slice::Chunks<'_, u8>, Error> {
        let bytes = self.view(view)?;
        let stride = self.source.json.buffer_views[view].byte_stride.filter(|&it| it > 0);
        let stride = stride.unwrap_or(size);
        if stride < size {
            return Err(invalid(format!("the elements of its buffer view {view} overlap")));
        }
        let length =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let bytes = bytes.get(offset..).and_then(|rest| rest.get(..length));
        Ok(bytes.ok_or_else(too_short)?.chunks(stride))
    }

    fn view(&self, index: usize) -> Result<&[u8], Error> {
        let view = item(&self.source.json.buffer_views, index, "buffer view")?;
        let Some(compressed) = &view.extensions.meshopt else {
            return self.source.bytes(view.buffer, view.byte_offset, view.byte_length);
        };
        if let Some(bytes) = self.unpacked[index].get() {
            return Ok(bytes);
        }
        let bytes = meshopt::unpack(compressed, self.source)?;
        Ok(self.unpacked[index].get_or_init(|| bytes))
    }
}

fn unfit(name: &str) -> Error {
    invalid(format!("its {name} data is empty or of another type than glTF 2.0 says"))
}
