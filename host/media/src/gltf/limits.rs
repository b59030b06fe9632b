//! How large a model may be. These bound the memory that a small file can ask for.

use std::cell::Cell;

use rekindle_api::{Error, MeshData};

const MAX_VERTICES: usize = MeshData::MAX_VERTICES;
const MAX_INDICES: usize = MeshData::MAX_TRIANGLES * 3;
/// Of all its textures together: sixteen of 4096², which take 1.4 GB with their smaller versions.
const MAX_PIXELS: u64 = 1 << 28;

const _: () = assert!(MAX_VERTICES * size_of::<crate::Vertex>() <= 256 << 20);

pub fn check_size(vertices: usize, indices: usize) -> Result<(), Error> {
    if vertices > MAX_VERTICES || indices > MAX_INDICES {
        return Err(Error::new(format!(
            "it has over {MAX_VERTICES} vertices or {} triangles; split it up",
            MAX_INDICES / 3
        )));
    }
    Ok(())
}

/// Any device lets a shader read 128 MiB.
pub fn check_rig(items: usize) -> Result<(), Error> {
    if items * size_of::<[f32; 4]>() > 128 << 20 {
        return Err(Error::new(
            "the joints and morph targets of one mesh take over 128 MiB; split it up",
        ));
    }
    Ok(())
}

pub fn check_pixels(pixels: u64) -> Result<(), Error> {
    if pixels > MAX_PIXELS {
        return Err(Error::new(format!(
            "its textures have {pixels} pixels, where {MAX_PIXELS} are allowed; make them \
             smaller, or split the model up"
        )));
    }
    Ok(())
}

/// Counts the bytes that are read from further files or unpacked for one model.
#[derive(Default)]
pub struct Budget(Cell<usize>);

impl Budget {
    const GIBIBYTES: usize = 2;

    pub fn spend(&self, count: usize, size: usize) -> Result<(), Error> {
        self.0.set(self.0.get().saturating_add(count.saturating_mul(size)));
        if self.0.get() > Self::GIBIBYTES << 30 {
            let most = Self::GIBIBYTES;
            return Err(Error::new(format!("its data takes over {most} GiB; split it up")));
        }
        Ok(())
    }
}
