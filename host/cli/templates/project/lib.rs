//! Run `rekindle dev`, edit this file and save. The game goes on with the new code.

use rekindle_api::prelude::*;

/// A component. State derives `Reflect`, which lets it outlive the code, and lets you add, remove
/// and retype fields while the game runs.
#[derive(Reflect, Default)]
struct Spin {
    /// In turns a second. The range gives it a slider in the inspector.
    #[reflect(range = -5.0..=5.0)]
    speed: f32,
}

/// A resource: state of which there is one.
#[derive(Reflect, Default)]
struct Stats {
    turns: f32,
}

pub struct Game;

impl Module for Game {
    fn name(&self) -> &'static str {
        "{{package}}"
    }

    /// Runs at every reload, and says what the module wants. The host merges that with the game.
    fn build(&self, app: &mut App) {
        app.insert_resource(Stats::default());

        // Change the speed or the colour and save: the top stays where you have steered it, and its
        // turns keep counting.
        let top = app.scene.spawn("top", (Transform::IDENTITY, Spin { speed: 0.5 }));
        app.scene.insert(top, MeshRenderer::new(Mesh::CUBE, Color::hex(0xff8a30)));
        set_stage(app);

        // An edit to a prefab reaches all its instances, even those that play has spawned.
        app.add_prefab("marble", MeshRenderer::new(Mesh::SPHERE, Color::hex(0x40c0ff)));

        app.add_systems(Schedule::Update, (drop_marble, steer, turn, report));
    }
}

fn set_stage(app: &mut App) {
    app.spawn_scene("stage.scene.toml");

    let eye = Transform::from_xyz(0.0, 5.0, 8.0).looking_at(Vec3::ZERO, Vec3::Y);
    app.scene.spawn("camera", (eye, Camera::default()));

    let help = Text::new("The arrow keys steer, and Space drops a marble", 24.0);
    app.scene.spawn("help", (Transform::from_xyz(0.0, 48.0, 0.0), OnScreen::at(Anchor::TOP), help));
}

fn steer(app: &mut App) {
    for transform in app.scene.query::<&mut Transform>().with::<Spin>() {
        let (x, z) = (app.input.axis(Key::Left, Key::Right), app.input.axis(Key::Up, Key::Down));
        let place = transform.translation + vec3(x, 0.0, z) * 4.0 * app.time.delta;
        transform.translation = place.clamp_length_max(3.7);
    }
}

fn drop_marble(app: &mut App) {
    if app.input.pressed(Key::Space) {
        for top in app.scene.query::<&Transform>().with::<Spin>() {
            let place = Transform::from_translation(top.translation.with_y(-0.3));
            app.commands.spawn_prefab("marble", place.with_scale(Vec3::splat(0.4)));
        }
    }
}

/// A system may use `?`. An error pauses the module until your next save, as a panic does.
fn turn(app: &mut App) -> Result {
    let stats = app.resources.require_mut::<Stats>()?;
    for (transform, spin) in app.scene.query::<(&mut Transform, &Spin)>() {
        let turns = spin.speed * app.time.delta;
        transform.rotation *= Quat::from_rotation_y(turns * std::f32::consts::TAU);
        stats.turns += turns;
    }
    Ok(())
}

fn report(app: &mut App) -> Result {
    if app.time.frame.is_multiple_of(60) {
        info!("{:.1} turns", app.resources.require::<Stats>()?.turns);
    }
    Ok(())
}

export_module!(Game);

#[cfg(test)]
mod tests {
    use rekindle::prelude::*;

    use super::{Game, Spin, Stats};

    #[test]
    fn a_second_adds_the_speed_to_the_turns() {
        let mut app = App::new();
        app.add_modules(DefaultModules).add_module(Game);

        app.update(1.0);

        let top = app.scene.find("top").unwrap();
        let speed = app.scene.get::<Spin>(top).unwrap().speed;
        assert_eq!(app.resources.get::<Stats>().unwrap().turns, speed);
    }

    #[test]
    fn the_right_arrow_steers_right() {
        let mut app = App::new();
        app.add_modules(DefaultModules).add_module(Game);

        app.events.send(InputEvent::Press(Key::Right));
        app.update(0.1);

        let top = app.scene.find("top").unwrap();
        assert!(app.scene.get::<Transform>(top).unwrap().translation.x > 0.0);
    }
}
