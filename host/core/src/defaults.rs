//! The built-in modules.

use rekindle_api::prelude::*;
use rekindle_api::{Error, InputState, ModuleGroup};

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
        app.add_system(Schedule::Input, fold_input).named("core.input").priority(i32::MIN);
        app.init_resource::<Random>();
        let mut pending = Vec::new();
        app.add_system(Schedule::PostUpdate, move |app| update_world_transforms(app, &mut pending))
            .named("core.world_transforms");
    }
}

/// Works down from each entity whose parent has no `WorldTransform`, so that each is visited once.
fn update_world_transforms(app: &mut App, pending: &mut Vec<(Entity, Mat4)>) {
    let scene = &mut app.scene;
    for (entity, ()) in scene.query_ref::<(Entity, With<WorldTransform>)>() {
        match scene.parent(entity) {
            None => pending.push((entity, Mat4::IDENTITY)),
            Some(parent) if scene.has::<WorldTransform>(parent) => {}
            Some(parent) => pending.push((entity, scene.world_matrix(parent))),
        }
    }
    while let Some((entity, above)) = pending.pop() {
        let matrix = scene.get::<Transform>(entity).map_or(above, |own| above * own.matrix());
        if let Some(world) = scene.get_mut::<WorldTransform>(entity) {
            world.matrix = matrix;
            pending.extend(scene.children(entity).iter().map(|&child| (child, matrix)));
        }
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
    for &event in app.events.read::<InputEvent>() {
        state.apply(event);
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
