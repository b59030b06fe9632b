//! Persistent resources and slots.

use rekindle_abi::{Sink, Str, TypeIndex};

use super::{send, table, text};
use crate::game::saves::Place;

table! {
    SAVES: Saves, |game, build|

    fn persist(ty: TypeIndex) {
        game.exclusive(build, |game| game.persist(build, ty))
    }

    fn save_slot(name: Str) {
        game.modules.outside_build("saving")?;
        game.request_save(Place::slot(text!(name))?)
    }

    fn load_slot(name: Str) {
        game.modules.outside_build("loading a slot")?;
        let place = Place::slot(text!(name))?;
        game.exclusive(build, |game| game.request_load(place))
    }

    fn delete_slot(name: Str) {
        game.modules.outside_build("deleting a slot")?;
        game.request_deletion(text!(name))
    }

    fn slots(out: Sink) {
        game.modules.outside_build("listing the slots")?;
        send!(out, game.saves.slots.borrow_mut().shown())
    }
}
