//! Plays `playthrough.txt` from the title to the end, with the plugins linked.

mod support;

use rekindle::prelude::*;
use rekindle_audio_types::AudioSettings;
use rekindle_physics_types::PhysicsSettings;
use sprout::{Progress, Screen};
use support::{Game, bot};

const FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/playthrough.txt");

/// Each line of the file is a number of frames, and the keys that are down in those.
fn play_through(game: &mut Game, device: fn(&str) -> Key) {
    let mut screens = Vec::new();
    for line in std::fs::read_to_string(FILE).unwrap().lines() {
        let mut words = line.split_whitespace();
        let frames: u32 = words.next().unwrap().parse().unwrap();
        let keys: Vec<_> = words.map(device).collect();
        for _ in 0..frames {
            game.frame(&keys);
            screens.push(game.screen());
            assert!(!game.is_hero_down(), "the hero fell in {:?}", game.screen());
        }
    }
    // The cutscene needs no keys, and may take up to half a minute.
    for _ in 0..30 * 60 {
        if !game.shows("The end") {
            game.frame(&[]);
            screens.push(game.screen());
        }
    }
    screens.dedup();
    let levels = [1, 2, 3].map(Screen::Level);
    assert_eq!(screens, [&[Screen::Title][..], &levels, &[Screen::Ending]].concat());

    let tree = game.app.scene.find("tree").unwrap();
    assert_eq!(game.app.scene.get::<Transform>(tree).unwrap().scale, Vec3::ONE);
    let seeds = game.app.persistent::<Progress>().seeds.clone();
    assert!(seeds.len() == 3 && !seeds.contains(&0), "{seeds:?}");
    assert!(game.shows(&format!("You found {} seeds.", seeds.iter().sum::<u32>())));
}

#[test]
fn the_keys_lead_from_the_title_to_the_end() {
    play_through(&mut Game::new(), |name| if name == "Right" { Key::Right } else { Key::Space });
}

/// Gravity differs here by far more than two machines' rounding, so the recording has room to spare.
#[test]
fn so_does_a_gamepad_under_slightly_other_gravity() {
    let mut game = Game::new();
    game.app.resources.require_mut::<PhysicsSettings>().unwrap().gravity *= 1.0002;
    play_through(&mut game, |name| if name == "Right" { Key::PadRight } else { Key::PadSouth });
}

#[test]
fn a_pause_stops_the_hero_but_not_the_music_and_the_options_take_effect() {
    let mut game = Game::new();
    game.tap(&[Key::Space]);
    (0..20).for_each(|_| game.frame(&[Key::Right]));
    game.tap(&[Key::Escape]);
    let paused_at = game.hero().unwrap().0;
    game.audio.take();
    (0..20).for_each(|_| game.frame(&[]));
    assert!(game.shows("Paused") && game.hero().unwrap().0 == paused_at);
    assert!(game.audio.take().iter().any(|[left, _]| left.abs() > 0.02));

    // Into the options, the volume down, full screen, and J for jumping.
    game.tap(&[Key::Down, Key::Down, Key::Enter, Key::Left, Key::Down, Key::Enter]);
    game.tap(&[Key::Down, Key::Down, Key::Down, Key::Enter, Key::J, Key::Escape, Key::Escape]);
    assert!(game.app.persistent::<AudioSettings>().volume < 1.0);
    assert!(game.app.persistent::<GameWindow>().fullscreen);
    (0..10).for_each(|_| game.frame(&[Key::J]));
    assert!(game.hero().unwrap().0.y > paused_at.y + 20.0);
}

#[test]
fn a_hero_who_falls_comes_back_at_the_start() {
    let mut game = Game::new();
    game.tap(&[Key::Space]);
    let start = game.hero().unwrap().0;
    game.app.set_value("hero/Transform.translation.y", &Value::F32(-300.0)).unwrap();
    (0..5).for_each(|_| game.frame(&[]));
    assert!(game.is_hero_down());
    (0..60).for_each(|_| game.frame(&[]));
    assert!(game.hero().unwrap().0.distance(start) < 2.0);
}

#[test]
fn a_held_jump_goes_higher_than_a_tap() {
    let mut game = Game::new();
    game.tap(&[Key::Space]);
    let [tapped, held] = [2, 30].map(|frames| {
        let heights = (0..60).map(|frame| {
            game.frame(if frame < frames { &[Key::Space] } else { &[] });
            game.hero().unwrap().0.y
        });
        heights.fold(f32::MIN, f32::max)
    });
    assert!(held > tapped + 24.0, "{held} and {tapped}");
}

#[test]
fn a_beetle_is_stomped_from_above_and_hurts_from_the_side() {
    for (offset, is_stomped) in [(vec3(0.0, 16.0, 0.0), true), (vec3(13.0, 2.5, 0.0), false)] {
        let mut game = Game::new();
        game.tap(&[Key::Space]);
        let scene = &mut game.app.scene;
        let [hero, beetle] = ["hero", "beetle"].map(|name| scene.find(name).unwrap());
        let there = scene.get::<Transform>(beetle).unwrap().translation;
        scene.insert(hero, Transform::from_translation(there + offset));
        (0..20).for_each(|_| game.frame(&[]));
        assert_eq!([game.app.scene.contains(beetle), game.is_hero_down()], [!is_stomped; 2]);
    }
}

#[test]
#[ignore = "writes playthrough.txt anew"]
fn record() {
    std::fs::write(FILE, bot::record()).unwrap();
}
