//! Draws scenes without a window, and checks the pixels.
//!
//! Where there is no adapter, each test says that it is skipped. `REKINDLE_REQUIRE_GRAPHICS=1` makes
//! that a failure, and `REKINDLE_PICTURES=DIR` keeps each test's last picture.

/// A stage, or the end of the test.
macro_rules! stage {
    () => {
        match crate::stage::Stage::new() {
            Some(stage) => stage,
            None => return,
        }
    };
}

mod assets;
mod cameras;
mod culling;
mod files;
mod flats;
mod font_files;
mod gltf_materials;
mod gltf_shapes;
mod lights;
mod made;
mod meshes;
mod models;
mod shaders;
mod stage;
mod targets;
mod text;
