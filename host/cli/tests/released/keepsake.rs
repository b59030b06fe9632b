//! The plugin that `scripts/freeze` puts in a release's project. It calls into each of the host's
//! tables, and has state of each kind. Its sums are exact on any processor.

use std::collections::BTreeMap;

use rekindle_api::ErrorKind;
use rekindle_api::prelude::*;

const WAVE: Action = Action::new("wave", &[Key::W, Key::PadNorth]);

#[derive(Reflect, Default)]
enum Mood {
    #[default]
    Calm,
    Cross(Entity, String),
}

#[derive(Reflect, Default)]
struct Ledger {
    /// All that has happened, folded into one number.
    digest: u64,
    bonus: u32,
    presses: u32,
    mood: Mood,
    notes: BTreeMap<String, Option<Vec2>>,
    sign: Handle<String>,
    bell: Timer,
    tide: f32,
}

/// It lasts from one run to the next.
#[derive(Reflect, Default)]
struct Diary {
    waves: u32,
}

#[derive(Reflect, Clone, PartialEq)]
enum Season {
    Spring,
    Year(u32),
}

#[derive(Reflect, PartialEq)]
enum Story {
    Tide,
}

#[derive(Reflect)]
struct Mote {
    steps_left: u8,
}

#[derive(Reflect)]
struct Faded(Entity);

#[derive(Reflect)]
struct Double(u64);

impl Service for Double {
    type Reply = u64;
}

pub struct Keepsake;

impl Module for Keepsake {
    fn name(&self) -> &'static str {
        "keepsake"
    }

    fn was(&self) -> &'static [&'static str] {
        &["memento"]
    }

    fn build(&self, app: &mut App) {
        app.assets.add_loader_with_files(&["txt"], |bytes, files| -> Result<String> {
            Ok(String::from_utf8([bytes, &files.read("postscript")?].concat())?)
        });
        let (sign, bell) = (app.assets.load("sign.txt"), Timer::repeating(1.0));
        app.insert_resource(Ledger { sign, bell, ..Ledger::default() });
        app.add_actions(&[WAVE]).persistent::<Diary>();
        app.add_prefab("mote", Mote { steps_left: 1 }).with_child("glow", Transform::IDENTITY);
        app.spawn_scene("yard.scene.toml");
        app.add_state(Season::Spring);
        app.on_enter(Season::Year, paint);
        app.add_sequence(Story::Tide)
            .wait("ebb", 0.25)
            .animate("flood", 0.5, Ease::Linear, |app, share| {
                app.resources.require_mut::<Ledger>().map(|ledger| ledger.tide = share)
            })
            .repeating();
        app.add_service(|_, Double(number): &Double| number.wrapping_mul(2));
        let looks = (MeshRenderer::new(Mesh::CUBE, Color::RED), Text::new("nest", 12.0));
        let nest = app.scene.spawn("nest", (Transform::IDENTITY, app.layers.register("nests")));
        app.scene.insert(nest, looks);
        app.scene.spawn("eye", (Camera::default(), Light::ambient(Color::WHITE, 1.0)));
        app.add_system(Schedule::FixedUpdate, hatch).named("keepsake.hatch");
        app.add_system(Schedule::FixedUpdate, age).after("keepsake.hatch");
        app.add_systems(Schedule::Update, (count, ring, keep));
    }

    fn start(&self, app: &mut App) {
        app.play_sequence(Story::Tide);
    }
}

fn hatch(app: &mut App) {
    let steps_left = app.get_resource_mut::<Random>().unwrap().range(1..20);
    let mote = app.scene.spawn_prefab("mote", (Transform::IDENTITY, Mote { steps_left }));
    app.scene.set_parent(mote, app.scene.find("nest"));
}

fn age(app: &mut App) {
    for (entity, place, mote) in app.scene.query::<(Entity, &mut Transform, &mut Mote)>() {
        place.translation.y += 0.5;
        mote.steps_left -= 1;
        if mote.steps_left == 0 {
            app.events.send(Faded(entity));
            app.commands.despawn(entity);
        }
    }
}

fn count(app: &mut App) {
    let digest = app.get_resource::<Ledger>().unwrap().digest;
    let (doubled, input) = (app.call(&Double(digest)).unwrap(), app.input());
    let ledger = app.resources.get_mut::<Ledger>().unwrap();
    let sign = app.assets.get(ledger.sign).cloned().unwrap_or_default();
    ledger.digest = doubled ^ (digest >> 7) ^ u64::from(ledger.bonus) ^ sign.len() as u64;
    ledger.presses += u32::from(input.pressed(Key::Space));
    ledger.notes.insert(sign.clone(), input.cursor());
    for &Faded(entity) in app.events.read() {
        ledger.digest ^= entity.to_bits();
        ledger.mood = Mood::Cross(entity, sign.clone());
    }
}

/// A year begins at each ring of the bell.
fn ring(app: &mut App) -> Result {
    if app.resources.require_mut::<Ledger>()?.bell.tick(app.time.delta) {
        let year = if let Season::Year(year) = app.state() { year + 1 } else { 1 };
        app.set_state(Season::Year(year));
    }
    Ok(())
}

fn paint(app: &mut App) -> Result {
    let digest = app.resources.require::<Ledger>()?.digest.to_le_bytes();
    let pixels = digest.as_chunks().0.to_vec();
    let flag = app.assets.insert("flag", &TextureData { width: 2, height: 1, pixels });
    app.scene.spawn("flag", (Sprite::new(flag, Vec2::ONE), During::<Season>(app.state())));
    Ok(())
}

fn keep(app: &mut App) -> Result {
    if app.input.pressed(WAVE) {
        app.persistent::<Diary>().waves += 1;
        WAVE.rebind(app, Key::E);
        app.save_slot("Grüße")?;
    }
    if app.input.pressed(Key::F9) {
        app.load_slot("Grüße")?;
        assert_eq!(app.load_slot("absent").map_err(|error| error.kind()), Err(ErrorKind::NotFound));
    }
    Ok(())
}

export_module!(Keepsake);
