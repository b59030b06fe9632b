//! Types, resources, events, assets and layers.

use rekindle_abi::{Bytes, LoaderDesc, Registration, Sink, Slice, Str, TypeDesc, TypeIndex};
use rekindle_api::__host::{pack_value, unpack};
use rekindle_api::Value;

use super::{give, send, table, text};
use crate::code::TypeCode;
use crate::code::logging::shielded;
use crate::store::{Column, Loader, Repr};

table! {
    TYPES: Types, |game, build|

    fn register(desc: *const TypeDesc, why: Registration, out: *mut TypeIndex) {
        // SAFETY: the caller hands the description over.
        let (code, schema) = unsafe { TypeCode::new(*desc, None, build.origin()) }?;
        give!(out, Some(game.register_type(build, Repr::of(code, schema)?, why)?))
    }

    fn knows(name: Str) {
        Ok(game.state()?.types.find(text!(name)).is_some())
    }

    fn list(out: Sink) {
        send!(out, game.state()?.type_infos())
    }

    fn get(address: Str, out: Sink) {
        let value = pack_value(&game.state()?.get_value(text!(address))?)?;
        // SAFETY: a sink is valid for the call.
        unsafe { out.put(&value) };
        Ok(())
    }

    fn set(address: Str, value: Bytes) {
        // SAFETY: a pointer argument is valid for the call.
        let value = unpack(unsafe { value.get() })?;
        game.state_mut()?.set_value(build.id, text!(address), &value)?;
        game.assets().load_wanted();
        Ok(())
    }

    fn has(address: Str) {
        game.state()?.has_value(text!(address))
    }

    fn remove(address: Str) {
        game.state_mut()?.remove_value(text!(address))
    }

    fn holders(names: Bytes, out: Sink) {
        // SAFETY: a pointer argument is valid for the call.
        let names: Vec<String> = unpack(unsafe { names.get() })?;
        send!(out, game.state()?.holders(&names)?)
    }
}

table! {
    RESOURCES: Resources, |game, build|

    fn insert(ty: TypeIndex, value: *mut u8, replace: bool) {
        let mut state = game.state_mut()?;
        // SAFETY: the caller offers a value of a type that it has registered.
        Ok(state.insert_resource(build.id, ty, replace, |repr| unsafe { Column::of(repr, value) }))
    }

    fn remove(ty: TypeIndex, out: *mut u8) {
        let taken = game.state_mut()?.remove_resource(ty)?;
        if let Some(value) = &taken {
            game.note_taken_resource(ty, value);
        }
        // SAFETY: the caller passes room for a value of a type that it has registered.
        Ok(taken.map(|mut column| unsafe { column.move_out(0, out) }).is_some())
    }

    fn borrow(ty: TypeIndex, write: bool, out: *mut *mut u8) {
        if !game.modules.building.get() {
            return Ok(false);
        }
        give!(out, game.state_mut()?.borrow_resource(ty, write)?)
    }
}

table! {
    EVENTS: Events, |game, build|

    fn send(ty: TypeIndex, value: *mut u8) {
        game.modules.outside_build("sending an event")?;
        let mut state = game.state_mut()?;
        state.types.hold(build.id, &[ty]);
        game.modules.schedule.notice_events();
        // SAFETY: the caller offers a value of a type that it has registered.
        unsafe { state.world.send(ty, value) }?;
        if !state.types.relays.is_empty() {
            // The value is taken, and the sender would drop it again after a failure.
            shielded(|| state.relay(ty));
        }
        Ok(())
    }

    fn read(ty: TypeIndex, out: *mut Slice<u8>) {
        give!(out, Some(game.state()?.world.read_events(ty)))
    }

    fn send_value(name: Str, event: Bytes) {
        game.modules.outside_build("sending an event")?;
        // SAFETY: a pointer argument is valid for the call.
        let event = unpack(unsafe { event.get() })?;
        game.modules.schedule.notice_events();
        game.state_mut()?.send_value(text!(name), &event)?;
        game.assets().load_wanted();
        Ok(())
    }

    fn read_values(name: Str, out: Sink) {
        game.modules.outside_build("reading events by name")?;
        let events = pack_value(&Value::List(game.state()?.read_values(text!(name))?))?;
        // SAFETY: a sink is valid for the call.
        unsafe { out.put(&events) };
        Ok(())
    }
}

table! {
    ASSETS: Assets, |game, build|

    fn add_loader(loader: *const LoaderDesc) {
        // SAFETY: the caller hands over a loader of a type that it has registered.
        let loader = unsafe {
            let repr = game.state_mut()?.repr_for(build.id, (*loader).asset);
            Loader::new(&*loader, repr, build.origin())
        };
        game.assets().add_loader(build, loader)
    }

    fn load(ty: TypeIndex, path: Str, out: *mut u64) {
        give!(out, Some(game.assets().load(build, ty, text!(path))?))
    }

    fn get(ty: TypeIndex, id: u64, out: *mut *const u8) {
        give!(out, game.assets().value(ty, id)?)
    }

    fn info(ty: TypeIndex, id: u64, out: Sink) {
        match game.assets().info(ty, id)? {
            Some(info) => send!(out, info),
            None => Ok(false),
        }
    }
}

table! {
    LAYERS: Layers, |game, build|

    fn register(name: Str, out: *mut u32) {
        give!(out, Some(game.state_mut()?.register_layer(build.id, text!(name))?))
    }

    fn find(name: Str, out: *mut u32) {
        give!(out, game.state()?.layers.find(text!(name)))
    }

    fn list(out: Sink) {
        send!(out, game.state()?.layers.list())
    }
}
