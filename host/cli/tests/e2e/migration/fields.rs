//! Fields and variants are matched by name.

use super::Game;
use crate::support::{Host, Plugin, json};

#[test]
fn values_follow_their_names_when_fields_are_added_reordered_and_retyped() {
    let mut game = Game::new(
        types! { struct State { hp: u32, name: String, ammo: u8 } },
        r#"State { hp: 7, name: "Ada".into(), ammo: 3 }"#,
    );
    assert_eq!(
        game.becomes(types! { struct State { first: u64, ammo: u8, name: String, hp: f32 } }),
        json!({"first": 0, "ammo": 3, "name": "Ada", "hp": 7.0})
    );
}

#[test]
fn fields_of_one_type_that_swap_places_swap_values() {
    let mut game = Game::new(types! { struct State { a: u32, b: u32 } }, "State { a: 1, b: 2 }");
    assert_eq!(game.becomes(types! { struct State { b: u32, a: u32 } }), json!({"a": 1, "b": 2}));
}

#[test]
fn tuple_fields_match_by_position() {
    let mut game = Game::new(types! { struct State(u8, (u8, u8)); }, "State(1, (2, 3))");
    assert_eq!(
        game.becomes(types! { struct State(u16, (u8, f32, bool), String); }),
        json!([1, [2, 3.0, false], ""])
    );
}

#[test]
fn a_new_field_takes_the_value_in_its_types_default() {
    let mut game = Game::new(types! { struct State { hp: u32 } }, "State { hp: 7 }");
    let v2 = r#"#[derive(Reflect)] struct State { hp: u32, speed: f32, title: String }
        impl Default for State {
            fn default() -> Self { Self { hp: 100, speed: 2.5, title: "new".into() } }
        }"#;
    assert_eq!(game.becomes(v2), json!({"hp": 7, "speed": 2.5, "title": "new"}));
}

#[test]
fn a_new_field_of_a_type_without_a_default_takes_its_own_types() {
    let mut game = Game::new(types! { struct State { hp: u32 } }, "State { hp: 7 }");
    let v2 = types! {
        #[derive(Default)]
        enum Mood { Angry, #[default] Calm }
        struct State { hp: u32, mood: Mood, turn: Quat, target: Entity, seen: HashSet<u8> }
    };
    let turn = json!({"x": 0.0, "y": 0.0, "z": 0.0, "w": 1.0});
    assert_eq!(
        game.becomes(v2),
        json!({"hp": 7, "mood": "Calm", "turn": turn, "target": "0v0", "seen": []})
    );
}

#[test]
fn a_new_field_that_has_no_default_at_all_is_refused() {
    let mut game = Game::new(types! { struct State { hp: u32 } }, "State { hp: 7 }");
    let v2 = types! { enum Mood { Angry, Calm } struct State { hp: u32, mood: Mood } };
    game.refuses(v2, &["State", "mood", "Default"]);
}

#[test]
fn a_generic_type_says_that_it_has_a_default() {
    let mut game = Game::new(
        types! { struct Slot<T> { item: T } struct State(Slot<u8>); },
        "State(Slot { item: 1 })",
    );
    let v2 = "#[derive(Reflect)] #[reflect(default)] struct Slot<T> { item: T, count: u8 }
        impl<T: Default> Default for Slot<T> {
            fn default() -> Self { Self { item: T::default(), count: 9 } }
        }
        #[derive(Reflect)] struct State(Slot<u8>);";
    assert_eq!(game.becomes(v2), json!({"item": 1, "count": 9}));
}

#[test]
fn a_rename_is_followed_only_where_was_says_so() {
    let mut game =
        Game::new(types! { struct State { hp: u32, mp: u32 } }, "State { hp: 7, mp: 8 }");
    let v2 = types! { struct State { #[reflect(was = "hp")] health: u32, mana: u32 } };
    assert_eq!(game.becomes(v2), json!({"health": 7, "mana": 0}));
    game.host.set("State.health", 9);
    game.host.set("it/State.health", 9);
    let v3 = types! { struct State { #[reflect(was = "hp")] health: u64, mana: u32 } };
    assert_eq!(game.becomes(v3), json!({"health": 9, "mana": 0}));
}

#[test]
fn variants_follow_their_names_and_one_in_use_cannot_go() {
    let mut game = Game::new(types! { enum State { Idle, Run } }, "State::Run");
    assert_eq!(game.becomes(types! { enum State { Jump, Idle, Run } }), "Run");
    game.refuses(types! { enum State { Jump, Idle } }, &["State", "Run", "was", "--force"]);
    assert_eq!(game.becomes(types! { enum State { #[reflect(was = "Run")] Dash, Jump } }), "Dash");
}

#[test]
fn a_change_of_tags_alone_keeps_the_variant() {
    let mut game = Game::new(types! { enum State { Idle, Run } }, "State::Run");
    assert_eq!(game.becomes(types! { enum State { Idle = 1, Run = 0 } }), "Run");
}

#[test]
fn a_variants_payload_migrates() {
    let mut game = Game::new(
        types! { enum State { Idle, Chase { speed: u8, prey: String } } },
        r#"State::Chase { speed: 3, prey: "mouse".into() }"#,
    );
    let v2 = types! {
        enum State { Chase { #[reflect(was = "prey")] target: String, speed: f64, tired: bool } }
    };
    assert_eq!(
        game.becomes(v2),
        json!({"Chase": {"target": "mouse", "speed": 3.0, "tired": false}})
    );
}

#[test]
fn the_report_lists_systems_fields_and_edits() {
    let v1 = Plugin::new("game")
        .items("#[derive(Reflect, Default)] struct Inner { kept: u8, lost: u8 }")
        .items("#[derive(Reflect, Default)] struct Rules { lives: u8, speed: u8, inner: Inner }")
        .build("app.insert_resource(Rules { lives: 3, ..Rules::default() });")
        .system("old", "");
    let v2 = v1
        .edit("game.old", "game.new")
        .edit("speed: u8", "speed: f32, gravity: f32")
        .edit(", lost: u8", "")
        .edit("lives: 3", "lives: 5");
    let mut host = Host::run(&[&v1]);
    let report = host.reload(&v2);
    report.assert_change(&["added", "game.new"]);
    report.assert_change(&["removed", "game.old"]);
    report.assert_change(&["added", "gravity"]);
    report.assert_change(&["parked", "lost"]);
    report.assert_change(&["converted", "speed", "u8", "f32"]);
    report.assert_change(&["edited", "Rules.lives"]);
    assert_eq!(report.changes().len(), 6, "{:#?}", report.changes());
    assert_eq!(host.reload(&v2.rebuilt()).changes(), [""; 0]);
    host.quit();
}

#[test]
fn names_can_be_swapped_and_stay_so_at_the_next_reload() {
    let mut game = Game::new(types! { struct State { a: u8, b: u8 } }, "State { a: 1, b: 2 }");
    let v2 = types! { struct State { #[reflect(was = "b")] a: u8, #[reflect(was = "a")] b: u8 } };
    assert_eq!(game.becomes(v2), json!({"a": 2, "b": 1}));
    assert_eq!(game.becomes(&v2.replace("u8", "u16")), json!({"a": 2, "b": 1}));
}

#[test]
fn a_marker_gains_fields_and_a_wide_alignment() {
    let mut game = Game::new(types! { struct State; }, "State");
    let v2 = types! { #[repr(align(128))] struct State { at: Vec3A } };
    assert_eq!(game.becomes(v2), json!({"at": {"x": 0.0, "y": 0.0, "z": 0.0}}));
}
