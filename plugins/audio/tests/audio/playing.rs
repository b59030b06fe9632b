//! One-shots, loops, volume, pitch and panning.

use std::f32::consts::PI;

use crate::support::*;

#[test]
fn a_one_shot_plays_each_of_its_samples_once() {
    let mut game = Game::new();
    let sound = game.load("ramp.wav", &ramp());
    assert!(is_silent(&game.listen(2)));
    game.app.events.send(PlaySound::new(sound));
    let heard = game.listen(80);
    let (during, after) = heard.split_at(RATE as usize);
    assert!(during == game.app.assets.get(sound).unwrap().frames);
    assert!(is_silent(after));
}

#[test]
fn sounds_add_up_by_their_volumes_and_the_games() {
    let mut game = Game::new();
    let music = game.music(&level(0.1));
    let sound = game.source(music).sound;
    game.app.events.send(PlaySound::new(sound).with_volume(0.5));
    assert_near(game.hear()[LEFT], 0.15);
    game.source(music).volume = 3.0;
    assert_near(game.hear()[LEFT], 0.35);
    game.app.get_resource_mut::<AudioSettings>().unwrap().volume = 0.5;
    assert_near(game.hear()[RIGHT], 0.175);
    game.app.get_resource_mut::<AudioSettings>().unwrap().volume = 0.0;
    assert_eq!(game.hear(), [0.0; 2]);
}

#[test]
fn pitch_multiplies_the_frequency_at_any_sample_rate() {
    for sample_rate in [22_050, 44_100, 96_000] {
        let mut game = Game::new();
        let sound = game.load("tone.wav", &tone(sample_rate));
        game.app.events.send(PlaySound::new(sound).with_pitch(2.0));
        assert_near(amplitude(&game.listen(32), LEFT, 2000.0), 0.5);
        game.listen(1);
        assert!(is_silent(&game.listen(1)));

        let source = game.app.scene.spawn("", AudioSource::new(sound));
        assert_near(amplitude(&game.listen(16), LEFT, 1000.0), 0.5);
        game.source(source).pitch = 0.5;
        game.listen(1);
        assert_near(amplitude(&game.listen(16), LEFT, 500.0), 0.5);
        assert_eq!(game.source(source).position, (16.0 + 17.0 / 2.0) / 64.0);
    }
}

#[test]
fn a_loop_has_no_seam_and_finishes_its_lap_when_it_is_let_go() {
    let mut game = Game::new();
    let music = game.music(&ramp());
    let mut heard = game.listen(160);
    game.source(music).looping = false;
    heard.extend(game.listen(40));
    let lap = &game.app.assets.get(game.app.assets.load::<Sound>("music.wav")).unwrap().frames;
    let (laps, after) = heard.split_at(3 * lap.len());
    assert!(laps.chunks(lap.len()).all(|heard| heard == lap));
    assert!(is_silent(after));

    game.source(music).looping = true;
    assert_near(game.hear()[LEFT], 9.0 / 64.0);
}

#[test]
fn a_source_pauses_seeks_changes_its_sound_and_goes_with_its_entity() {
    let mut game = Game::new();
    let music = game.music(&ramp());
    game.listen(16);
    game.source(music).paused = true;
    game.listen(1);
    assert!(is_silent(&game.listen(8)));
    game.source(music).paused = false;
    assert_near(game.hear()[LEFT], 17.0 / 64.0);

    game.source(music).position = 7.75;
    assert_near(game.hear()[LEFT], 49.0 / 64.0);
    game.source(music).sound = game.load("other.wav", &level(-0.5));
    assert_near(game.hear()[LEFT], -0.5);

    game.app.scene.despawn(music);
    game.listen(1);
    assert!(is_silent(&game.listen(1)));
}

#[test]
fn a_source_is_finished_by_the_games_clock() {
    let mut game = Game::new();
    let sound = game.load("level.wav", &level(0.5));
    let source = game.app.scene.spawn("", AudioSource::new(sound));
    let is_finished = |game: &mut Game| {
        let source = *game.source(source);
        source.is_finished(game.app.assets.get(sound).unwrap())
    };
    assert_near(game.listen(63).last().unwrap()[LEFT], 0.5);
    assert!(!is_finished(&mut game));
    game.listen(2);
    assert!(is_finished(&mut game));
    assert!(is_silent(&game.listen(8)));
}

#[test]
fn a_placed_sound_is_panned_and_fades_as_the_listener_hears_it() {
    let mut game = Game::new();
    let hum = game.music(&level(0.5));
    game.source(hum).spatial = true;
    let side = 0.5;
    let expect = |game: &mut Game, place: Vec3, expected: [f32; 2]| {
        game.app.scene.insert(hum, Transform::from_translation(place));
        let heard = game.hear();
        assert!(Vec2::from(heard).abs_diff_eq(expected.into(), 0.002), "{place}: {heard:?}");
    };
    expect(&mut game, Vec3::ZERO, [0.5, 0.5]);
    expect(&mut game, Vec3::X * 5.0, [0.0, side]);
    expect(&mut game, Vec3::X * -20.0, [side / 2.0, 0.0]);
    expect(&mut game, Vec3::Z * -50.0, [0.1, 0.1]);
    expect(&mut game, Vec3::NAN, [0.0, 0.0]);

    game.app.scene.spawn("camera", (Camera::default(), Transform::from_xyz(10.0, 0.0, 0.0)));
    expect(&mut game, Vec3::X * 5.0, [side, 0.0]);
    let turned = Transform::from_xyz(10.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(PI));
    game.app.scene.spawn("ears", (AudioListener, turned));
    expect(&mut game, Vec3::X * 5.0, [0.0, side]);

    let sound = game.source(hum).sound;
    game.app.events.send(PlaySound::new(sound).at(Vec3::X * 30.0));
    expect(&mut game, Vec3::X * 5.0, [side / 2.0, side]);
}

#[test]
fn a_loud_sound_keeps_its_wave_on_its_way_from_ear_to_ear() {
    let mut game = Game::new();
    let hum = game.music(&tone(RATE));
    (game.source(hum).spatial, game.source(hum).volume) = (true, 1.9);
    for (x, near) in [(5.0, RIGHT), (0.5, RIGHT), (-0.2, LEFT), (-5.0, LEFT)] {
        game.app.scene.insert(hum, Transform::from_xyz(x, 0.0, 0.0));
        let heard = game.listen(16);
        assert!(heard.as_flattened().iter().all(|sample| sample.abs() < 0.951), "{x}");
        assert_near(amplitude(&game.listen(16), near, 1000.0), 0.95);
    }
}

#[test]
fn a_placed_stereo_sound_keeps_both_its_channels_and_glides() {
    let mut file = std::io::Cursor::new(Vec::new());
    let sample_format = hound::SampleFormat::Float;
    let spec =
        hound::WavSpec { channels: 2, sample_rate: RATE, bits_per_sample: 32, sample_format };
    let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
    (0..RATE).flat_map(|_| [0.8f32, 0.0]).for_each(|it| writer.write_sample(it).unwrap());
    writer.finalize().unwrap();

    let mut game = Game::new();
    let left_only = game.music(file.get_ref());
    game.source(left_only).spatial = true;
    assert_eq!(game.hear(), [0.8, 0.0]);
    game.app.scene.insert(left_only, Transform::from_xyz(5.0, 0.0, 0.0));
    let heard = game.listen(1);
    assert_eq!(heard.last(), Some(&[0.0, 0.4]));
    assert!(heard[0][LEFT] > 0.79, "{:?}", heard[0]);
}

#[test]
fn a_bad_value_is_reported_once_and_spoils_no_other_sound() {
    let mut game = Game::new();
    let music = game.music(&level(0.25));
    let good = *game.source(music);
    for (field, bad) in [
        ("volume", AudioSource { volume: f32::NAN, ..good }),
        ("pitch", AudioSource { pitch: f32::INFINITY, ..good }),
        ("position", AudioSource { position: -1.0, ..good }),
    ] {
        let entity = game.app.scene.spawn("radio", bad);
        assert_near(game.listen(3).last().unwrap()[LEFT], 0.25);
        let [report] = &logged()[..] else { panic!("`{field}` was not reported once") };
        assert!(report.contains(&format!("`radio` ({entity})")) && report.contains(field));
        *game.source(entity) = good;
        assert_near(game.hear()[LEFT], 0.5);
        game.app.scene.despawn(entity);
    }
    game.app.events.send(PlaySound::new(good.sound).with_pitch(-1.0));
    game.app.events.send(PlaySound::default());
    game.app.get_resource_mut::<AudioSettings>().unwrap().volume = f32::NAN;
    assert_near(game.listen(3).last().unwrap()[LEFT], 0.25);
    assert_eq!(logged().len(), 2);
}

#[test]
fn a_flood_of_one_shots_leaves_room_for_music() {
    let mut game = Game::new();
    let hush = game.load("hush.wav", &level(0.0));
    for _ in 0..2 {
        (0..1000).for_each(|_| game.app.events.send(PlaySound::new(hush)));
        game.listen(1);
    }
    game.music(&level(0.25));
    assert_near(game.hear()[LEFT], 0.25);
    assert!(matches!(&logged()[..], [warning] if warning.contains("left out")));
}

#[test]
fn sound_keeps_its_pace_at_any_time_scale() {
    for scale in [0.0, 0.5, 2.0] {
        let mut game = Game::new();
        game.app.set_time_scale(scale);
        game.listen(1);
        let music = game.music(&ramp());
        let heard = game.listen(64);
        let sound = game.source(music).sound;
        assert!(heard == game.app.assets.get(sound).unwrap().frames, "at {scale}");
        assert_eq!(game.source(music).position, 1.0, "at {scale}");
    }
}
