//! What the host allocates: in a steady frame, nothing. This is a program of its own, for its allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rekindle::prelude::*;

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

#[allow(unsafe_code)]
// SAFETY: the system's allocator does all the work. The provided `realloc` goes through `alloc`.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        BYTES.set(BYTES.get() + layout.size());
        // SAFETY: the layout is passed on as it came.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the block came from `System`, with this layout.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Reflect, Clone, Copy)]
struct Speed(f32);

#[derive(Reflect)]
struct Marked;

struct Game(fn(&mut App));

impl Module for Game {
    fn name(&self) -> &'static str {
        "game"
    }

    fn build(&self, app: &mut App) {
        app.insert_resource(0u64);
        app.scene.spawn_batch((0..100).map(|_| (Transform::IDENTITY, Speed(1.0))));
        app.scene.spawn("lead", (Transform::IDENTITY, Speed(2.0), Node::default()));
        self.0(app);
    }
}

fn game(build: fn(&mut App)) -> App {
    let mut app = App::new();
    app.add_modules(DefaultModules).add_module(Game(build));
    app
}

/// The allocations of 300 frames with up to three fixed steps, after 30 such frames.
fn allocations(mut app: App) -> u64 {
    let mut run = |frames: u16| (0..frames).for_each(|n| app.update(f32::from(n % 4) / 60.0));
    run(32);
    let before = ALLOCATIONS.get();
    run(300);
    ALLOCATIONS.get() - before
}

fn count(app: &mut App) {
    *app.get_resource_mut::<u64>().unwrap() += 1;
}

#[test]
fn allocations_are_counted() {
    let boxing = |app: &mut App| {
        app.add_system(Schedule::Update, |_| drop(std::hint::black_box(Box::new(1))));
    };
    assert_eq!(allocations(game(boxing)), 300);
}

#[test]
fn systems_and_conditions_allocate_nothing_timed_or_not() {
    for timing in [false, true] {
        let mut app = game(|app| {
            for phase in Schedule::ALL {
                app.add_system(phase, count);
                app.add_system(phase, count).run_if(|app| app.time.frame.is_multiple_of(2));
            }
        });
        app.host().set_error_boundary(|fault| panic!("{fault}"));
        app.systems().set_timing(timing).unwrap();
        assert_eq!(allocations(app), 0);
    }
}

#[test]
fn queries_and_lookups_allocate_nothing() {
    let app = game(|app| {
        app.add_system(Schedule::Update, |app| {
            let lead = app.scene.find("lead").unwrap();
            let speed = *app.scene.get::<Speed>(lead).unwrap();
            let (total, _) = app.resources.get_many::<(&mut u64, Option<&Speed>)>().unwrap();
            let (places, speeds) = app.scene.views::<(&mut Transform, (&Speed, Without<Node>))>();
            for place in places {
                place.translation.x += speed.0;
                *total += speeds.iter().count() as u64;
            }
        });
    });
    assert_eq!(allocations(app), 0);
}

#[test]
fn events_allocate_nothing() {
    let app = game(|app| {
        for phase in [Schedule::Input, Schedule::FixedUpdate, Schedule::Last] {
            app.add_system(phase, |app| {
                app.events.send(Speed(app.events.read::<Speed>().len() as f32));
            });
        }
    });
    assert_eq!(allocations(app), 0);
}

#[test]
fn world_transforms_allocate_nothing() {
    let app = game(|app| {
        let all: Vec<_> = app.scene.entities().collect();
        all.windows(2).for_each(|pair| app.scene.set_parent(pair[1], pair[0]));
    });
    assert_eq!(allocations(app), 0);
}

#[test]
fn spawning_and_despawning_at_a_steady_rate_allocate_nothing() {
    let app = game(|app| {
        app.add_system(Schedule::Update, |app| {
            let spark = app.scene.spawn("", Speed(0.0));
            app.scene.insert(spark, Marked);
            app.scene.remove::<Speed>(spark);
            app.scene.despawn(spark);
        });
    });
    assert_eq!(allocations(app), 0);
}

#[test]
fn commands_allocate_nothing() {
    let app = game(|app| {
        app.add_system(Schedule::Update, |app| {
            let spark = app.commands.spawn("", (Transform::IDENTITY, Speed(0.0)));
            app.commands.insert(spark, Marked);
            app.commands.remove::<Speed>(spark);
            app.commands.add(count);
            app.commands.despawn(spark);
        });
    });
    assert_eq!(allocations(app), 0);
}

#[test]
fn a_large_type_that_a_snapshot_only_names_costs_no_more_than_a_small_one() {
    fn bytes_to_restore<T: Reflect>() -> usize {
        let (snapshot, mut app) = (App::new().register_type::<T>().snapshot().unwrap(), App::new());
        let before = BYTES.get();
        app.restore(&snapshot).unwrap();
        BYTES.get() - before
    }
    assert!(bytes_to_restore::<[bool; 60_000]>() < bytes_to_restore::<[bool; 2]>() + 10_000);
}

#[test]
fn a_loaded_asset_allocates_nothing() {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("a.txt"), "text").unwrap();
    let mut app = game(|app| {
        app.assets.add_loader(&["txt"], |bytes| String::from_utf8(bytes.into()));
        let handle = app.assets.load::<String>("a.txt");
        app.add_system(Schedule::Update, move |app| assert!(app.assets.get(handle).is_some()));
    });
    app.host().set_asset_dir(dir.path());
    app.host().set_asset_watching(false);
    app.host().wait_for_assets();
    assert_eq!(allocations(app), 0);
}
