//! The built-in modules.

mod world_transforms;

use rekindle_api::prelude::*;
use rekindle_api::{DeviceState, Error, InputState, ModuleGroup};
use world_transforms::WorldTransforms;

/// The built-in modules.
///
/// - `core` registers [`Transform`], [`WorldTransform`], [`Node`], [`Layer`] and [`Tags`], and has
///   the resource [`Random`]. It adds the systems `core.input` to `Input` and
///   `core.world_transforms` to `PostUpdate`.
/// - `render` registers [`MeshRenderer`], [`Camera`], [`Light`], [`Sprite`], [`Text`] and
///   [`OnScreen`].
#[derive(Clone, Copy, Debug, Default)]
pub struct DefaultModules;

impl ModuleGroup for DefaultModules {
    fn add_to(self, app: &mut App) -> Result<(), Error> {
        (Core, Render).add_to(app)
    }
}

struct Core;

impl Module for Core {
    fn name(&self) -> &'static str {
        "core"
    }

    fn build(&self, app: &mut App) {
        app.register_type::<Transform>().register_type::<WorldTransform>();
        app.register_type::<Node>().register_type::<Layer>().register_type::<Tags>();
        app.insert_resource(rekindle_api::InputState::default());
        app.register_type::<DeviceState>();
        app.register_type::<GameWindow>().register_type::<MouseCursor>();
        app.add_system(Schedule::Input, fold_input).named("core.input").priority(i32::MIN);
        app.init_resource::<Random>();
        let mut work = WorldTransforms::default();
        app.add_system(Schedule::PostUpdate, move |app| work.update(&mut app.scene))
            .named("core.world_transforms");
    }
}

struct Render;

impl Module for Render {
    fn name(&self) -> &'static str {
        "render"
    }

    fn build(&self, app: &mut App) {
        app.register_type::<MeshRenderer>().register_type::<Camera>().register_type::<Light>();
        app.register_type::<Sprite>().register_type::<Text>().register_type::<OnScreen>();
    }
}

/// The system `core.input`.
fn fold_input(app: &mut App) {
    app.time = time_for_input(app);
    let Some(state) = app.resources.get_mut::<InputState>() else { return };
    state.begin_frame(&app.time);
    let events = app.events.read::<InputEvent>();
    if events.is_empty() {
        return;
    }
    // A game that has had no such event has no trace of the resource, in its snapshots or in its recordings.
    if events.iter().any(DeviceState::is_needed_for) && !app.resources.contains::<DeviceState>() {
        app.resources.init::<DeviceState>();
    }
    match app.resources.get_many::<(&mut InputState, Option<&mut DeviceState>)>() {
        Some((state, Some(devices))) => {
            devices.begin_frame(&app.time);
            events.iter().for_each(|&event| devices.apply(state, event));
        }
        Some((state, None)) => events.iter().for_each(|&event| state.apply(event)),
        None => {}
    }
}

/// The clock by which input is kept for the next fixed step. While the time scale is 0 it names a
/// step that never comes, so that the key which ends a pause does not also make the hero jump.
fn time_for_input(app: &App) -> Time {
    let mut time = app.time;
    if rekindle_api::__host::is_time_stopped(app) {
        time.fixed_step = u64::MAX - 1;
    }
    time
}
