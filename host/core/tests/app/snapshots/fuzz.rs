//! Changes a snapshot at random under a right checksum, and uses whatever the host accepts.

use fastrand::Rng;
use rekindle::Snapshot;

use super::forgery::{Forgery, body, sealed};
use super::sample::{colony, later_colony, play, played};
use crate::support::*;

/// The host turns its own panics into errors, which then have a place in its source.
#[track_caller]
fn no_panic<T>(outcome: Result<T, Error>) -> Option<T> {
    outcome.inspect_err(|error| assert!(!error.message().contains("(at "), "{error}")).ok()
}

/// A snapshot whose annex has some of everything.
fn with_parked_state() -> Vec<u8> {
    versions! { "t::Item": struct Full { id: u8, count: u8 } struct Bare { id: u8 } }
    let mut app = played(10);
    app.add_module(module("camp", |app| {
        let tent = app.scene.spawn("tent", (1u16, 2i8));
        let peg = app.scene.spawn("peg", 3u16);
        app.scene.set_parent(peg, tent);
        app.insert_resource(vec![Full { id: 1, count: 2 }]).insert_resource(1i16);
    }));
    app.get_resource_mut::<Vec<Full>>().unwrap()[0].count = 9;
    *app.get_resource_mut().unwrap() = 5i16;
    let later = module("camp", |app| {
        app.scene.spawn("tent", 1u16);
        app.insert_resource(vec![Bare { id: 1 }]).insert_resource(2i16);
    });
    reload(&mut app, later);
    app.snapshot().unwrap()
}

/// Says whether a game accepted the file.
pub fn exercise(bytes: &[u8], later: bool) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let Ok(snapshot) = Snapshot::read(&file) else { return false };
    let _ = snapshot.to_value().map(|value| value.to_string());

    let builds = if later { [later_colony, colony] } else { [colony, later_colony] };
    let mut app = game_of(builds[0]());
    let before = app.snapshot().unwrap();
    let restored = app.restore(bytes);
    let accepted = no_panic(restored.clone()).is_some();
    if let Err(error) = restored {
        assert_unchanged(&app, &before, &error);
    } else {
        let goes_on = |app: &mut App| {
            app.scene.spawn_batch([(); 4]);
            play(app, 2);
            drop((app.types.list(), app.host().parked()));
            app.restore(&app.snapshot().unwrap()).unwrap();
        };
        goes_on(&mut app);
        no_panic(try_reload(&mut app, builds[1](), true));
        goes_on(&mut app);
        app.remove_module("colony");
        app.host().discard_parked(None).unwrap();
        app.restore(&app.snapshot().unwrap()).unwrap();
    }
    drop(app);
    assert_eq!(Token::alive(), 0);
    accepted
}

#[test]
fn changed_bytes_are_refused_or_make_a_working_game() {
    let (snapshot, mut accepted) = (with_parked_state(), 0);
    for_seeds(300, |rng| {
        let mut body = body(&snapshot).to_vec();
        for _ in 0..rng.u8(1..3) {
            let at = rng.usize(..body.len());
            match rng.u8(..8) {
                0 => _ = body.remove(at),
                1 => body.insert(at, rng.u8(..)),
                2 => body[at] = 0xff,
                3..6 => body[at] = rng.u8(..8),
                _ => body[at] ^= 1 << rng.u8(..8),
            }
        }
        accepted += u32::from(exercise(&sealed(&body), rng.bool()));
    });
    assert!(accepted > 20, "only {accepted} were accepted");
}

/// Changes one number, id or text somewhere in a value, or the items of one list.
fn mutate(value: &mut Value, rng: &mut Rng) {
    match value {
        Value::List(items) if !items.is_empty() => {
            let (at, other) = (rng.usize(..items.len()), rng.usize(..items.len()));
            match rng.u8(..16) {
                0 => drop(items.remove(at)),
                1 => items.insert(other, items[at].clone()),
                2 => items.swap(at, other),
                3 => items.clear(),
                _ => mutate(&mut items[at], rng),
            }
        }
        Value::Struct(fields) | Value::Variant(_, fields) if !fields.is_empty() => {
            mutate(&mut rng.choice(fields).unwrap().1, rng);
        }
        Value::Option(Some(inner)) if rng.u8(..4) > 0 => mutate(inner, rng),
        Value::Option(inner) => *inner = None,
        Value::Bool(flag) => *flag = !*flag,
        Value::Int(number) => {
            let near = [*number + 1, *number - 1, rng.i128(0..12), rng.i128(0..4)];
            let far = [u8::MAX.into(), u32::MAX.into(), u64::MAX.into()];
            *number = *rng.choice(&[&near[..], &far].concat()).unwrap();
        }
        Value::F32(number) => *number = rng.choice([0.0, 1e-45, -1.0, f32::MAX]).unwrap(),
        Value::F64(number) => *number = rng.choice([0.0, f64::NAN, 1e9, f64::MAX]).unwrap(),
        Value::Entity(id) => {
            let mut half = |end| rng.choice([0, 1, 1, 2, u32::MAX]).unwrap().max(rng.u32(..end));
            *id = Entity::from_bits(u64::from(half(1)) << 32 | u64::from(half(9)));
        }
        Value::String(text) => {
            let all =
                ["", "app", "colony", "queen", "lost", "age", "u8", "sample::Critter", "../é<"];
            *text = rng.choice(all).unwrap().into();
        }
        _ => {}
    }
}

#[test]
fn changed_structure_is_refused_or_makes_a_working_game() {
    let whole = Value::of(&Forgery::of(&with_parked_state()));
    let mut accepted = 0;
    for_seeds(200, |rng| {
        let mut value = whole.clone();
        for _ in 0..rng.u8(1..4) {
            let parts = ["", "head", "head", "head.schemas", "head.types", "head.modules", "annex"];
            mutate(value.get_mut(rng.choice(parts).unwrap()).unwrap(), rng);
        }
        if let Ok(forgery) = value.to::<Forgery>() {
            accepted += u32::from(exercise(&forgery.bytes(), rng.bool()));
        }
    });
    assert!(accepted > 20, "only {accepted} were accepted");
}
