"""The programs that bench-edit edits. `@` stands for a number, and `/* edit */` marks the line."""

# Logs its number in the first frame that a build runs.
ANNOUNCE = """
        let mut told = false;
        app.add_system(Schedule::Update, move |_| {
            if !std::mem::replace(&mut told, true) {
                info!("edit {}", 0 /* edit */);
            }
        });
"""

# One of the parts of the large plugin, 25 lines long.
PART = """
#[derive(Reflect, Default)]
struct Part@ {
    speed: Vec3,
    heat: f32,
    hits: u32,
}

fn part_@(app: &mut App) {
    let delta = app.time.delta;
    for (transform, part) in app.scene.query::<(&mut Transform, &mut Part@)>() {
        transform.translation += part.speed * delta;
        part.heat = (part.heat - delta * @.0).max(0.0);
        if transform.translation.length() > @.5 {
            part.speed = -part.speed;
            part.hits += 1;
            part.heat += 1.0;
        }
    }
}

fn add_@(app: &mut App) {
    app.scene.spawn("part @", (Transform::IDENTITY, Part@::default()));
    app.add_system(Schedule::Update, part_@).named("part.@");
}
"""

# The same logic without the API's generic code.
PLAIN_PART = """
#[derive(Default)]
struct Part@ {
    speed: Vec3,
    heat: f32,
    hits: u32,
}

fn part_@(world: &mut World) {
    let delta = world.delta;
    for (transform, part) in world.transforms.iter_mut().zip(&mut world.parts_@) {
        transform.translation += part.speed * delta;
        part.heat = (part.heat - delta * @.0).max(0.0);
        if transform.translation.length() > @.5 {
            part.speed = -part.speed;
            part.hits += 1;
            part.heat += 1.0;
        }
    }
}

fn add_@(world: &mut World) {
    world.transforms.push(Transform::IDENTITY);
    world.parts_@.push(Part@::default());
    world.systems.push(("part.@", part_@));
}
"""

PLAIN = """
use rekindle_api::{Transform, glam::Vec3};

#[derive(Default)]
pub struct World {
    delta: f32,
    transforms: Vec<Transform>,
    systems: Vec<(&'static str, fn(&mut World))>,
    FIELDS
}

#[unsafe(no_mangle)]
pub fn build() -> Box<World> {
    let mut world = Box::<World>::default();
    println!("edit {}", 0 /* edit */);
    CALLS
    world
}
"""

TYPES = {
    "Cargo.toml": """
[package]
name = "types"
edition = "2024"

[dependencies]
rekindle-api.workspace = true
""",
    "src/lib.rs": """
use rekindle_api::prelude::*;

pub const EDIT: u32 = 0 /* edit */;

#[derive(Reflect, Default)]
pub struct Body {
    pub speed: Vec3,
    pub mass: f32,
}

#[derive(Reflect, Default)]
pub struct Score {
    pub points: u32,
    pub names: Vec<String>,
}
""",
}

SHARER = {
    "Cargo.toml": """
[package]
name = "game@"
edition = "2024"

[lib]
crate-type = ["cdylib", "rlib"]

[dependencies]
rekindle-api.workspace = true
types.path = "../types"
""",
    "src/lib.rs": """
use rekindle_api::prelude::*;
use types::{Body, Score};

pub struct Game;

impl Module for Game {
    fn name(&self) -> &'static str {
        "game@"
    }

    fn build(&self, app: &mut App) {"""
    + ANNOUNCE.replace("0 /* edit */", "types::EDIT")
    + """
        app.init_resource::<Score>();
        app.scene.spawn("body @", (Transform::IDENTITY, Body::default()));
        app.add_system(Schedule::Update, |app| {
            app.resources.get_mut::<Score>().unwrap().points += 1;
            for (transform, body) in app.scene.query::<(&mut Transform, &Body)>() {
                transform.translation += body.speed * app.time.delta;
            }
        });
    }
}

export_module!(Game);
""",
}

# Logs the nanoseconds that a query takes for each entity.
QUERY = """
use rekindle_api::prelude::*;

const COUNT: usize = 100_000;

#[derive(Reflect)]
struct Speed(Vec3);

pub struct Game;

impl Module for Game {
    fn name(&self) -> &'static str {
        "query"
    }

    fn build(&self, app: &mut App) {
        app.add_system(Schedule::Update, |app| {
            let start = std::time::Instant::now();
            for (transform, speed) in app.scene.query::<(&mut Transform, &Speed)>() {
                transform.translation += speed.0 * 0.01;
            }
            info!("{}", start.elapsed().as_nanos() as f64 / COUNT as f64);
        });
    }

    fn start(&self, app: &mut App) {
        app.scene.spawn_batch((0..COUNT).map(|_| (Transform::IDENTITY, Speed(Vec3::ONE))));
    }
}

export_module!(Game);
"""

# The game that `rekindle new` writes, with the same glam and the same profile.
HOT_LIB_RELOADER = {
    "Cargo.toml": """
[package]
name = "host"
edition = "2024"

[dependencies]
hot-lib-reloader = "=0.8.2"
state.path = "state"

[workspace]
members = ["game"]

[profile.dev]
debug = "line-tables-only"

[profile.dev.package."*"]
debug = false
incremental = false
""",
    "src/main.rs": """
use std::time::Duration;

use state::State;

fn main() {
    let (folder, rest) = (std::env::args().nth(1).unwrap(), Some(Duration::from_millis(1)));
    let mut reloader = hot_lib_reloader::LibReloader::new(folder, "game", rest, None).unwrap();
    let (mut state, mut last) = (State::default(), None);
    loop {
        let _ = reloader.update();
        if let Ok(frame) = unsafe { reloader.get_symbol::<fn(&mut State, f32) -> u32>(b"frame") } {
            let number = frame(&mut state, 1.0 / 60.0);
            if last.replace(number) != Some(number) {
                println!("{number}");
            }
        }
        std::thread::sleep(Duration::from_secs(1) / 60);
    }
}
""",
    "state/Cargo.toml": """
[package]
name = "state"
edition = "2024"

[dependencies]
glam = "0.34"
""",
    "state/src/lib.rs": """
pub use glam::*;

#[derive(Default)]
pub struct State {
    pub frame: u64,
    pub way: Vec3,
    pub turns: f32,
    pub tops: Vec<(Vec3, Quat, f32)>,
}
""",
    "game/Cargo.toml": """
[package]
name = "game"
edition = "2024"

[lib]
crate-type = ["cdylib"]

[dependencies]
state.path = "../state"
""",
    "game/src/lib.rs": """
use state::*;

#[unsafe(no_mangle)]
pub fn frame(state: &mut State, delta: f32) -> u32 {
    if state.tops.is_empty() {
        state.tops.push((Vec3::ZERO, Quat::IDENTITY, 0.5));
    }
    state.frame += 1;
    for (place, rotation, speed) in &mut state.tops {
        *place = (*place + state.way * 4.0 * delta).clamp_length_max(3.7);
        *rotation *= Quat::from_rotation_y(*speed * delta * std::f32::consts::TAU);
        state.turns += *speed * delta;
    }
    if state.frame.is_multiple_of(60) {
        eprintln!("{:.1} turns", state.turns);
    }
    0 /* edit */
}
""",
}
