//! Named layers.

use rekindle_api::{Error, ErrorKind, Reflect};

use super::ModuleId;
use super::types::include;

const DEFAULT: &str = "default";
const COUNT: u32 = 32;

#[derive(Reflect, Clone, PartialEq)]
pub struct Layer {
    pub number: u32,
    pub name: String,
    /// The modules that have registered it.
    pub holders: Vec<ModuleId>,
}

/// All but layer 0, which is always there.
#[derive(Clone, Default)]
pub struct Layers {
    /// The oldest come first.
    all: Vec<Layer>,
    /// Who has asked for which layer in this process. Once all numbers are taken, a new layer gets that
    /// of one which nobody asks for any more. Until then such a layer stays, for an undo.
    claims: Vec<Claim>,
}

#[derive(Clone, PartialEq)]
struct Claim {
    module: ModuleId,
    number: u32,
    /// Whether it is from `build`, so that the module's next build has to make it again.
    is_declared: bool,
}

impl Layers {
    pub fn all(&self) -> &[Layer] {
        &self.all
    }

    pub fn find(&self, name: &str) -> Option<u32> {
        let layer = self.all.iter().find(|layer| layer.name == name);
        layer.map(|layer| layer.number).or((name == DEFAULT).then_some(0))
    }

    pub fn list(&self) -> Vec<(u32, String)> {
        let mut all: Vec<_> =
            self.all.iter().map(|layer| (layer.number, layer.name.clone())).collect();
        all.push((0, DEFAULT.into()));
        all.sort();
        all
    }

    fn is_free(&self, number: u32) -> bool {
        (1..COUNT).contains(&number) && self.all.iter().all(|layer| layer.number != number)
    }

    /// The layer's number, and whether the module did not hold it yet. `is_declared` says whether its
    /// `build` is asking.
    pub fn register(
        &mut self,
        module: ModuleId,
        name: &str,
        is_declared: bool,
    ) -> Result<(u32, bool), Error> {
        let (number, is_new) = match self.all.iter_mut().find(|layer| layer.name == name) {
            Some(layer) => (layer.number, include(&mut layer.holders, module)),
            None if name == DEFAULT => return Ok((0, false)),
            None if name.is_empty() => {
                return Err(Error::of(ErrorKind::Invalid, "a layer needs a name"));
            }
            None => {
                let number = self.make_room().ok_or_else(|| {
                    Error::of(ErrorKind::Conflict, format!(
                        "there is no room for the layer `{name}`: all {COUNT} are taken; share one"
                    ))
                })?;
                self.all.push(Layer { number, name: name.into(), holders: vec![module] });
                (number, true)
            }
        };
        let claim = Claim { module, number, is_declared };
        if !self.claims.contains(&claim) {
            self.claims.push(claim);
        }
        Ok((number, is_new))
    }

    /// The newest layer without a claim goes first. One that `start` has made, in an earlier process, is
    /// older than those that edits have left behind.
    fn make_room(&mut self) -> Option<u32> {
        (1..COUNT).find(|&number| self.is_free(number)).or_else(|| {
            let is_unclaimed =
                |layer: &Layer| self.claims.iter().all(|it| it.number != layer.number);
            Some(self.all.remove(self.all.iter().rposition(is_unclaimed)?).number)
        })
    }

    /// Notes which layers a module's `build` asks for by now.
    pub fn keep_declared(&mut self, module: ModuleId, numbers: &[u32]) {
        self.claims
            .retain(|it| it.module != module || !it.is_declared || numbers.contains(&it.number));
    }

    /// Takes over the claims on the layers that are the same in the state which this one replaces.
    pub fn keep_claims(&mut self, former: &Self) {
        let same = former.all.iter().filter(|it| self.find(&it.name) == Some(it.number));
        let same: Vec<_> = same.map(|layer| layer.number).collect();
        self.claims.extend(former.claims.iter().filter(|it| same.contains(&it.number)).cloned());
    }

    /// Adds a layer as it is, and says whether its number and name were free.
    pub fn restore(&mut self, layer: Layer) -> bool {
        let free = self.is_free(layer.number) && self.find(&layer.name).is_none();
        if free {
            self.all.push(layer);
        }
        free
    }

    /// Ends a module's hold on the chosen layers.
    pub fn release(&mut self, module: ModuleId, chosen: impl Fn(u32) -> bool) {
        self.claims.retain(|claim| claim.module != module || !chosen(claim.number));
        self.all.retain_mut(|layer| {
            layer.holders.retain(|&holder| holder != module || !chosen(layer.number));
            !layer.holders.is_empty()
        });
    }
}
