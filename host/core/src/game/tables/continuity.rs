//! What lets the host follow systems, values and modules from one build to the next.

use rekindle_abi::{Bytes, Dismantle, Registration, Str, SystemDesc, TypeDesc, TypeIndex};
use rekindle_api::{Error, ErrorKind};

use super::schedule::take_system;
use super::{give, table, text};
use crate::code::TypeCode;
use crate::modules::Holding;
use crate::modules::schedule::MadeFrom;
use crate::store::Repr;

table! {
    CONTINUITY: Continuity, |game, build|

    fn add_system(system: *const SystemDesc, path: Str, captured: usize, line: u32) {
        // SAFETY: the description is valid for the call, and hands its callbacks over.
        let mut system = unsafe { take_system(&*system, build) }?;
        system.made_from = Some(MadeFrom::new(text!(path), captured, line));
        game.exclusive(build, |game| game.add_system(build, system))
    }

    fn register_type(
        desc: *const TypeDesc,
        dismantle: Dismantle,
        why: Registration,
        out: *mut TypeIndex,
    ) {
        // SAFETY: the caller hands the description over.
        let (code, schema) = unsafe { TypeCode::new(*desc, Some(dismantle), build.origin()) }?;
        give!(out, Some(game.register_type(build, Repr::of(code, schema)?, why)?))
    }

    fn module_was(name: Str) {
        let mut state = game.state_mut()?;
        let staging = state.staging.as_mut();
        let staging = staging.ok_or_else(|| Error::of(ErrorKind::NotAllowed, "a former name can be given only in `build`"))?;
        staging.add_former_name(text!(name));
        Ok(())
    }

    fn misses_types() {
        // A mod must not bring another version of a type that the game is yet to use.
        let is_moddable = game.modules.own_dir.borrow().is_some();
        Ok(is_moddable || game.state_mut()?.misses_types())
    }

    fn holds(reason: Str, bytes: Bytes, comparable: bool) {
        // SAFETY: a pointer argument is valid for the call.
        let bytes = comparable.then(|| unsafe { bytes.get() }.to_vec());
        build.holdings.borrow_mut().push(Holding { reason: text!(reason).into(), bytes });
        Ok(())
    }
}
