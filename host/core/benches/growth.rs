//! Times each kind of work at a usual size and at ten times that, and fails where that costs over 15 times
//! as much. `scripts/growth` runs it.

use std::collections::HashMap;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rekindle::Settings;
use rekindle::prelude::*;

const MOST: f64 = 15.0;
const LARGER_THAN_CACHES: usize = 64 << 20;
const STEP: f32 = 1.0 / 60.0;

#[derive(Reflect, Default, Clone)]
struct Gold(u32);

#[derive(Reflect, Default)]
struct Marked;

#[derive(Reflect, Default)]
struct Large {
    count: u32,
    list: Vec<Vec3>,
    map: HashMap<u32, u32>,
}

#[derive(Reflect, Default)]
struct Level(u8);

impl Service for Gold {
    type Reply = u32;
}

/// A module that is given by its `build`.
struct Built<F>(&'static str, F);

impl<F: Fn(&mut App) + 'static> Module for Built<F> {
    fn name(&self) -> &'static str {
        self.0
    }

    fn build(&self, app: &mut App) {
        self.1(app);
    }
}

/// Times work that starts with cold caches. Otherwise only the usual size would still be in the cache from
/// its setting up, and the ratio would be that of the cache to main memory.
fn time<R>(work: impl FnOnce() -> R) -> Duration {
    black_box(vec![1_u8; LARGER_THAN_CACHES]);
    let start = Instant::now();
    black_box(work());
    start.elapsed()
}

fn game() -> App {
    let mut app = App::new();
    app.add_modules(DefaultModules).register_type::<Gold>();
    app.host().set_asset_watching(false);
    app
}

fn crowd(count: usize) -> (App, Vec<Entity>) {
    let mut app = game();
    let spawn = |at| app.scene.spawn(&format!("orc {at}"), (Transform::IDENTITY, Gold(1)));
    let all = (0..count).map(spawn).collect();
    (app, all)
}

fn family(count: usize) -> (App, Entity, Vec<Entity>) {
    let (mut app, children) = crowd(count);
    let parent = app.scene.spawn("", Transform::IDENTITY);
    children.iter().for_each(|&child| app.scene.set_parent(child, parent));
    (app, parent, children)
}

fn chain(count: usize) -> (App, Vec<Entity>) {
    let (mut app, all) = crowd(count);
    all.windows(2).for_each(|pair| app.scene.set_parent(pair[1], pair[0]));
    (app, all)
}

fn large(count: usize) -> App {
    let (mut app, map) = (game(), (0..count as u32).map(|key| (key, key)).collect());
    app.insert_resource(Large { count: 0, list: vec![Vec3::X; count], map });
    app
}

fn with_systems(count: usize) -> App {
    let mut app = game();
    for at in 0..count {
        let system = app.add_system(Schedule::Update, |_| {}).named(format!("system {at}"));
        drop(system.after_if_present(format!("system {}", at + 1)));
    }
    app
}

fn with_modules(count: usize) -> App {
    let mut app = game();
    for at in 0..count {
        let build = |app: &mut App| drop(app.add_system(Schedule::Update, |_| {}));
        app.add_module(Built(format!("module {at}").leak(), build));
    }
    app
}

/// A module that declares so many children of one parent, each with this gold.
fn declaring(count: usize, named: bool, gold: u32) -> impl Module {
    Built("camp", move |app: &mut App| {
        let parent = app.scene.spawn("camp", Transform::IDENTITY);
        for at in 0..count {
            let name = if named { format!("tent {at}") } else { String::new() };
            let tent =
                app.scene.spawn(&name, (Transform::from_xyz(at as f32, 0.0, 0.0), Gold(gold)));
            app.scene.set_parent(tent, parent);
        }
    })
}

fn reload(old: impl Module, new: impl Module) -> Duration {
    let mut app = game();
    app.add_module(old);
    time(|| app.host().reload_module(new, false).unwrap())
}

/// Asks for one more asset in each frame, as a host with history does.
fn stream_assets(count: usize) -> (Duration, App, Vec<Vec<rekindle::AssetStanding>>) {
    let mut app = game();
    app.assets.add_loader(&["level"], |_| Ok::<_, String>(Level(0)));
    let mut notes = Vec::new();
    let took = time(|| {
        for at in 0..count {
            app.assets.load::<Level>(&format!("{at}.level"));
            app.host().wait_for_assets();
            notes.push(app.host().note_assets());
            app.update(STEP);
        }
    });
    (took, app, notes)
}

fn load_settings(text: &str) -> Duration {
    let (mut app, file) = (large(0), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, text).unwrap();
    let mut settings = Settings::default();
    time(|| (settings.load(file.path(), &mut app).unwrap(), settings.unused(&mut app)))
}

/// What is done, its usual size, and how long it takes at a size.
type Row = (&'static str, usize, fn(usize) -> Duration);

const SCENE: &[Row] = &[
    ("spawn with names", 2000, |count| time(|| crowd(count))),
    ("spawn with one name, and despawn", 2000, |count| {
        let mut app = game();
        time(|| {
            let all: Vec<_> = (0..count).map(|_| app.scene.spawn("orc", Gold(1))).collect();
            all.into_iter().all(|orc| app.scene.despawn(orc))
        })
    }),
    ("insert and remove a component", 2000, |count| {
        let (mut app, all) = crowd(count);
        time(|| {
            all.iter().for_each(|&orc| app.scene.insert(orc, Marked));
            all.iter().all(|&orc| app.scene.remove::<Marked>(orc).is_some())
        })
    }),
    ("find and rename", 2000, |count| {
        let (mut app, _) = crowd(count);
        time(|| {
            for at in 0..count {
                let orc = app.scene.find(&format!("orc {at}")).unwrap();
                app.scene.set_name(orc, "orc");
            }
        })
    }),
    ("commands", 2000, |count| {
        let mut app = game();
        time(|| {
            (0..count).for_each(|_| app.commands.despawn(app.commands.spawn("", Gold(1))));
            app.apply_commands();
        })
    }),
    ("give one parent children", 2000, |count| time(|| family(count))),
    ("despawn its children, in any order", 2000, |count| {
        let (mut app, _, mut children) = family(count);
        fastrand::Rng::with_seed(1).shuffle(&mut children);
        time(|| children.into_iter().all(|child| app.scene.despawn(child)))
    }),
    ("despawn its first child, until none is left", 2000, |count| {
        let (mut app, parent, _) = family(count);
        time(|| {
            while let Some(&child) = app.scene.children(parent).first() {
                app.scene.despawn(child);
            }
        })
    }),
    ("move them to another parent", 2000, |count| {
        let (mut app, _, children) = family(count);
        let other = app.scene.spawn("", ());
        time(|| children.into_iter().for_each(|child| app.scene.set_parent(child, other)))
    }),
    ("a frame of a wide family", 2000, |count| {
        let (mut app, ..) = family(count);
        time(|| app.update(STEP))
    }),
    ("make a chain, run a frame, and despawn it", 2000, |count| {
        time(|| {
            let (mut app, all) = chain(count);
            app.update(STEP);
            app.scene.despawn(all[0])
        })
    }),
];

const VALUES: &[Row] = &[
    ("get and set by address, on each entity", 2000, |count| {
        let (mut app, _) = crowd(count);
        time(|| {
            for address in (0..count).map(|at| format!("orc {at}/Gold")) {
                app.set_value(&address, &app.get_value(&address).unwrap()).unwrap();
            }
        })
    }),
    ("ask for a missing entity, once for each", 2000, |count| {
        let (app, _) = crowd(count);
        time(|| (0..count).all(|_| app.has_value("boss/Gold").is_err()))
    }),
    ("get a number beside a list, once for each item", 2000, |count| {
        let app = large(count);
        time(|| (0..count).all(|_| app.get_value("Large.count").is_ok()))
    }),
    ("get and set an entry of a map", 2000, |count| {
        let mut app = large(count);
        time(|| app.set_value("Large.map.7", &app.get_value("Large.map.8").unwrap()).unwrap())
    }),
    ("an address of slashes", 10_000, |count| {
        let (app, address) = (crowd(10).0, "/".repeat(count));
        time(|| app.get_value(&address).unwrap_err())
    }),
    ("an address of dots", 10_000, |count| {
        let (app, address) = (large(10), format!("Large.map{}", ".1".repeat(count)));
        time(|| app.get_value(&address).unwrap_err())
    }),
    ("list entities by a component's name", 2000, |count| {
        let (app, _) = crowd(count);
        time(|| app.entities_with(&["Gold"]).unwrap())
    }),
    ("send and read events", 2000, |count| {
        let mut app = game();
        time(|| {
            (0..count).for_each(|_| app.events.send(Gold(1)));
            (0..3).for_each(|_| app.update(STEP));
        })
    }),
    ("call a service", 2000, |count| {
        let mut app = game();
        app.add_service(|_, gold: &Gold| gold.0);
        time(|| (0..count).all(|_| app.call(&Gold(1)).is_ok()))
    }),
];

const HOSTING: &[Row] = &[
    ("add systems, and run a frame", 200, |count| time(|| with_systems(count).update(STEP))),
    ("list systems", 200, |count| {
        let mut app = with_systems(count);
        time(|| app.systems().all())
    }),
    ("disable, and remove, each system", 200, |count| {
        let mut app = with_systems(count);
        time(|| {
            for name in (0..count).map(|at| format!("system {at}")) {
                app.systems().set_enabled(&name, false).unwrap();
                app.systems().remove(&name).unwrap();
            }
        })
    }),
    ("add a module among others", 20, |count| {
        let mut app = with_modules(count);
        time(|| _ = app.add_module(Built("last", |_: &mut App| {})))
    }),
    ("reset all modules", 20, |count| {
        let mut app = with_modules(count);
        time(|| app.reset())
    }),
    ("reload named entities", 1000, |count| {
        reload(declaring(count, true, 1), declaring(count, true, 2))
    }),
    ("reload unnamed entities", 1000, |count| {
        reload(declaring(count, false, 1), declaring(count, false, 2))
    }),
    ("park half of them", 1000, |count| {
        reload(declaring(count, false, 1), declaring(count / 2, false, 1))
    }),
    ("take names from them", 1000, |count| {
        reload(declaring(count, true, 1), declaring(count, false, 1))
    }),
    ("save and restore a family", 2000, |count| {
        let (mut app, ..) = family(count);
        time(|| app.restore(&app.snapshot().unwrap()).unwrap())
    }),
    ("save and restore a map", 5000, |count| {
        let mut app = large(count);
        time(|| app.restore(&app.snapshot().unwrap()).unwrap())
    }),
    ("a new asset in each frame, noted", 500, |count| stream_assets(count).0),
    ("the same frames again", 500, |count| {
        let (_, mut app, notes) = stream_assets(count);
        app.host().impose_assets(&[], true);
        time(|| {
            for standings in &notes {
                app.host().impose_assets(standings, false);
                app.update(STEP);
            }
        })
    }),
    ("settings that disable modules", 3000, |count| {
        let names: String = (0..count).map(|at| format!("'module {at}',\n")).collect();
        load_settings(&format!("disabled = [{names}]"))
    }),
    ("settings that fill a map", 200, |count| {
        let entries: String = (0..count).map(|at| format!("{at} = 1\n")).collect();
        load_settings(&format!("[resources.Large.map]\n{entries}"))
    }),
    ("settings for absent resources", 200, |count| {
        let entries: String = (0..count).map(|at| format!("Absent{at}.gold = 1\n")).collect();
        load_settings(&format!("[resources]\n{entries}"))
    }),
];

fn main() -> ExitCode {
    let only = std::env::args().skip(1).find(|word| !word.starts_with('-')).unwrap_or_default();
    let mut missed = false;
    for &(what, size, work) in
        [SCENE, VALUES, HOSTING].concat().iter().filter(|row| row.0.contains(&only))
    {
        // The two sizes take turns, and the best of each counts.
        let (mut usual, mut tenfold) = (Duration::MAX, Duration::MAX);
        for _ in 0..7 {
            (usual, tenfold) = (usual.min(work(size)), tenfold.min(work(size * 10)));
        }
        let ratio = tenfold.div_duration_f64(usual);
        missed |= ratio > MOST;
        let verdict = if ratio > MOST { "MISSED" } else { "" };
        println!("  {what:<50}{size:>7}{usual:>11.2?}{tenfold:>11.2?}{ratio:>7.1}× {verdict}");
    }
    ExitCode::from(u8::from(missed))
}
