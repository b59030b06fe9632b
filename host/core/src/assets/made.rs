//! Assets that are made in code.
//!
//! Their packed contents stand in for a file. Those from a `build` are in its ledger, and those from play are in
//! the state, over them. Transient ones are in the ledger too, over both.
//! The loader runs only when the value is asked for, as for any asset that was freed.
//! Versions follow the contents alone, so they are the same in a game that is drawn and in one that is not.

use std::collections::BTreeMap;

use rekindle_abi::TypeIndex;
use rekindle_api::{Error, ErrorKind};

use super::ids::Ids;
use super::{AssetAccess, request};
use crate::asset_path::{id_of, normal};
use crate::modules::Build;
use crate::state::types::built_in;
use crate::state::{AssetKey, MadeInPlay, State};
use crate::store::{Contents, Presence};

impl AssetAccess<'_> {
    pub fn insert(
        &self,
        caller: &Build,
        ty: TypeIndex,
        name: &str,
        contents: Contents,
    ) -> Result<u64, Error> {
        let state = &mut *self.state.get_mut()?;
        let key = (state.types[ty].name.clone(), normal(name)?);
        if built_in(&key.0).contains(&&*key.1) {
            let text = format!("`{name}` is a built-in `{}`; give yours another name", key.0);
            return Err(Error::of(ErrorKind::Conflict, text));
        }
        let id = id_of(&key.1);
        if state.staging.is_some() {
            caller
                .ledger
                .borrow_mut()
                .assets
                .insert(key, Contents { is_transient: false, ..contents });
            return Ok(id);
        }
        state.types.hold(caller.id, &[ty]);
        if contents.is_transient {
            self.set_contents(state, ty, &key.1, Some(contents.clone()));
            caller.ledger.borrow_mut().transient_assets.insert(key, contents);
        } else {
            self.change_in_play(state, caller, (ty, key), Some(contents));
        }
        Ok(id)
    }

    pub fn remove(&self, caller: &Build, ty: TypeIndex, id: u64) -> Result<bool, Error> {
        let state = &mut *self.state.get_mut()?;
        let name = state.types[ty].name.clone();
        if state.staging.is_some() {
            let declared = &mut caller.ledger.borrow_mut().assets;
            let is_meant = |key: &AssetKey, _: &mut Contents| key.0 == name && id_of(&key.1) == id;
            return Ok(declared.extract_if(.., is_meant).count() > 0);
        }
        let Some(asset) = state.world.assets(ty).get(&id).filter(|it| it.made.is_some()) else {
            return Ok(false);
        };
        let key = (name, asset.path.clone());
        self.change_in_play(state, caller, (ty, key), None);
        Ok(true)
    }

    /// An asset's packed contents. A `build` sees only those that it has made itself.
    pub fn contents(
        &self,
        caller: &Build,
        ty: TypeIndex,
        id: u64,
    ) -> Result<Option<Vec<u8>>, Error> {
        let state = self.state.get()?;
        if state.staging.is_some() {
            let (name, declared) = (&state.types[ty].name, &caller.ledger.borrow().assets);
            let found = declared.iter().find(|(key, _)| key.0 == *name && id_of(&key.1) == id);
            return Ok(found.map(|(_, made)| made.bytes.to_vec()));
        }
        if let Some(made) = state.world.assets(ty).get(&id).and_then(|it| it.made.as_ref()) {
            return Ok(Some(made.bytes.to_vec()));
        }
        drop(state);
        if self.value(ty, id)?.is_none() {
            return Ok(None);
        }
        Ok(self.state.get()?.world.assets(ty)[&id].attachment.as_ref().and_then(|it| it.contents()))
    }

    fn change_in_play(
        &self,
        state: &mut State,
        caller: &Build,
        (ty, key): (TypeIndex, AssetKey),
        contents: Option<Contents>,
    ) {
        self.set_contents(state, ty, &key.1, contents.clone());
        let builds = self.modules.builds();
        builds
            .iter()
            .for_each(|build| drop(build.ledger.borrow_mut().transient_assets.remove(&key)));
        let declared =
            builds.iter().rev().find_map(|it| Some(it.ledger.borrow().assets.get(&key)?.hash));
        if contents.as_ref().map(|it| it.hash) == declared {
            state.made_assets.remove(&key);
        } else {
            let made = MadeInPlay { contents, declared, is_opened: false, module: caller.id };
            state.made_assets.insert(key, made);
        }
    }

    /// Gives each asset the contents that it is to have, after a change of builds or of the whole state.
    pub fn follow_made(&self) {
        let state = &mut *self.state.own();
        let mut wanted = BTreeMap::new();
        state.visit_assets(&Ids::All, |ty, _, asset| {
            if asset.made.is_some() {
                wanted.insert((ty.to_owned(), asset.path.clone()), None);
            }
        });
        for build in self.modules.builds().iter() {
            let declared = &build.ledger.borrow().assets;
            wanted.extend(declared.iter().map(|(key, made)| (key.clone(), Some(made.clone()))));
        }
        for (key, played) in &mut state.made_assets {
            let contents = wanted.entry(key.clone()).or_default();
            if played.prevails(contents.as_ref().map(|declared| declared.hash)) {
                contents.clone_from(&played.contents);
            }
        }
        for build in self.modules.builds().iter() {
            let transient = &build.ledger.borrow().transient_assets;
            wanted.extend(transient.iter().map(|(key, made)| (key.clone(), Some(made.clone()))));
        }
        for ((name, path), contents) in wanted {
            if let Some(ty) = state.types.find(&name).filter(|&ty| state.world.repr(ty).is_some()) {
                self.set_contents(state, ty, &path, contents);
            }
        }
    }

    fn set_contents(
        &self,
        state: &mut State,
        ty: TypeIndex,
        path: &str,
        contents: Option<Contents>,
    ) {
        let (id, name) = (id_of(path), &state.types[ty].name);
        let Some(contents) = contents else {
            let assets = state.world.assets_mut(ty);
            // A file of that name shows again.
            match (assets.get_mut(&id), self.loader_for(name, path)) {
                (Some(asset), Some(loader)) if asset.made.is_some() => {
                    asset.made = None;
                    asset.free(Presence::Kept);
                    self.begin_load(Some(loader), name, asset);
                }
                (_, Some(_)) => {}
                (_, None) => drop(assets.remove(&id)),
            }
            return;
        };
        let asset = request(&mut state.world, ty, path.into());
        if asset.value.is_none() || asset.made.as_ref().is_none_or(|old| old.hash != contents.hash)
        {
            asset.free(Presence::Freed);
            asset.follow_digest(contents.hash);
            // An asset's first value is no change, and its second is, even within one frame.
            asset.announced = asset.announced.max(1);
            self.assets.arrivals.unannounced.add(id);
            self.modules.schedule.note_work();
        }
        asset.made = Some(contents);
    }
}
