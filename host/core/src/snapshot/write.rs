//! Takes a snapshot.

use rekindle_api::__host::{Writer, pack};
use rekindle_api::{Error, ErrorKind};
use xxhash_rust::xxh3::Xxh3Default;

use super::format::{MAGIC, VERSION};
use super::taking::Taking;
use crate::state::{Clock, State};
use crate::store::{Column, Repr};

/// How much is packed and hashed at a time, so that it is read from memory only once.
const CHUNK: usize = 1 << 16;
/// The same for values with padding. They are copied first, and the copy stays in the nearest cache.
const COPIED_CHUNK: usize = 1 << 12;

/// Fails if a snapshot could not be opened again. Only a `serde` field can cause that.
pub fn check_readable(state: &State) -> Result<(), Error> {
    for (ty, repr) in state.world.types().filter(|(_, repr)| repr.traits.serde) {
        let assets = state.world.assets(ty).values().filter_map(|asset| asset.value.as_ref());
        let is_saved = |column| !assets.clone().any(|asset| std::ptr::eq(asset, column));
        for (_, column) in state.world.columns(ty).into_iter().filter(|it| is_saved(it.1)) {
            let packed = packed(column)?;
            let read = Column::decode_copy(repr, &packed, column.len()).map(drop);
            read.map_err(|error| {
                let value = described(repr);
                Error::of(ErrorKind::Fault, format!(
                    "{value} cannot be saved, since it could not be read back: {error}; make its \
                         `Serialize` and `Deserialize` agree"
                ))
            })?;
        }
    }
    Ok(())
}

/// Gives a snapshot to `out` in parts.
pub fn write(state: &State, clock: Clock, out: &mut dyn FnMut(&[u8])) -> Result<(), Error> {
    let mut taking = Taking::new(state);
    let annex = taking.annex()?;
    let head = taking.head(clock)?;
    out(&MAGIC);
    out(&VERSION.to_le_bytes());
    let (mut hasher, mut length) = (Xxh3Default::new(), 0u64);
    let mut body = |bytes: &[u8]| {
        for part in bytes.chunks(CHUNK) {
            hasher.update(part);
            out(part);
        }
        length += bytes.len() as u64;
    };
    body(&pack(&head));
    for (ty, column) in state.world.tables().iter().flat_map(|table| table.columns()) {
        if !state.types[ty].homes.is_empty() {
            write_column(column, &mut body)?;
        }
    }
    body(&pack(&annex));
    out(&length.to_le_bytes());
    out(&hasher.digest().to_le_bytes());
    Ok(())
}

pub(super) fn write_column(column: &Column, out: &mut impl FnMut(&[u8])) -> Result<(), Error> {
    let mut length = |len| {
        let mut number = Writer::default();
        number.number(len);
        out(&number.bytes);
    };
    match (column.repr().packed_size(), column.as_packed()) {
        (_, Some(packed)) => {
            length(packed.len());
            out(packed);
        }
        (Some(size), None) => {
            length(size * column.len());
            let (rows, mut buffer) = ((COPIED_CHUNK / size).max(1), Vec::new());
            for start in (0..column.len()).step_by(rows) {
                buffer.clear();
                column.encode(start..column.len().min(start + rows), &mut buffer)?;
                out(&buffer);
            }
        }
        (None, None) => {
            let packed = packed(column)?;
            length(packed.len());
            out(&packed);
        }
    }
    Ok(())
}

pub(super) fn packed(column: &Column) -> Result<Vec<u8>, Error> {
    column.packed().map_err(|error| {
        Error::of(
            ErrorKind::Fault,
            format!("{} cannot be saved: {error}", described(column.repr())),
        )
    })
}

/// A value of a type, and the module whose code packs it.
fn described(repr: &Repr) -> String {
    let module = repr.code().map(|code| format!(" of `{}`", code.origin.module));
    format!("a `{}`{}", repr.short_name(), module.unwrap_or_default())
}
