//! A resource outside any state, with all that a later migration of it needs.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::TypeIndex;
use rekindle_api::{Error, ErrorKind};

use super::State;
use super::types::{ParkedPart, ResourceBase, Values, include};
use crate::migrate::Renamings;
use crate::store::{Column, NONE, Repr};

/// It depends on no module's code, and on no state's numbers.
#[derive(Clone)]
pub struct Detached {
    value: Rc<Values>,
    base: Option<ResourceBase>,
    parked: Vec<ParkedPart>,
    renamings: Renamings,
    /// The names of the modules that have had its type.
    homes: Vec<String>,
}

impl Detached {
    /// Its type's identity.
    pub fn name(&self) -> &str {
        &self.value.schema.root().name
    }
}

impl PartialEq for Detached {
    fn eq(&self, other: &Self) -> bool {
        let [base, other_base] = [self, other].map(|it| it.base.as_ref().map(|base| &base.value));
        let [parked, other_parked] = [self, other].map(|it| it.parked.iter().map(|it| &it.values));
        self.value == other.value && base == other_base && parked.eq(other_parked)
    }
}

impl State {
    /// A copy of a type's resource, if there is one.
    pub fn detach(&self, ty: TypeIndex) -> Result<Option<Detached>, Error> {
        let Some((column, _)) = self.world.value(NONE, ty) else { return Ok(None) };
        let (entry, mut value) = (&self.types[ty], Values::new(&column.repr().schema, 0));
        value.extend(&[NONE], &column.packed()?);
        Ok(Some(Detached {
            value: Rc::new(value),
            base: entry.base.clone().map(|base| ResourceBase { module: None, ..base }),
            parked: entry
                .parked
                .iter()
                .filter_map(|part| part.filtered(|key| key == NONE))
                .collect(),
            renamings: entry.renamings.clone(),
            homes: entry.homes.iter().map(|&home| self.records[home].name.clone()).collect(),
        }))
    }

    pub fn detach_all(&self) -> Result<Vec<Detached>, Error> {
        self.world.types().filter_map(|(ty, _)| self.detach(ty).transpose()).collect()
    }

    /// Adds a resource as a parked one, to a state that has no values of its type.
    pub fn add_detached(&mut self, detached: &Detached) -> Result<(), Error> {
        let Detached { value, base, parked, renamings, homes } = detached.clone();
        let (ty, repr) =
            (self.types.intern(detached.name()), Repr::packed(Arc::clone(&value.schema)));
        self.world.cover(ty);
        self.world.retype(ty, &repr, None);
        self.world.set_resource(ty, Some(Column::decode(&repr, value.packed(), 1)?));
        let entry = &mut self.types[ty];
        (entry.base, entry.parked, entry.renamings) = (base, parked, renamings);
        for home in homes {
            include(&mut entry.homes, self.records.intern(&home));
        }
        Ok(())
    }

    /// Puts a resource in the place of the game's own, whose type must be of the same version.
    pub fn attach(&mut self, detached: &Detached) -> Result<(), Error> {
        let version = Repr::packed(Arc::clone(&detached.value.schema));
        let found =
            self.types.find(detached.name()).and_then(|ty| Some((ty, self.world.repr(ty)?)));
        let Some((ty, repr)) = found.filter(|(_, repr)| repr.is_same_version(&version)) else {
            return Err(Error::of(ErrorKind::Conflict, "its type has changed"));
        };
        self.world.edit(NONE, ty, Column::decode(repr, detached.value.packed(), 1)?)?;
        self.forget_parked_parts(ty);
        let entry = &mut self.types[ty];
        entry.parked.extend(detached.parked.iter().cloned());
        entry.renamings.absorb(&detached.renamings);
        Ok(())
    }

    /// Makes it as if there had never been a resource of the type with this identity.
    pub fn forget_resource(&mut self, name: &str) {
        let Some(ty) = self.types.find(name).filter(|&ty| self.world.repr(ty).is_some()) else {
            return;
        };
        self.world.delete(NONE, ty);
        self.forget_parked_parts(ty);
        (self.types[ty].base, self.types[ty].dormant) = Default::default();
    }

    fn forget_parked_parts(&mut self, ty: TypeIndex) {
        let parked = &mut self.types[ty].parked;
        *parked = parked.iter().filter_map(|part| part.filtered(|key| key != NONE)).collect();
    }
}
