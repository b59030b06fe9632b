//! Named layers.

use crate::error::OrPanic;
use crate::link::{Access, answer, call, fetch_list};
use crate::{Error, ErrorKind, Layer, LayerMask};

/// The game's named layers. There are 32, and layer 0 is called `default`. A layer keeps its number
/// across reloads and snapshots, until every module that registered it has been removed.
pub struct LayerRegistry(pub(crate) Access);

impl LayerRegistry {
    /// The layer of this name, which is added if it is new.
    #[track_caller]
    pub fn register(&self, name: &str) -> Layer {
        self.try_register(name).or_panic()
    }

    /// As [`register`](Self::register). It fails if the name is empty or all layers are taken.
    #[track_caller]
    pub fn try_register(&self, name: &str) -> Result<Layer, Error> {
        let (link, mut number) = (self.0.link(), 0);
        answer(call!(link.layers.register(name, &mut number))).map(|_| Layer(number))
    }

    /// The layer of this name.
    #[track_caller]
    pub fn get(&self, name: &str) -> Option<Layer> {
        let (link, mut number) = (self.0.link(), 0);
        let found = answer(call!(link.layers.find(name, &mut number))).or_panic();
        found.then_some(Layer(number))
    }

    /// A layer's name.
    #[track_caller]
    pub fn name(&self, layer: Layer) -> Option<String> {
        self.list().into_iter().find(|(other, _)| *other == layer).map(|(_, name)| name)
    }

    /// Every layer and its name, by number.
    #[track_caller]
    pub fn list(&self) -> Vec<(Layer, String)> {
        let link = self.0.link();
        fetch_list(|sink| call!(link.layers.list(sink))).or_panic()
    }

    /// The mask of the layers with these names. It fails if one is not registered.
    #[track_caller]
    pub fn mask(&self, names: &[&str]) -> Result<LayerMask, Error> {
        names.iter().try_fold(LayerMask::NONE, |mask, name| match self.get(name) {
            Some(layer) => Ok(mask.with(layer)),
            None => {
                let known: Vec<_> = self.list().into_iter().map(|(_, name)| name).collect();
                Err(Error::of(
                    ErrorKind::NotFound,
                    format!("there is no layer `{name}`; there are {}", known.join(", ")),
                ))
            }
        })
    }
}
