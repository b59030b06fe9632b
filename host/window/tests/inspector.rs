//! Works the inspector as a user would, by the text that it shows. It needs no display or adapter.

use std::collections::{BTreeMap, BTreeSet};

use rekindle::prelude::*;
use rekindle_window::inspector::egui::{self, Event, PointerButton, Pos2, Rect, Shape, pos2};
use rekindle_window::inspector::{Action, Edit, Inspector, Message, Status, Timeline, Tone};

struct Bench {
    app: App,
    inspector: Inspector,
    status: Status,
    /// What was last shown, in the order of drawing.
    texts: Vec<(String, Rect)>,
    actions: Vec<Action>,
    /// What was last put on the clipboard.
    copied: String,
    time: f64,
}

impl Bench {
    fn new(set_up: impl FnOnce(&mut App)) -> Self {
        let (mut app, mut inspector) = (App::new(), Inspector::default());
        set_up(app.add_modules(DefaultModules));
        inspector.set_open(true);
        let (status, texts, actions, copied) = Default::default();
        let mut bench = Self { app, inspector, status, texts, actions, copied, time: 0.0 };
        bench.settle();
        bench
    }

    /// One frame of the inspector, whose edits are carried out.
    fn pass(&mut self, events: Vec<Event>) {
        self.time += 0.25;
        let screen_rect = Some(Rect::from_min_max(Pos2::ZERO, pos2(1280.0, 1600.0)));
        let input =
            egui::RawInput { events, screen_rect, time: Some(self.time), ..Default::default() };
        let (mut output, actions) = self.inspector.run(input, &mut self.app, &self.status);
        output.textures_delta.clear();
        for command in output.platform_output.commands {
            if let egui::OutputCommand::CopyText(text) = command {
                self.copied = text;
            }
        }
        self.texts.clear();
        output.shapes.iter().for_each(|clipped| collect(&clipped.shape, &mut self.texts));
        for edit in edits_of(&actions) {
            if let Edit::Set(address, value) = &edit {
                self.app.set_value(address, value).unwrap();
            }
        }
        self.actions.extend(actions);
    }

    fn settle(&mut self) {
        (0..4).for_each(|_| self.pass(Vec::new()));
    }

    fn shows(&self, text: &str) -> bool {
        self.texts.iter().any(|(shown, _)| shown == text)
    }

    /// Where the last of the texts is, looking for each after the one before.
    #[track_caller]
    fn find(&self, texts: &[&str]) -> Rect {
        let mut rest = self.texts.iter();
        let found = texts.iter().map(|text| rest.find(|(shown, _)| shown == text)).last().flatten();
        found.unwrap_or_else(|| panic!("no {texts:?} in {:?}", self.texts)).1
    }

    fn drag(&mut self, button: PointerButton, from: Pos2, to: Pos2) {
        let modifiers = egui::Modifiers::NONE;
        self.pass(vec![Event::PointerMoved(from)]);
        self.pass(vec![Event::PointerButton { pos: from, button, pressed: true, modifiers }]);
        if from != to {
            self.pass(vec![Event::PointerMoved(to)]);
        }
        self.pass(vec![Event::PointerButton { pos: to, button, pressed: false, modifiers }]);
        self.settle();
    }

    #[track_caller]
    fn click(&mut self, texts: &[&str]) {
        let at = self.find(texts).center();
        self.drag(PointerButton::Primary, at, at);
    }

    #[track_caller]
    fn type_over(&mut self, texts: &[&str], new: &str) {
        let key = |key, modifiers| Event::Key {
            key,
            physical_key: None,
            pressed: true,
            repeat: false,
            modifiers,
        };
        self.click(texts);
        self.pass(vec![key(egui::Key::A, egui::Modifiers::COMMAND), Event::Text(new.into())]);
        self.pass(vec![key(egui::Key::Enter, egui::Modifiers::NONE)]);
        self.settle();
    }

    fn take_actions(&mut self) -> Vec<Action> {
        std::mem::take(&mut self.actions)
    }
}

fn edits_of(actions: &[Action]) -> Vec<Edit> {
    let edits = |action: &Action| match action {
        Action::Edit { edits, .. } => edits.clone(),
        _ => Vec::new(),
    };
    actions.iter().flat_map(edits).collect()
}

fn collect(shape: &Shape, texts: &mut Vec<(String, Rect)>) {
    match shape {
        Shape::Text(text) => texts.push((text.galley.text().into(), text.visual_bounding_rect())),
        Shape::Vec(shapes) => shapes.iter().for_each(|shape| collect(shape, texts)),
        _ => {}
    }
}

#[derive(Reflect, Debug, PartialEq, Clone)]
enum Mood {
    Calm,
    Angry { at: Entity, since: Option<Box<Mood>> },
}

#[derive(Reflect, Debug, PartialEq, Clone)]
struct All {
    count: u8,
    huge: u64,
    place: Vec2,
    name: String,
    mood: Mood,
    goal: Option<f64>,
    list: Vec<i16>,
    map: BTreeMap<String, f32>,
    set: BTreeSet<u8>,
    tint: Color,
}

#[test]
fn every_kind_of_value_is_edited() {
    let mut all = All {
        count: 7,
        huge: u64::MAX,
        place: vec2(1.5, 2.5),
        name: "old".into(),
        mood: Mood::Calm,
        goal: None,
        list: vec![11, 12],
        map: [("a.b".into(), 0.25)].into(),
        set: [3].into(),
        tint: Color::RED.with_alpha(0.5),
    };
    let mut bench = Bench::new(|app| _ = app.insert_resource(all.clone()));
    bench.click(&["Resources"]);
    bench.type_over(&["place", "2.5"], "-4");
    assert_eq!(
        bench.take_actions(),
        [Edit::Set("inspector::All.place.y".into(), Value::F32(-4.0)).into()]
    );

    bench.type_over(&["count", "7"], "9");
    bench.type_over(&[&u64::MAX.to_string()], &(u64::MAX - 1).to_string());
    bench.type_over(&["old"], "new \"one\"");
    bench.type_over(&["ff0000"], "#00ff00");
    bench.click(&["goal", "None"]);
    bench.type_over(&["goal", "0"], "1e300");
    bench.click(&["Calm"]);
    bench.click(&["Angry"]);
    bench.click(&["list (2)"]);
    bench.type_over(&["12"], "-13");
    bench.click(&["×"]);
    bench.click(&["list (1)", "Add"]);
    bench.click(&["map (1)"]);
    bench.type_over(&["0.25"], "0.5");
    bench.click(&["set (1)"]);
    bench.type_over(&["set (1)", "new", "0"], "200");
    bench.click(&["set (1)", "Add"]);

    (all.count, all.huge, all.place.y, all.name) = (9, u64::MAX - 1, -4.0, "new \"one\"".into());
    (all.mood, all.goal) = (Mood::Angry { at: Entity::NONE, since: None }, Some(1e300));
    (all.list, all.map, all.set) = (vec![-13, -13], [("a.b".into(), 0.5)].into(), [3, 200].into());
    all.tint = Color::GREEN.with_alpha(0.5);
    assert_eq!(bench.app.get_resource(), Some(&all));
}

#[test]
fn looking_changes_nothing() {
    #[derive(Reflect)]
    struct Odd {
        numbers: Vec4,
        third: f32,
        turn: Quat,
    }
    let numbers = vec4(f32::NAN, f32::INFINITY, -0.0, 1e-40);
    let odd = Odd { numbers, third: 1.0 / 3.0, turn: Quat::from_xyzw(0.0, 0.0, 0.0, 0.0) };
    let mut bench = Bench::new(|app| _ = app.insert_resource(odd));
    for text in ["Resources", "0.333", "NaN", "inf", "Modules", "Systems", "Entities"] {
        bench.click(&[text]);
    }
    assert_eq!(bench.take_actions(), []);
}

#[test]
fn the_tree_opens_finds_and_follows_the_scene() {
    let mut bench = Bench::new(|app| {
        let (ship, gun) =
            (app.scene.spawn("ship", ()), app.scene.spawn("Gun", Transform::IDENTITY));
        app.scene.set_parent(gun, ship);
    });
    let gun = bench.app.scene.find("Gun").unwrap();
    assert!(bench.shows("ship") && !bench.shows("Gun"));
    let arrow = bench.find(&["ship"]).left_center() - egui::vec2(10.0, 0.0);
    bench.drag(PointerButton::Primary, arrow, arrow);
    bench.click(&["Gun"]);
    bench.type_over(&["rotation", "0", "0"], "90");
    let turn = bench.app.scene.get::<Transform>(gun).unwrap().rotation;
    assert!(turn.abs_diff_eq(Quat::from_rotation_y(90f32.to_radians()), 1e-6));

    bench.type_over(&["Find among 2 entities"], "gU");
    let mentions_of_ship = bench.texts.iter().filter(|(text, _)| text == "ship").count();
    assert!(mentions_of_ship == 1 && bench.shows(&gun.to_string()), "only as the parent");
    bench.click(&["Delete"]);
    assert_eq!(bench.take_actions().last(), Some(&Edit::Delete(gun).into()));
    bench.app.scene.despawn(gun);
    bench.settle();
    assert!(!bench.shows("Gun") && !bench.shows("Delete"));
}

#[derive(Reflect, Default)]
struct Jump {
    #[reflect(range = 0..=10)]
    height: u8,
}

#[test]
fn a_range_gives_a_slider_whose_drag_is_one_step() {
    let mut bench = Bench::new(|app| _ = app.insert_resource(Jump { height: 50 }));
    bench.click(&["Resources"]);
    assert_eq!(bench.take_actions(), []);
    let number = bench.find(&["height", "50"]).center();
    bench.drag(
        PointerButton::Primary,
        number - egui::vec2(80.0, 0.0),
        number - egui::vec2(400.0, 0.0),
    );
    let continuations = bench
        .take_actions()
        .into_iter()
        .map(|it| matches!(it, Action::Edit { continues: true, .. }));
    assert_eq!(Vec::from_iter(continuations), [false, true]);
    assert_eq!(bench.app.get_resource::<Jump>().unwrap().height, 0);
}

#[test]
fn a_handle_is_picked_by_its_path() {
    let assets = tempfile::tempdir().unwrap();
    for file in ["tree.glb", "notes.txt"] {
        std::fs::write(assets.path().join(file), "").unwrap();
    }
    let mut bench = Bench::new(|app| {
        app.host().set_asset_dir(assets.path());
        app.add_module(rekindle_window::Renderer::default());
        app.scene.spawn("box", MeshRenderer::new(Mesh::CUBE, Color::RED));
    });
    ["box", "cube"].iter().for_each(|it| bench.click(&[it]));
    assert!(bench.shows("sphere") && !bench.shows("notes.txt"));
    bench.click(&["tree.glb"]);
    let (chosen, tree) =
        (bench.app.scene.query_ref::<&MeshRenderer>().next(), bench.app.assets.load("tree.glb"));
    assert!(chosen.unwrap().mesh == tree && bench.shows("tree.glb"));
}

#[test]
fn entities_and_components_are_added_removed_renamed_and_reparented() {
    struct Toys;
    impl Module for Toys {
        fn name(&self) -> &'static str {
            "toys"
        }

        fn build(&self, app: &mut App) {
            app.add_prefab("ball", Jump::default());
        }
    }
    let mut bench = Bench::new(|app| {
        app.add_module(Toys).scene.spawn("ship", Transform::from_xyz(1.0, 0.0, 0.0));
        app.scene.spawn("gun", Transform::from_xyz(4.0, 0.0, 0.0));
    });
    let [ship, gun] = ["ship", "gun"].map(|name| bench.app.scene.find(name).unwrap());
    let [from, to] = ["gun", "ship"].map(|name| bench.find(&[name]).center());
    bench.drag(PointerButton::Primary, from, to);
    assert_eq!(edits_of(&bench.take_actions())[0], Edit::Reparent(Some(gun), Some(ship)));
    assert_eq!(bench.app.scene.get::<Transform>(gun).unwrap().translation.x, 3.0);

    ["gun", "Duplicate", "×", "Add component", "Jump", "Add", "ball"]
        .iter()
        .for_each(|it| bench.click(&[it]));
    bench.type_over(&["Duplicate", "gun"], "cannon");
    let edits = edits_of(&bench.take_actions());
    let expected = [
        Edit::Duplicate(gun),
        Edit::Unset(format!("{gun}/rekindle::Transform")),
        Edit::Set(format!("{gun}/inspector::Jump"), Value::of(&Jump::default())),
    ];
    assert_eq!(edits[..3], expected);
    assert!(matches!(&edits[3], Edit::Spawn(Some(prefab), _) if prefab == "ball"));
    assert_eq!(edits[4..], [Edit::Rename(gun, "cannon".into())]);
}

#[test]
fn keep_and_undo_are_offered_only_when_there_is_something_for_them() {
    let (mut bench, buttons) = (Bench::new(|_| {}), ["Undo", "Redo", "Keep", "Revert"]);
    buttons.iter().for_each(|it| bench.click(&[it]));
    assert_eq!(bench.take_actions(), []);
    (bench.status.can_undo, bench.status.can_redo) = (true, true);
    bench.status.marks = [(Entity::NONE, "Jump".into(), "height".into())].into();
    bench.settle();
    buttons.iter().for_each(|it| bench.click(&[it]));
    assert_eq!(bench.take_actions(), [Action::Undo, Action::Redo, Action::Keep, Action::Revert]);
}

#[test]
fn a_large_scene_lays_out_only_what_is_seen_and_is_searched_whole() {
    let mut bench = Bench::new(|app| {
        app.scene.spawn_batch((0..40_000).map(|_| Layer(1)));
        app.scene.spawn("needle", Transform::IDENTITY);
    });
    assert!(bench.shows("unnamed") && bench.texts.len() < 300);
    bench.click(&["60v1"]);
    assert!(bench.shows("Delete") && bench.shows("60v1"));
    bench.click(&["60v1"]);
    bench.type_over(&["Find among 40001 entities"], "eed");
    assert!(bench.shows("needle") && !bench.shows("unnamed"));
}

#[test]
fn modules_and_systems_are_switched_and_timed_only_on_show() {
    let mut bench = Bench::new(|app| app.host().pause_module("render", "it broke"));
    bench.click(&["Modules"]);
    bench.find(&["core", "running", "render", "faulted", "it broke"]);
    bench.click(&["render"]);
    bench.click(&["Systems"]);
    assert!(bench.app.systems().is_timing());
    bench.click(&["Input", "core.input", "PostUpdate", "core.world_transforms"]);
    let expected =
        [Action::Enable("render".into()), Action::Disable("core.world_transforms".into())];
    assert_eq!(bench.take_actions(), expected);
    bench.click(&["Entities"]);
    assert!(!bench.app.systems().is_timing());
}

#[test]
fn the_timeline_scrubs_loops_and_goes_back_to_the_fault() {
    let mut bench = Bench::new(|_| {});
    assert!(!bench.shows("Loop"));
    let mut timeline = Timeline::default();
    (timeline.first, timeline.position, timeline.last) = (100, 700, 700);
    (timeline.seconds, timeline.fault) = (10.0, Some(650));
    bench.status.timeline = Some(timeline);
    bench.settle();
    ["Pause", "Back", "Step", "Loop", "Back to the fault"].iter().for_each(|it| bench.click(&[it]));
    let last_seconds = Action::Loop(Some(520..=700));
    let expected =
        [Action::Pause, Action::Seek(699), Action::Step, last_seconds, Action::BackToFault];
    assert_eq!(bench.take_actions(), expected);

    let start = bench.find(&["Back to the fault"]).right_center();
    let (middle, beyond) = (start + egui::vec2(300.0, 0.0), start - egui::vec2(50.0, 0.0));
    bench.drag(PointerButton::Primary, middle, beyond);
    let [Action::Seek(there @ 101..700), Action::Seek(100)] = bench.take_actions()[..] else {
        panic!("a drag seeks")
    };
    bench.drag(PointerButton::Secondary, middle, beyond);
    assert_eq!(bench.take_actions(), [Action::Loop(Some(100..=there))]);
}

#[test]
fn a_closed_inspector_shows_only_news_and_cuts_that_short() {
    let mut bench = Bench::new(|_| {});
    bench.inspector.set_open(false);
    bench.settle();
    assert_eq!(bench.texts, []);

    let detail = ("é".repeat(5000) + "\n").repeat(1000);
    bench.inspector.set_problems(vec![Message { tone: Tone::Bad, title: "Broken".into(), detail }]);
    bench.settle();
    assert!(bench.shows("Broken") && bench.texts.iter().all(|(text, _)| text.len() < 200_000));
    bench.click(&["Hide"]);
    assert!(bench.texts.iter().all(|(text, _)| !text.contains('é')));
    bench.inspector.set_problems(Vec::new());
    bench.settle();
    assert_eq!(bench.texts, []);
}

#[test]
fn problems_are_copied_in_full_however_much_of_them_is_shown() {
    let (mut bench, errors) = (Bench::new(|_| {}), "error: no `slow` here\n".repeat(500));
    let problem = |title: &str, detail: &str| Message {
        tone: Tone::Bad,
        title: title.into(),
        detail: detail.into(),
    };
    bench.inspector.set_open(false);
    bench.inspector.set_problems(vec![problem("No build", &errors), problem("A panic", "at 3")]);
    bench.settle();
    bench.click(&["Copy"]);
    assert_eq!(bench.copied, format!("No build\n{errors}\nA panic\nat 3\n"));
}
