//! States: entering, leaving, and keeping one's place.

use crate::support::*;

#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
#[reflect(name = "t::Screen")]
enum Screen {
    Title,
    Level(u8),
}

fn screens(app: &mut App) {
    app.add_state(Screen::Title);
    app.on_enter(Screen::Title, |app| {
        note("+title");
        let menu = app.scene.spawn("menu", During(Screen::Title));
        let button = app.scene.spawn("button", ());
        app.scene.set_parent(button, menu);
    });
    app.on_exit(Screen::Title, |app| note(format!("-title({})", names(app))));
    app.on_enter(Screen::Level, |app| {
        let level = app.state::<Screen>();
        note(format!("+{level:?}({})", names(app)));
        app.scene.spawn("map", During(level));
    });
    app.on_enter(Screen::Level(2), says("+boss"));
    app.on_exit(Screen::Level, |app| note(format!("-{:?}", app.state::<Screen>())));
    app.add_system(Schedule::Update, says("title")).run_if(in_state(Screen::Title));
    app.add_system(Schedule::Update, says("play")).run_if(in_state(Screen::Level));
}

fn names(app: &App) -> String {
    let mut all = Vec::from_iter(app.scene.entities().filter_map(|it| app.scene.name(it)));
    all.sort_unstable();
    all.join(",")
}

fn in_level(number: u8) -> App {
    let mut app = game_of(module("game", screens));
    app.set_state(Screen::Level(number));
    frame(&mut app);
    app
}

#[test]
fn a_change_exits_then_despawns_then_enters() {
    let mut app = game_of(module("game", screens));
    assert_eq!(app.state::<Screen>(), Screen::Title);
    assert_eq!([frame(&mut app), frame(&mut app)], ["+title title", "title"]);

    app.scene.spawn("prize", During(Screen::Level(2)));
    app.set_state(Screen::Level(9));
    app.commands.set_state(Screen::Level(1));
    assert_eq!(app.state::<Screen>(), Screen::Title);
    assert_eq!(frame(&mut app), "-title(button,menu,prize) +Level(1)(prize) play");
    app.set_state(Screen::Level(2));
    assert_eq!(frame(&mut app), "-Level(1) +Level(2)(prize) +boss play");
    app.set_state(Screen::Level(2));
    assert_eq!([frame(&mut app), frame(&mut app)], ["-Level(2) +Level(2)() +boss play", "play"]);
}

#[test]
fn writing_the_resource_changes_the_state() {
    let mut app = in_level(1);
    app.set_value("Screen", &Value::of(&Screen::Level(1))).unwrap();
    assert_eq!(frame(&mut app), "play");
    app.set_value("Screen", &Value::of(&Screen::Title)).unwrap();
    assert_eq!(frame(&mut app), "-Level(1) +title title");
}

#[test]
fn a_state_that_is_set_on_entering_comes_in_the_next_frame() {
    let mut app = game_of(module("game", |app| {
        screens(app);
        app.on_enter(Screen::Title, |app| app.set_state(Screen::Level(1)));
    }));
    assert_eq!(frame(&mut app), "+title title");
    assert_eq!(frame(&mut app), "-title(button,menu) +Level(1)() play");
}

#[test]
fn a_reload_a_restore_and_a_restart_enter_nothing_again() {
    let mut app = in_level(2);
    let saved = app.snapshot().unwrap();
    reload(&mut app, module("game", screens));
    assert_eq!([frame(&mut app), names(&app)], ["play", "map"]);

    app.set_state(Screen::Title);
    frame(&mut app);
    app.restore(&saved).unwrap();
    assert_eq!([frame(&mut app), names(&app)], ["play", "map"]);

    // A change that is only asked for is kept too.
    app.set_state(Screen::Level(2));
    let mut app = restarted(&app, module("game", screens));
    reload(&mut app, module("game", screens));
    assert_eq!(frame(&mut app), "-Level(2) +Level(2)() +boss play");

    app.reset();
    assert_eq!([frame(&mut app), names(&app)], ["+title title", "button,menu"]);
}

#[test]
fn the_state_and_its_entities_follow_an_edit_to_its_type() {
    #[derive(Reflect, Clone, Copy, Debug, PartialEq)]
    #[reflect(name = "t::Mode", was = "t::Screen")]
    enum Mode {
        Credits,
        #[reflect(was = "Level")]
        Stage(u32),
        #[reflect(was = "Title")]
        Menu,
    }
    let mut app = in_level(2);
    let edited = |app: &mut App| {
        app.add_state(Mode::Menu).on_enter(Mode::Stage, says("+stage"));
        app.on_exit(Mode::Stage, says("-stage"));
    };
    reload(&mut app, module("game", edited));
    assert_eq!([frame(&mut app), names(&app)], ["", "map"]);
    assert_eq!(app.state::<Mode>(), Mode::Stage(2));
    app.set_state(Mode::Credits);
    assert_eq!([frame(&mut app), names(&app)], ["-stage", ""]);
}

#[test]
fn an_edit_to_the_initial_state_moves_the_running_game_and_no_saved_one() {
    let edited = |app: &mut App| {
        screens(app);
        app.insert_resource(Screen::Level(3));
    };
    let mut app = in_level(1);
    let saved = app.snapshot().unwrap();
    reload(&mut app, module("game", edited));
    assert_eq!(frame(&mut app), "-Level(1) +Level(3)() play");
    app.restore(&saved).unwrap();
    assert_eq!((frame(&mut app), app.state::<Screen>()), ("play".into(), Screen::Level(1)));
}

#[test]
fn a_change_that_a_fault_cuts_short_is_finished_once_that_is_mended() {
    let mut app = game_of(module("game", |app| {
        screens(app);
        app.on_enter(Screen::Level, |_| Err("no such level"));
    }));
    app.add_module(module("music", |app| _ = app.on_enter(Screen::Level, says("+music"))));
    let faults = boundary(&mut app);
    frame(&mut app);
    app.set_state(Screen::Level(1));
    assert_eq!(frame(&mut app), "-title(button,menu) +Level(1)() +music");
    assert_eq!([frame(&mut app), faults.borrow()[0].message.clone()], ["", "no such level"]);

    reload(&mut app, module("game", screens));
    assert_eq!([frame(&mut app), frame(&mut app)], ["+Level(1)() +music play", "play"]);
    assert_eq!(names(&app), "map");
}

#[test]
fn two_modules_may_add_one_state() {
    let mut app = game_of(module("game", screens));
    app.add_module(module("menus", |app| _ = app.add_state(Screen::Title)));
    assert_eq!(frame(&mut app), "+title title");
    app.set_state(Screen::Level(1));
    assert_eq!(frame(&mut app), "-title(button,menu) +Level(1)() play");
    assert_eq!(names(&app), "map");
}

#[test]
fn a_state_that_was_never_added_is_named() {
    let mut app = game();
    assert_mentions(panic_of(|| app.set_state(Screen::Title)), &["`Screen`", "add_state"]);
    app.add_system(Schedule::Update, says("title")).run_if(in_state(Screen::Title));
    assert_fails(app.try_update(STEP), &["`Screen`", "add_state"]);
}
