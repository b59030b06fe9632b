//! Unpacks a buffer view of `EXT_meshopt_compression` or `KHR_meshopt_compression`.

use meshoptimizer_rs::{Workspace, codec};
use rekindle_api::Error;

use super::json::{Meshopt, MeshoptFilter, MeshoptMode, invalid};
use super::source::Source;

pub fn unpack(view: &Meshopt, source: &Source<'_>) -> Result<Vec<u8>, Error> {
    source.budget.spend(view.count, view.byte_stride)?;
    let packed = source.bytes(view.buffer, view.byte_offset, view.byte_length)?;
    decode(view, packed).map_err(|error| invalid(format!("its meshopt data is damaged: {error}")))
}

/// The crate's own `decode_buffer_view` has only what the `EXT` extension allows.
fn decode(view: &Meshopt, packed: &[u8]) -> Result<Vec<u8>, meshoptimizer_rs::Error> {
    let (count, stride, workspace) = (view.count, view.byte_stride, &mut Workspace::default());
    let mut bytes = match view.mode {
        MeshoptMode::Attributes => codec::decode_vertex_buffer(count, stride, packed, workspace),
        MeshoptMode::Triangles => codec::decode_index_buffer(count, stride, packed, workspace),
        MeshoptMode::Indices => codec::decode_index_sequence(count, stride, packed, workspace),
    }?;
    let filter = match view.filter {
        MeshoptFilter::None => return Ok(bytes),
        MeshoptFilter::Octahedral => codec::decode_filter_oct,
        MeshoptFilter::Quaternion => codec::decode_filter_quat,
        MeshoptFilter::Exponential => codec::decode_filter_exp,
        MeshoptFilter::Color => codec::decode_filter_color,
    };
    filter(&mut bytes, count, stride, workspace)?;
    Ok(bytes)
}
