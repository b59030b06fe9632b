//! What safe code might try, and must not get away with.

use std::cell::{Cell, RefCell};
use std::mem::swap;
use std::rc::Rc;

use crate::support::*;

const MOVED: &[&str] = &["moved out", "swapped"];

#[test]
fn two_games_with_swapped_parts_refuse_to_run() {
    let (mut one, mut two) = (game(), game());
    one.scene.spawn("mine", 1u8);
    swap(&mut one.scene, &mut two.scene);
    assert_mentions(panic_of(|| one.update(STEP)), MOVED);
    assert_mentions(panic_of(|| two.remove_module("any")), MOVED);
    swap(&mut one.scene, &mut two.scene);
    one.update(STEP);
    assert_eq!(all::<u8>(&one), [1]);
}

#[test]
fn a_part_of_the_embedders_app_keeps_its_game_alive() {
    let mut app = game_with([String::from("alive")]);
    app.scene.spawn("", Token::new(1));
    let scene = std::mem::replace(&mut app.scene, App::new().scene);
    drop(app);
    assert_eq!(scene.query_ref::<&String>().collect::<Vec<_>>(), ["alive"]);
    drop(scene);
    assert_eq!(Token::alive(), 0);
}

#[test]
fn a_part_that_is_moved_out_of_a_system_is_dead() {
    let loot = Rc::new(RefCell::new(App::new().scene));
    let stash = Rc::clone(&loot);
    let mut app = game_of(module("thief", move |app| {
        let stash = Rc::clone(&stash);
        app.add_system(Schedule::Update, move |app| swap(&mut app.scene, &mut stash.borrow_mut()));
    }));
    app.update(STEP);
    assert_mentions(panic_of(|| loot.borrow().len()), MOVED);
    app.remove_module("thief");
    assert_mentions(panic_of(|| loot.borrow().len()), MOVED);
    drop(app);
    assert_mentions(panic_of(|| loot.borrow_mut().spawn("", ())), MOVED);
}

#[test]
fn a_whole_app_that_is_moved_out_of_a_system_is_dead() {
    let mut app = game_of(module("thief", |app| {
        app.add_system(Schedule::Update, |app| {
            let mut taken = std::mem::replace(app, App::new());
            note(panic_of(|| taken.scene.len()));
            note(panic_of(|| taken.remove_module("thief")));
            app.update(STEP);
        });
    }));
    assert_eq!(frame(&mut app).matches("moved out").count(), 2);
    assert!(app.remove_module("thief"));
}

#[test]
fn one_modules_part_is_dead_in_anothers_app() {
    let loot = Rc::new(RefCell::new(App::new().resources));
    let mut app = game();
    for name in ["one", "two"] {
        let loot = Rc::clone(&loot);
        app.add_module(module(name, |_| {}).on_start(move |app| {
            swap(&mut app.resources, &mut loot.borrow_mut());
            if name == "two" {
                note(panic_of(|| app.resources.contains::<u8>()));
            }
        }));
    }
    assert_mentions(notes(), MOVED);
}

#[test]
fn a_frame_cannot_run_inside_a_frame_or_a_method() {
    let nested = |app: &mut App| {
        note(app.try_update(STEP).unwrap_err());
        note(app.start().unwrap_err());
    };
    let mut app = game_of(module("m", nested).on_start(nested).on_suspend(nested));
    app.add_system(Schedule::Update, nested);
    app.update(STEP);
    app.remove_module("m");
    assert_eq!((notes().matches("only the embedder may call it").count(), app.time.frame), (8, 1));
}

#[test]
fn a_system_cannot_act_as_the_owner() {
    let mut app = game();
    app.add_system(Schedule::Update, |app| _ = app.host().reload_module(with_type::<u8>(), false));
    assert_fails(app.try_update(STEP), &["only the `App` from `App::new`"]);
}

#[test]
fn a_system_may_run_a_game_of_its_own() {
    let mut app = game();
    app.insert_resource(1u8).add_system(Schedule::Update, |app| {
        let outer = app.get_resource_mut::<u8>().unwrap();
        let mut inner = App::new();
        inner.insert_resource(5u8).update(STEP);
        *outer += inner.get_resource::<u8>().unwrap();
    });
    app.update(STEP);
    assert_eq!(app.get_resource::<u8>(), Some(&6));
}

#[test]
fn a_types_first_use_moves_nothing_that_is_borrowed() {
    fn use_many<const N: usize>(app: &App) -> usize {
        app.scene.query_ref::<(&[u8; N], &[u16; N], &[u32; N], &[u64; N])>().count()
    }
    let mut app = game_with([String::from("borrowed")]);
    app.insert_resource(vec![1u8]);
    let (resource, mut query) = (app.get_resource::<Vec<u8>>(), app.scene.query_ref::<&String>());
    let uses = [use_many::<1>, use_many::<2>, use_many::<3>, use_many::<4>, use_many::<5>];
    assert_eq!(uses.map(|count| count(&app)), [0; 5]);
    (0..100).for_each(|_| _ = app.commands.spawn("", ()));
    assert_eq!((resource.unwrap()[0], query.next().unwrap().as_str()), (1, "borrowed"));
}

#[test]
fn another_version_of_a_type_in_use_is_refused_and_never_misread() {
    versions! { "t::Word": struct Text(String); struct Number(u64); }
    let mut app = game_of(with_resource(|| Text("text".into())));
    app.add_module(module("other", |app| {
        app.add_system(Schedule::Update, |app| {
            note(app.resources.try_get::<Number>().unwrap_err());
        });
    }));
    assert_mentions(frame(&mut app), &["t::Word", "`game`", "`other`"]);
    assert_fails(app.resources.try_get::<Number>(), &["t::Word"]);
    assert_eq!(shown(&app, "Word.0"), "\"text\"");
}

#[test]
fn a_type_that_only_the_embedder_has_read_is_not_misread_after_it_changes() {
    versions! { "t::Word": struct Text(String); struct Number(u64); }
    let mut app = game_of(module("late", |app| {
        app.add_system(Schedule::Update, |app| _ = app.insert_resource(Number(7)));
    }));
    assert_eq!(app.get_resource::<Text>(), None);
    app.update(STEP);
    assert_fails(app.resources.try_get::<Text>(), &["t::Word"]);
}

#[test]
fn a_type_with_hidden_fields_belongs_to_one_module() {
    #[derive(Reflect, Default)]
    struct Private(#[reflect(skip)] &'static str, u8);
    let mut app = game_of(with_resource(|| Private("mine", 1)));
    let other = module("other", |app| _ = app.register_type::<Private>());
    assert_fails(app.try_add_module(other), &["Private", "`game` alone"]);
    assert_eq!(app.get_resource::<Private>().unwrap().0, "mine");
}

#[test]
fn a_condition_that_removes_the_replacing_module_gets_the_original() {
    let mut app = game_of(module("a", |app| {
        named(app, "s").run_if(|app| {
            app.commands.add(|app| _ = app.remove_module("b"));
            true
        });
    }));
    app.add_module(module("b", |app| app.systems().replace("s", says("replacement")).unwrap()));
    assert_eq!(frame(&mut app), "s");
}

#[test]
fn the_unused_lane_of_a_vector_is_set() {
    versions!("app::Wide": struct One(Vec3A); struct Two(Vec3A, Vec3A););
    // SAFETY: a `Vec3A` is four floats wide on every target that has the fourth as a lane.
    #[allow(unsafe_code)]
    let lanes = |vector: &Vec3A| unsafe { *std::ptr::from_ref(vector).cast::<[f32; 4]>() };
    let mut app = game_with((0..64).map(|_| One(Vec3A::splat(1.0))));
    app.restore(&app.snapshot().unwrap()).unwrap();
    assert!(app.scene.query::<&One>().all(|one| lanes(&one.0) == [1.0, 1.0, 1.0, 0.0]));
    reload(&mut app, with_type::<Two>());
    assert!(
        app.scene.query::<&Two>().all(|two| lanes(&two.0)[3] == 0.0 && lanes(&two.1) == [0.0; 4])
    );
}

#[test]
fn a_logger_that_panics_leaves_no_dropped_value_behind() {
    #[derive(Reflect)]
    struct Bomb(Token);
    impl Drop for Bomb {
        fn drop(&mut self) {
            panic!("{UNLOGGABLE}");
        }
    }
    let mut app = game_with([Bomb(Token::new(1))]);
    assert!(app.scene.despawn(app.scene.find("e0").unwrap()));
    assert!(app.scene.is_empty());
    drop(app);
    assert_eq!(Token::alive(), 0);
}

#[test]
fn a_spawn_that_is_queued_before_a_restore_goes_with_the_rest() {
    let mut app = game();
    let empty = app.snapshot().unwrap();
    app.commands.spawn("late", 1u8);
    app.restore(&empty).unwrap();
    app.update(STEP);
    assert!(app.scene.is_empty());
}

#[test]
fn a_logger_that_panics_does_not_give_a_sent_event_back() {
    #[derive(Reflect)]
    struct Touchy(u8);
    impl Default for Touchy {
        fn default() -> Self {
            panic!("{UNLOGGABLE}");
        }
    }
    #[derive(Reflect)]
    #[reflect(name = "t::Hit")]
    struct Old(Token);
    #[derive(Reflect)]
    #[reflect(name = "t::Hit")]
    struct New(Token, Touchy);

    let app = game_of(module("reader", |_| {}).on_start(|app| app.events.register::<New>()));
    let sent = app.events.try_send(Old(Token::new(1)));
    drop(app);
    assert_eq!((Token::alive(), sent), (0, Ok(())));
}

#[test]
fn a_logger_that_panics_does_not_stop_a_restore_half_way() {
    versions! { "t::Word": struct Old { text: String } struct New { text: String, unloggable: u8 } }
    let snapshot = game_of(with_resource(|| Old { text: "saved".into() })).snapshot().unwrap();
    let mut app = game_of(with_resource(|| New { text: "saved".into(), unloggable: 1 }));
    app.get_resource_mut::<New>().unwrap().text = "live".into();
    let restored = app.restore(&snapshot);
    assert_eq!(app.get_resource::<New>().unwrap().text, "saved");
    restored.unwrap();
}

#[test]
fn a_module_from_resume_is_not_taken_back_while_it_resumes() {
    #[derive(Reflect)]
    struct Claim;
    impl Service for Claim {
        type Reply = ();
    }
    #[derive(Reflect)]
    struct Prize;
    impl Service for Prize {
        type Reply = ();
    }
    for adds_at_first in [false, true] {
        let adds = Rc::new(Cell::new(adds_at_first));
        let parent = module("parent", |_| {}).on_resume(move |app| {
            let adds = Rc::clone(&adds);
            let child = module("child", |_| {}).on_suspend(says("suspended"));
            app.add_module(child.on_resume(move |app| {
                note("(");
                if adds.replace(true) {
                    app.add_module(module("grandchild", |_| {}));
                }
                note(")");
            }));
        });
        let mut app = game_of(parent.on_suspend(|app| _ = app.call(&Claim)));
        app.add_service(|app, Claim| _ = app.try_add_service(|_, Prize| ()));

        // It is refused only after `suspend`, so the old builds resume once more.
        let next = module("parent", |app| _ = app.add_service(|_, Prize| ()));
        assert_fails(try_reload(&mut app, next, false), &["one provider"]);
        assert_eq!(notes(), "( ) suspended ( ) suspended ( )");
        assert!(app.has_module("grandchild"));
    }
}
