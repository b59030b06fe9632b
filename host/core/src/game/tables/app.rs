//! Frames, modules and snapshots.

use std::path::PathBuf;

use rekindle_abi::{Bytes, ModuleDesc, Sink, Str};

use super::{give, send, table, text};
use crate::code::Instance;
use crate::game::saves::Place;

table! {
    APP: App, |game, build|

    fn start() {
        game.exclusive(build, |game| game.start_outside())
    }

    fn update(delta: f32) {
        game.exclusive(build, |game| game.update(delta))
    }

    fn set_fixed_timestep(seconds: f32) {
        game.modules.outside_build("setting the fixed timestep")?;
        game.set_fixed_timestep(seconds)
    }

    fn exit(code: i32) {
        game.modules.outside_build("ending the game")?;
        game.exit_code.set(game.exit_code.get().or(Some(code)));
        Ok(())
    }

    fn exit_code(out: *mut i32) {
        give!(out, game.exit_code.get())
    }

    fn add_module(module: *const ModuleDesc) {
        // SAFETY: the caller hands over a module whose code is in its own image.
        let instance = unsafe { Instance::new(*module, build.origin().library.clone()) };
        game.exclusive(build, |game| game.add_module(build, instance))
    }

    fn remove_module(name: Str) {
        game.modules.outside_build("removing a module")?;
        game.exclusive(build, |game| game.remove_module(text!(name)))
    }

    fn set_module_enabled(name: Str, enabled: bool) {
        game.modules.outside_build("enabling or disabling a module")?;
        game.set_module_enabled(text!(name), enabled)
    }

    fn reset(name: Str) {
        game.modules.outside_build("resetting")?;
        let name = (!name.ptr.is_null()).then(|| text!(name).to_owned());
        game.exclusive(build, |game| game.request_reset(name))
    }

    fn modules(out: Sink) {
        send!(out, game.modules.infos())
    }

    fn snapshot(out: Sink) {
        game.modules.outside_build("taking a snapshot")?;
        // SAFETY: a sink is valid for the call.
        game.snapshot(&mut |bytes| unsafe { out.put(bytes) })
    }

    fn restore(snapshot: Bytes) {
        game.modules.outside_build("restoring a snapshot")?;
        // SAFETY: a pointer argument is valid for the call.
        let snapshot = unsafe { snapshot.get() };
        game.exclusive(build, |game| game.request_restore(snapshot))
    }

    fn save(path: Bytes) {
        game.modules.outside_build("saving")?;
        // SAFETY: a pointer argument is valid for the call.
        game.request_save(Place::File(path_of(unsafe { path.get() })))
    }

    fn load(path: Bytes) {
        game.modules.outside_build("loading a snapshot")?;
        // SAFETY: a pointer argument is valid for the call.
        let path = path_of(unsafe { path.get() });
        game.exclusive(build, |game| game.request_load(Place::File(path)))
    }

    fn is_seeking() {
        Ok(game.activity.progress().is_seeking())
    }
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
