//! Assets that are made and read in code.

use rekindle_abi::{Bytes, Sink, Str, TypeIndex};

use super::{give, table, text};
use crate::store::Contents;

table! {
    CONTENTS: Contents, |game, build|

    fn insert(ty: TypeIndex, name: Str, contents: Bytes, transient: bool, out: *mut u64) {
        // SAFETY: a pointer argument is valid for the call.
        let contents = Contents { is_transient: transient, ..Contents::new(unsafe { contents.get() }) };
        give!(out, Some(game.assets().insert(build, ty, text!(name), contents)?))
    }

    fn remove(ty: TypeIndex, id: u64) {
        game.assets().remove(build, ty, id)
    }

    fn read(ty: TypeIndex, id: u64, out: Sink) {
        let Some(contents) = game.assets().contents(build, ty, id)? else { return Ok(false) };
        // SAFETY: a sink is valid for the call.
        unsafe { out.put(&contents) };
        Ok(true)
    }
}
