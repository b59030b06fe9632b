//! Only an edit is an edit, and a stored game belongs to its player.

use std::collections::{HashMap, HashSet};

use rekindle::Settings;

use crate::support::*;

#[derive(Reflect, Debug, PartialEq, Default)]
struct Purse {
    gold: u32,
    keys: u32,
}

fn purse(gold: u32, keys: u32) -> Closures {
    with_resource(move || Purse { gold, keys })
}

#[test]
fn settings_that_are_broken_for_a_while_change_nothing() {
    let dir = tempfile::tempdir().unwrap();
    let start = |text: &str, saved: Option<&App>| {
        let (file, mut app, mut settings) =
            (dir.path().join("rekindle.toml"), game(), Settings::default());
        std::fs::write(&file, text).unwrap();
        let loaded = settings.load(&file, &mut app);
        saved.into_iter().for_each(|saved| app.restore(&saved.snapshot().unwrap()).unwrap());
        app.add_module(purse(100, 0));
        (loaded.and(settings.check(&mut app)).is_ok(), app)
    };
    let good = "[resources.Purse]\ngold = 5\nkeys = 2";
    for broken in [format!("timstep = 1\n{good}"), good.replace('2', "'two'")] {
        let (_, mut app) = start(good, None);
        set(&mut app, "Purse.gold", 9999);
        for (text, is_good) in [(&*broken, false), (good, true)] {
            let accepted;
            (accepted, app) = start(text, Some(&app));
            assert_eq!(
                (accepted, app.get_resource()),
                (is_good, Some(&Purse { gold: 9999, keys: 2 }))
            );
        }
    }
}

#[test]
fn a_recovery_keeps_the_seed_that_start_has_set() {
    let seeded = || {
        with_resource(|| Random::new(42)).on_start(|app| _ = app.insert_resource(Random::new(777)))
    };
    let mut app = game();
    app.add_modules(DefaultModules).add_module(seeded());
    let mut recovered = game();
    recovered.add_modules(DefaultModules);
    recovered.host().restore_past(&app.snapshot().unwrap()).unwrap();
    recovered.add_module(seeded());
    assert_eq!(shown(&recovered, "Random.seed"), "777");
}

#[test]
fn a_module_that_is_missing_for_a_while_edits_nothing() {
    struct Inserter(u32);
    impl Module for Inserter {
        fn name(&self) -> &'static str {
            "inserter"
        }
        fn metadata(&self) -> Metadata {
            Metadata::new().requires("support", "*")
        }
        fn build(&self, app: &mut App) {
            app.insert_resource(Purse { gold: 100, keys: self.0 });
        }
    }
    let mut app = game_of(module("user", |app| _ = app.init_resource::<Purse>()));
    app.add_module(module("support", |_| {})).add_module(Inserter(1));
    set(&mut app, "Purse.gold", 9999);
    app.remove_module("support");
    assert_eq!(app.get_resource(), Some(&Purse { gold: 9999, keys: 1 }));
    app.add_module(module("support", |_| {}));
    assert_eq!(app.get_resource(), Some(&Purse { gold: 9999, keys: 1 }));
    reload(&mut app, Inserter(2));
    assert_eq!(app.get_resource(), Some(&Purse { gold: 9999, keys: 2 }));
}

#[test]
fn the_order_of_a_map_or_a_set_in_a_serde_field_is_no_edit() {
    #[derive(Reflect)]
    struct Tally(#[reflect(serde)] (HashMap<u8, u8>, HashSet<u8>, u32));
    let build =
        || with_resource(|| Tally(((0..20).map(|key| (key, key)).collect(), (0..20).collect(), 0)));
    let mut app = game_of(build());
    app.get_resource_mut::<Tally>().unwrap().0.2 = 5;
    for _ in 0..10 {
        assert_eq!(reload(&mut app, build()), []);
        app = restarted(&app, build());
        assert_eq!(app.get_resource::<Tally>().unwrap().0.2, 5);
    }
}

#[test]
fn a_default_that_differs_only_for_its_type_is_no_edit() {
    versions! { "t::Best":
        #[derive(Default)] struct Plain { score: u32 }
        #[derive(Default)] struct Optional { score: Option<u32> }
    }
    let mut app = game_of(with_resource(Plain::default));
    set(&mut app, "Best.score", 900);
    reload(&mut app, with_resource(Optional::default));
    assert_eq!(app.get_resource(), Some(&Optional { score: Some(900) }));
}

#[test]
fn a_patch_leaves_what_play_has_changed_and_brings_the_rest() {
    let mut app = game_of(purse(100, 1));
    set(&mut app, "Purse.gold", 9999);
    let (saved, patched) = (app.snapshot().unwrap(), Purse { gold: 9999, keys: 3 });
    assert_eq!(restarted(&app, purse(150, 3)).get_resource(), Some(&patched));

    // The running game and its past are the programmer's.
    reload(&mut app, purse(150, 3));
    assert_eq!(shown(&app, "Purse.gold"), "150");
    app.host().restore_past(&saved).unwrap();
    assert_eq!(shown(&app, "Purse.gold"), "150");
    app.restore(&saved).unwrap();
    assert_eq!(app.get_resource(), Some(&patched));
    reload(&mut app, purse(200, 3));
    assert_eq!(shown(&app, "Purse.gold"), "200");
}

#[test]
fn a_hook_runs_once_for_each_value() {
    trait FromShare {
        fn from_share(hp: f32) -> Self;
    }
    /// The same function in both builds.
    fn to_share<T: FromShare>(old: &Value) -> Option<T> {
        Some(T::from_share(old.get("hp")?.to::<f32>().ok()? / 100.0))
    }
    versions! { "t::Health":
        struct Points { hp: u32 }
        #[reflect(migrate = to_share)] struct Share { hp: f32 }
        #[reflect(migrate = to_share)] struct Later { hp: f32, shield: u8 }
    }
    impl FromShare for Share {
        fn from_share(hp: f32) -> Self {
            Self { hp }
        }
    }
    impl FromShare for Later {
        fn from_share(hp: f32) -> Self {
            Self { hp, shield: 0 }
        }
    }
    let mut app = game_with([Points { hp: 50 }]);
    reload(&mut app, with_type::<Share>());
    let mut stored = restarted(&app, with_type::<Later>());
    reload(&mut app, with_type::<Later>());
    for app in [&mut app, &mut stored] {
        assert_eq!(all::<Later>(app), [Later { hp: 0.5, shield: 0 }]);
        reload(app, with_type::<Share>());
        reload(app, with_type::<Points>());
        assert_eq!(all::<Points>(app), [Points { hp: 50 }]);
    }
}

#[test]
fn the_past_follows_an_attribute_that_has_come_and_gone() {
    versions! { "t::Ship":
        struct Fuel { fuel: u32 }
        struct Told { #[reflect(was = "fuel")] tank: u32 }
        struct Tank { tank: u32 }
    }
    let mut app = game_with([Fuel { fuel: 70 }]);
    let mut past = app.snapshot().unwrap();
    for build in [with_type::<Told>(), with_type::<Tank>()] {
        reload(&mut app, build);
        let former = std::mem::take(&mut past);
        app.host().upgrade_snapshot(&former, &mut |part| past.extend(part)).unwrap();
    }
    set(&mut app, "e0/Ship.tank", 1);
    app.host().restore_past(&past).unwrap();
    assert_eq!(all::<Tank>(&app), [Tank { tank: 70 }]);
}
