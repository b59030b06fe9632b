//! Files, and what happens when they change.

use std::io::Cursor;
use std::time::{Duration, Instant};

use crate::files::{flac, mp3_frames};
use crate::support::*;

/// Half a second with 440 Hz on the left and 660 Hz on the right, made by:
///
/// ```sh
/// sox -n -r 22050 -c 2 -b 16 two-tones.wav synth 0.5 sine 440 sine 660 vol 0.5
/// oggenc -q 3 -s 1 two-tones.wav
/// ```
pub const OGG: &[u8] = include_bytes!("two-tones.ogg");

/// Runs frames of no length until the host has dealt with a changed file.
fn wait_until(game: &mut Game, holds: impl Fn(&App) -> bool) {
    let start = Instant::now();
    while !holds(&game.app) {
        assert!(start.elapsed() < Duration::from_secs(60), "the file was not loaded again");
        std::thread::sleep(Duration::from_millis(1));
        game.app.update(0.0);
    }
}

fn failure(app: &App, sound: Handle<Sound>) -> Option<String> {
    if let LoadState::Failed(reason) = app.assets.state(sound) { Some(reason) } else { None }
}

#[test]
fn an_ogg_file_plays_in_stereo() {
    let mut game = Game::new();
    let sound = game.load("two-tones.ogg", OGG);
    assert_eq!(game.app.assets.get(sound).unwrap().duration(), 0.5);
    game.app.events.send(PlaySound::new(sound));
    let heard = game.listen(32);
    for (channel, own, other) in [(LEFT, 440.0, 660.0), (RIGHT, 660.0, 440.0)] {
        assert!((amplitude(&heard, channel, own) - 0.5).abs() < 0.03);
        assert!(amplitude(&heard, channel, other) < 0.02);
    }
}

#[test]
fn wav_files_of_each_depth_load() {
    let mut game = Game::new();
    for bits_per_sample in [8, 16, 24, 32] {
        let sample_format = hound::SampleFormat::Int;
        let spec =
            hound::WavSpec { channels: 2, sample_rate: 8000, bits_per_sample, sample_format };
        let mut file = Cursor::new(Vec::new());
        let mut writer = hound::WavWriter::new(&mut file, spec).unwrap();
        for quarters in [2, -1] {
            writer.write_sample(quarters << (bits_per_sample - 3)).unwrap();
        }
        writer.finalize().unwrap();
        let sound = game.load(&format!("{bits_per_sample}.wav"), file.get_ref());
        let expected = Sound { sample_rate: 8000, frames: vec![[0.5, -0.25]] };
        assert_eq!(game.app.assets.get(sound), Some(&expected));
    }
}

#[test]
fn a_saved_file_takes_over_at_the_same_place_and_a_broken_one_does_not() {
    let mut game = Game::new();
    let music = game.music(&level(0.9));
    let sound = game.source(music).sound;
    assert_near(game.listen(16).last().unwrap()[LEFT], 0.9);

    game.write("music.wav", &ramp());
    wait_until(&mut game, |app| app.assets.get(sound).unwrap().sample_rate == RATE);
    assert_near(game.hear()[LEFT], 17.0 / 64.0);

    game.write("music.wav", &level(0.9)[..1000]);
    wait_until(&mut game, |app| failure(app, sound).is_some());
    assert_near(game.hear()[LEFT], 18.0 / 64.0);
}

#[test]
fn long_sounds_are_each_their_own_however_many_wait_to_be_played() {
    let mut game = Game::new();
    let levels = [0.1, 0.2, 0.3, 0.4, 0.5];
    let sounds = levels.map(|it| game.load(&format!("{it}.wav"), &wav(RATE, vec![it; 530_000])));
    let source = game.app.scene.spawn("", AudioSource::default());
    for (sound, level) in sounds.into_iter().zip(levels) {
        *game.source(source) = AudioSource { position: 11.0, ..AudioSource::new(sound) };
        assert_near(game.hear()[LEFT], level);
    }
}

#[test]
fn a_sound_that_is_asked_for_before_it_has_loaded_loses_nothing() {
    let mut game = Game::new();
    let (closed, gate) = std::sync::mpsc::channel::<()>();
    let gate = std::sync::Mutex::new(gate);
    game.app.assets.add_loader(&["slow"], move |_| {
        let frames = (0..RATE).map(|at| [at as f32 / RATE as f32; 2]).collect();
        let _ = gate.lock().unwrap().recv();
        Ok::<_, String>(Sound { sample_rate: RATE, frames })
    });
    game.write("ramp.slow", b"");
    let sound = game.app.assets.load("ramp.slow");
    let source = game.app.scene.spawn("", AudioSource::new(sound));
    game.app.events.send(PlaySound::new(sound));
    assert!(is_silent(&game.listen(8)));

    drop(closed);
    game.app.host().wait_for_assets();
    assert_near(game.hear()[LEFT], 2.0 / 64.0);
    assert_eq!(game.source(source).position, 9.0 / 64.0);
}

#[test]
fn a_file_that_is_no_sound_says_why() {
    let mut game = Game::new();
    for (name, content, reason) in [
        ("text.wav", b"hello".to_vec(), "not a WAV, Ogg Vorbis, MP3 or FLAC file"),
        ("empty.ogg", Vec::new(), "it is empty"),
        ("short.wav", wav(RATE, []), "no samples"),
        ("fast.wav", wav(10_000_000, [0.0]), "sample rate is 10000000"),
    ] {
        let sound = game.load(name, &content);
        let failure = failure(&game.app, sound).unwrap();
        assert!(failure.contains(reason), "{failure}");
        game.app.scene.spawn("", AudioSource::looping(sound));
        game.app.events.send(PlaySound::new(sound));
    }
    assert!(is_silent(&game.listen(2)));
}

#[test]
fn no_damaged_file_puts_a_bad_sample_in_the_mix_or_stops_the_module() {
    let (mut game, mut random) = (Game::new(), fastrand::Rng::with_seed(1));
    game.app.assets.add_loader(&["void"], |_| Ok::<_, String>(Sound::default()));
    let mut files = vec![("void", Vec::new()), ("wav", wav(RATE, [f32::NAN, f32::INFINITY, 1e38]))];
    let whole = [
        ("ogg", OGG.to_vec()),
        ("wav", wav(8000, [0.1; 16])),
        ("flac", flac(&[0.1; 2], 0)),
        ("mp3", mp3_frames(3)),
    ];
    for (ending, mut file) in whole.into_iter().cycle().take(120) {
        let at = random.usize(..file.len());
        if random.u8(..4) == 0 {
            file.truncate(at)
        } else {
            file[at] = random.u8(..)
        }
        files.push((ending, file));
    }
    for (at, (ending, content)) in files.into_iter().enumerate() {
        let sound = game.load(&format!("{at}.{ending}"), &content);
        let source = game.app.scene.spawn("", AudioSource::looping(sound));
        assert!(game.listen(1).as_flattened().iter().all(|sample| sample.abs() <= 1.0), "{at}");
        game.app.scene.despawn(source);
    }
}
