//! Changes a recording at random, and plays whatever the reader accepts.
//!
//! `REKINDLE_FUZZ_ROUNDS` makes it a long run.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use rekindle::__host::pack;
use rekindle::prelude::*;

use super::record::{MAGIC, VERSION, checksum, record_head};
use super::{Frame, Hashes, Reader, Record, Recorder, first_difference};

#[derive(Reflect)]
struct Level(Vec<u8>);

fn game(dir: &Path) -> App {
    let mut app = App::new();
    app.host().set_asset_watching(false);
    app.host().set_asset_dir(dir);
    app.assets.add_loader(&["txt"], |bytes| Ok::<_, String>(Level(bytes.into())));
    app.insert_resource(Random::default()).add_system(Schedule::Update, |app| {
        let level = app.assets.load::<Level>("level.txt");
        let size = app.assets.get(level).map_or(0, |level| level.0.len());
        app.scene.spawn("one", Layer((size + app.events.read::<InputEvent>().len()) as u32));
    });
    app
}

/// The content and the snapshot of each record, which are of every kind.
fn sample(dir: &Path) -> Vec<[Vec<u8>; 2]> {
    fs::write(dir.join("level.txt"), "level").unwrap();
    let (mut app, path) = (game(dir), dir.join("sample"));
    let mut recorder = Recorder::new(&path).unwrap();
    recorder.start(&mut app).unwrap();
    for round in 0..4 {
        recorder.edit(r#"{"command":"set","address":"Random.seed","value":[1,{"a":2.5}]}"#);
        if round == 2 {
            recorder.note_reload("game");
        }
        recorder.prepare(&mut app);
        app.host().wait_for_assets();
        let input =
            vec![InputEvent::Press(Key::W), InputEvent::Text('é'), InputEvent::Cursor(None)];
        recorder.begin_frame(&Frame { delta: 0.01, input, assets: app.host().note_assets() });
        app.update(0.01);
        recorder.end_frame(&mut app);
    }
    recorder.finish(&mut app).unwrap();
    let mut reader = Reader::open(&path).unwrap();
    std::iter::from_fn(|| reader.next().unwrap()).map(|it| [pack(&it.0), it.1]).collect()
}

fn mutate(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=bytes.len());
    let end = (at + rng.usize(..9)).min(bytes.len());
    match rng.u8(..6) {
        0 => drop(bytes.drain(at..end)),
        1 => drop(bytes.splice(at..at, (0..rng.u8(..9)).map(|_| rng.u8(..)).collect::<Vec<_>>())),
        2 => bytes[at..end].fill([0, 0x7f, 0x80, 0xff][rng.usize(..4)]),
        3 => bytes.truncate(at),
        _ => bytes[at..end].iter_mut().take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
    }
}

/// Mostly under right checksums, so that the reader looks further.
fn forge(mut records: Vec<[Vec<u8>; 2]>, rng: &mut Rng) -> Vec<u8> {
    for _ in 0..rng.u8(..3) {
        let [at, other] = [(); 2].map(|()| rng.usize(..records.len()));
        match rng.u8(..12) {
            0 => records.swap(at, other),
            1 => records.insert(at, records[other].clone()),
            2 => drop(records.remove(at)),
            3 => mutate(&mut records[at][1], rng),
            _ => mutate(&mut records[at][0], rng),
        }
    }
    let (mut file, mut sum) = ([&MAGIC[..], &VERSION.to_le_bytes()].concat(), 0);
    for [record, snapshot] in &records {
        sum = checksum(sum, [&record[..], snapshot]);
        let head = record_head(record.len() as u32, snapshot.len() as u32);
        file.extend([&head[..], record, snapshot, &sum.to_le_bytes()].concat());
    }
    if rng.u8(..3) == 0 {
        mutate(&mut file, rng);
    }
    file
}

/// Does as `replay --verify` would. What has passed the survey must read without an error.
fn play(reader: &mut Reader, app: &mut App) -> u64 {
    let (mut hashes, mut frames) = (Hashes::default(), 0);
    while let Some((record, snapshot)) = reader.next().unwrap() {
        match record {
            Record::Jump(backdrop) => {
                backdrop.impose(app);
                app.restore(&snapshot).unwrap();
                hashes = Hashes::default();
            }
            Record::Check(_) => {
                let types = hashes.differences(app).unwrap();
                first_difference(snapshot, app.snapshot().unwrap(), &types).unwrap();
            }
            Record::Frame(Frame { delta, input, assets }) => {
                app.host().impose_assets(&assets, false);
                input.into_iter().for_each(|event| app.events.send(event));
                app.update(delta);
            }
            Record::Done(changes) => {
                hashes.apply(changes).unwrap();
                frames += 1;
            }
            Record::Edit(_) | Record::Reload(_) | Record::End => {}
        }
    }
    frames
}

#[test]
fn a_changed_recording_is_refused_or_plays() {
    let rounds = std::env::var("REKINDLE_FUZZ_ROUNDS").map_or(200, |it| it.parse().unwrap());
    let dir = tempfile::tempdir().unwrap();
    let (records, path) = (sample(dir.path()), dir.path().join("forged"));
    let mut played = 0;
    for seed in 0..rounds {
        // Writing over a file would have some systems wait for the disk.
        let _ = fs::remove_file(&path);
        fs::write(&path, forge(records.clone(), &mut Rng::with_seed(seed))).unwrap();
        let opened = Reader::open(&path).and_then(|mut reader| Ok((reader.survey()?, reader)));
        if let Ok((summary, mut reader)) = opened {
            assert_eq!(play(&mut reader, &mut game(dir.path())), summary.frames, "seed {seed}");
            played += 1;
        }
    }
    println!("{played} of {rounds} were played");
    assert!((rounds / 10..rounds * 9 / 10).contains(&played), "{played} were played");
}
