//! Plays clips on a model of two nodes, and sprite sheets.

use std::f32::consts::FRAC_PI_2;

use rekindle::prelude::*;
use rekindle_animation::{AnimationEnded, Animations, Animator, MarkerReached, SpriteAnimation};
use rekindle_api::Interpolation::{self, Cubic, Linear, Step};
use rekindle_api::TrackProperty::{self, Rotation, Translation, Weights};
use rekindle_api::{AnimationData, MorphWeights, Track};

const MODEL: &str = r#"{ "asset": { "version": "2.0" }, "nodes": [
    { "name": "hip", "translation": [0, 1, 0], "children": [1] }, { "name": "head" }
] }"#;

/// The names of the markers that were reached, and `end` for each end.
#[derive(Reflect, Default)]
struct Heard(Vec<String>);

struct Game {
    app: App,
    hero: Entity,
    folder: tempfile::TempDir,
}

impl Game {
    fn new() -> Self {
        let (mut app, folder) = (App::new(), tempfile::tempdir().unwrap());
        std::fs::write(folder.path().join("hero.gltf"), MODEL).unwrap();
        app.host().set_asset_dir(folder.path());
        app.add_modules(DefaultModules).add_modules((rekindle_media::Media::default(), Animations));
        app.insert_resource(Heard::default());
        app.add_system(Schedule::Last, |app: &mut App| {
            let heard = &mut app.resources.get_mut::<Heard>().unwrap().0;
            heard.extend(app.events.read::<MarkerReached>().iter().map(|it| it.name.clone()));
            heard.extend(app.events.read::<AnimationEnded>().iter().map(|_| "end".into()));
        });
        let model = ModelInstance::new(app.assets.load("hero.gltf"));
        let hero = app.scene.spawn("hero", (model, Animator::default()));
        app.host().wait_for_assets();
        app.update(0.0);
        Self { app, hero, folder }
    }

    /// One track, with keys at 0 and 2 seconds.
    fn clip(
        &mut self,
        node: &str,
        property: TrackProperty,
        interpolation: Interpolation,
        values: &[f32],
    ) -> Handle<Animation> {
        let track = Track {
            node: node.into(),
            property,
            interpolation,
            times: vec![0.0, 2.0],
            values: values.into(),
        };
        self.app
            .assets
            .insert(&format!("{track:?}").replace(':', ""), &AnimationData { tracks: vec![track] })
    }

    /// Takes the hip along X.
    fn slide(&mut self, from: f32, to: f32) -> Handle<Animation> {
        self.clip("hip", Translation, Linear, &[from, 0.0, 0.0, to, 0.0, 0.0])
    }

    fn animator(&mut self) -> &mut Animator {
        self.app.scene.get_mut(self.hero).unwrap()
    }

    /// Plays in frames of an eighth of a second, and at least one.
    fn play(&mut self, seconds: f32) -> &mut Self {
        self.app.update(0.0);
        (0..(seconds * 8.0) as u32).for_each(|_| self.app.update(0.125));
        self
    }

    fn place(&self, node: &str) -> Transform {
        *self.app.scene.get(self.app.scene.find(node).unwrap()).unwrap()
    }

    fn hip(&self) -> Vec3 {
        self.place("hip").translation
    }

    fn heard(&mut self) -> String {
        std::mem::take(&mut self.app.resources.get_mut::<Heard>().unwrap().0).join(" ")
    }
}

#[test]
fn each_interpolation_gives_its_value() {
    // The cubic one leaves at a slope of 4 and arrives at one of -2.
    let cubic = [[9.0; 3], [0.0; 3], [4.0, 0.0, 0.0], [-2.0, 0.0, 0.0], [8.0, 0.0, 0.0], [9.0; 3]];
    let plain = [0.0, 0.0, 0.0, 8.0, 0.0, 0.0];
    let hermite = 8.0 * 0.15625 + 2.0 * 4.0 * 0.140625 + 2.0 * -2.0 * -0.046875;
    for (interpolation, values, x) in
        [(Step, &plain[..], 0.0), (Linear, &plain, 2.0), (Cubic, cubic.as_flattened(), hermite)]
    {
        let mut game = Game::new();
        let clip = game.clip("hip", Translation, interpolation, values);
        game.animator().play(clip).once();
        assert_eq!(game.play(0.5).hip(), Vec3::X * x, "{interpolation:?}");
        assert_eq!(game.play(3.0).hip(), Vec3::X * 8.0, "{interpolation:?}");
        assert_eq!(game.heard(), "end");
    }
}

#[test]
fn rotations_go_the_short_way_at_an_even_pace_and_blend_so() {
    let mut game = Game::new();
    let quarter = -Quat::from_rotation_z(FRAC_PI_2);
    let turn = game.clip(
        "hip",
        Rotation,
        Linear,
        [Quat::IDENTITY.to_array(), quarter.to_array()].as_flattened(),
    );
    game.animator().play(turn);
    assert!(
        game.play(0.5).place("hip").rotation.angle_between(Quat::from_rotation_z(FRAC_PI_2 / 4.0))
            < 1e-3
    );

    let turned = game.clip("hip", Rotation, Step, [quarter.to_array(); 2].as_flattened());
    *game.animator() = Animator::default();
    game.animator().blend(turned, 0.5);
    assert!(
        game.play(0.0).place("hip").rotation.angle_between(Quat::from_rotation_z(FRAC_PI_2 / 2.0))
            < 1e-3
    );
}

#[test]
fn a_fade_is_even_however_often_it_is_asked_for() {
    let mut game = Game::new();
    let (low, high) = (game.slide(0.0, 0.0), game.slide(8.0, 8.0));
    game.animator().play(low);
    game.play(0.0);
    for frame in 1..=8 {
        game.animator().fade_to(high, 1.0);
        assert!(game.play(0.125).hip().abs_diff_eq(Vec3::X * frame as f32, 1e-4));
    }
    assert_eq!(game.animator().clips.len(), 1);

    game.animator().blend(low, 3.0);
    assert_eq!(game.play(0.0).hip(), Vec3::X * 2.0);
}

#[test]
fn what_a_clip_no_longer_moves_goes_to_rest_and_is_then_the_games() {
    let mut game = Game::new();
    let (slide, nod) = (game.slide(4.0, 4.0), game.clip("head", Translation, Step, &[1.0; 6]));
    game.animator().play(slide);
    assert_eq!(game.play(0.0).hip(), Vec3::X * 4.0);
    game.animator().play(nod);
    assert_eq!(game.play(0.0).hip(), Vec3::Y);

    game.app.set_value("hip/Transform.translation.z", &Value::F32(5.0)).unwrap();
    assert_eq!(game.play(1.0).hip(), vec3(0.0, 1.0, 5.0));
    game.animator().stop(0.0);
    assert_eq!(game.play(0.0).place("head").translation, Vec3::ZERO);
}

#[test]
fn a_clip_that_is_loading_holds_the_fade_and_a_missing_one_does_not() {
    let mut game = Game::new();
    let slide = game.slide(4.0, 4.0);
    game.animator().play(slide);
    game.play(0.0);
    let (go, wait) = std::sync::mpsc::channel::<()>();
    let wait = std::sync::Mutex::new(wait);
    game.app
        .assets
        .add_loader(&["slow"], move |_| wait.lock().unwrap().recv().map(|()| Animation::default()));
    std::fs::write(game.folder.path().join("a.slow"), "").unwrap();
    let slow = game.app.assets.load("a.slow");
    game.animator().play(slow);
    assert_eq!(game.play(1.0).hip(), Vec3::X * 4.0);
    drop(go);
    game.app.host().wait_for_assets();
    assert_eq!(game.play(0.0).hip(), Vec3::Y);
}

#[test]
fn morph_weights_are_animated_and_go_back_to_those_of_the_file() {
    let mut game = Game::new();
    let head = game.app.scene.find("head").unwrap();
    game.app.scene.insert(head, MorphWeights { rest: [0.25; 64], ..MorphWeights::default() });
    let smile =
        game.clip("head", Weights, Linear, &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 4.0, 5.0]);
    game.animator().play(smile);
    let weights = game.play(1.0).app.scene.get::<MorphWeights>(head).unwrap().weights;
    assert_eq!(weights[..6], [0.5, 1.0, 1.5, 2.0, 2.5, 0.0]);
    game.animator().stop(0.25);
    assert_eq!(game.play(1.0).app.scene.get::<MorphWeights>(head).unwrap().weights[..5], [0.25; 5]);
}

#[test]
fn each_passing_of_a_marker_is_told_once_at_any_speed() {
    for (speed, heard) in [
        (1.0, "a b a b"),
        (0.7, "a b a"),
        (-1.0, "a b a b"),
        (3.0, "a b a b a b a b a b a b"),
        (0.0, ""),
    ] {
        let mut game = Game::new();
        let clip = game.slide(0.0, 8.0);
        *game.animator() = Animator {
            speed,
            ..Animator::new(clip).with_marker(clip, 0.0, "a").with_marker(clip, 1.0, "b")
        };
        assert_eq!(game.play(4.0).heard(), heard, "at {speed}");
    }
    let mut game = Game::new();
    let clip = game.slide(0.0, 8.0);
    *game.animator() = Animator::default().with_marker(clip, 2.0, "last");
    game.animator().play(clip).once();
    assert_eq!(game.play(5.0).heard(), "last end");
}

#[test]
fn it_goes_on_through_a_reload_and_repeats_after_a_restore() {
    let mut game = Game::new();
    let (walk, run) = (game.slide(0.0, 8.0), game.slide(3.0, -5.0));
    game.animator().play(walk);
    game.play(0.25).animator().fade_to(run, 2.0);
    let saved = game.play(0.5).app.snapshot().unwrap();
    let later = game.play(1.0).hip();

    game.app.restore(&saved).unwrap();
    assert_ne!(game.hip(), later);
    game.play(0.5).app.host().reload_module(Animations, false).unwrap();
    assert_eq!(game.play(0.5).hip(), later);
}

#[test]
fn numbers_that_are_not_finite_leave_the_pose_finite() {
    let mut game = Game::new();
    let clip = game.slide(0.0, 8.0);
    let playing = game.animator().blend(clip, f32::INFINITY);
    (playing.speed, playing.time) = (f32::NAN, f32::INFINITY);
    assert_eq!(game.play(1.0).hip(), Vec3::Y);
}

#[test]
fn a_sheet_runs_through_its_cells() {
    let mut game = Game::new();
    let sheet = SpriteAnimation::new(4, 2, 2.0)
        .with_cells(2..5)
        .with_marker(4, "step")
        .with_marker(5, "never");
    let sprite = game.app.scene.spawn("", (Sprite::default(), sheet));
    let cell_after = |game: &mut Game, seconds| {
        let region = game.play(seconds).app.scene.get::<Sprite>(sprite).unwrap().region;
        (0..8).find(|&cell| Region::cell(cell, 4, 2) == region).unwrap()
    };
    assert_eq!([0.25, 0.5, 0.5, 0.5].map(|seconds| cell_after(&mut game, seconds)), [2, 3, 4, 2]);
    assert_eq!(game.heard(), "step");

    for cell in [7, 6, 6] {
        game.app.scene.get_mut::<SpriteAnimation>(sprite).unwrap().play_once(6..8, -1.0);
        assert_eq!(cell_after(&mut game, 0.875), cell);
    }
    assert_eq!(game.heard(), "end");
}
