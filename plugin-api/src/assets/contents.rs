//! Makes, reads, changes and frees assets in code.

use rekindle_abi::tables;

use super::{AssetServer, Handle};
use crate::error::OrPanic;
use crate::link::{Link, answer, call, fetch};
use crate::reflect::packed::pack;
use crate::{Error, ErrorKind, Reflect};

/// Keeps [`AssetData`] to the types that the host has loaders for.
pub trait Sealed {}

/// The contents of an asset: [`MeshData`](crate::MeshData), [`TextureData`](crate::TextureData),
/// [`AnimationData`](crate::AnimationData) or [`ShaderData`](crate::ShaderData).
pub trait AssetData: Reflect + Sealed {
    /// What is made of it.
    type Asset: Reflect;

    /// Fails if its parts do not fit together, or if it is too large.
    fn check(&self) -> Result<(), Error>;
}

#[derive(PartialEq)]
enum Keeping {
    State,
    Transient,
}

impl AssetServer {
    /// Makes an asset in code, or changes the one of this name. The same name gives the same handle.
    ///
    /// In `build` it is a declaration, which follows edits as a file does. At any other time it is part
    /// of the game's state, so it is saved and rewound.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// fn build(app: &mut App) {
    ///     let positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
    ///     let sail = app.assets.insert("sail", &MeshData { positions, ..MeshData::default() });
    ///     app.scene.spawn("sail", MeshRenderer::new(sail, Color::WHITE));
    /// }
    /// ```
    #[track_caller]
    pub fn insert<D: AssetData>(&mut self, name: &str, data: &D) -> Handle<D::Asset> {
        self.try_insert(name, data).or_panic()
    }

    /// As [`insert`](Self::insert). It fails if [`AssetData::check`] does, and then changes nothing.
    #[track_caller]
    pub fn try_insert<D: AssetData>(
        &mut self,
        name: &str,
        data: &D,
    ) -> Result<Handle<D::Asset>, Error> {
        self.make(name, data, Keeping::State)
    }

    /// As [`insert`](Self::insert), for what follows from the game's state, such as the mesh of a chunk of voxels.
    ///
    /// Like a [`Transient`](crate::Transient), it is not saved, and goes at each reload and restore. Make it again in
    /// `resume`: it gets the same handle, and is not uploaded again if it is the same.
    #[track_caller]
    pub fn insert_transient<D: AssetData>(&mut self, name: &str, data: &D) -> Handle<D::Asset> {
        self.make(name, data, Keeping::Transient).or_panic()
    }

    #[track_caller]
    fn make<D: AssetData>(
        &mut self,
        name: &str,
        data: &D,
        keeping: Keeping,
    ) -> Result<Handle<D::Asset>, Error> {
        data.check().map_err(|cause| {
            Error::of(ErrorKind::Invalid, format!("the asset `{name}` was not made: {cause}"))
        })?;
        let (link, mut id) = (self.0.link(), 0);
        let (table, index, contents) = (table(link)?, link.index::<D::Asset>()?, pack(data));
        let is_transient = keeping == Keeping::Transient;
        answer(call!(link, table.insert(index, name, &*contents, is_transient, &mut id)))
            .map(|_| Handle::new(id))
    }

    /// Frees an asset that was made in code, and says whether there was one.
    #[track_caller]
    pub fn remove<T: Reflect>(&mut self, handle: Handle<T>) -> bool {
        let link = self.0.link();
        let (table, index) = (table(link).or_panic(), link.index::<T>().or_panic());
        answer(call!(link, table.remove(index, handle.id))).or_panic()
    }

    /// A copy of an asset's contents, whether it is made in code or loaded from a file. There is none
    /// until it has loaded, and none of what is built in.
    #[track_caller]
    pub fn read<D: AssetData>(&self, handle: Handle<D::Asset>) -> Option<D> {
        let link = self.0.link();
        let (table, index) = (table(link).or_panic(), link.index::<D::Asset>().or_panic());
        fetch(|sink| call!(link, table.read(index, handle.id, sink))).or_panic()
    }
}

fn table(link: &Link) -> Result<&'static tables::Contents, Error> {
    link.host.contents.ok_or_else(|| {
        Error::of(ErrorKind::Unavailable, "this host has no assets from code; use a newer one")
    })
}
