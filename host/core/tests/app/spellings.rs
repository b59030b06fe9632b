//! The short ways to write a system: `?`, ordering by functions, filters, and input inside a query.

use rekindle::{ErrorKind, InputState};

use crate::support::*;

#[derive(Reflect, Debug, PartialEq)]
struct Speed(f32);

#[derive(Reflect, Debug)]
struct Hero;

#[derive(Reflect, Debug)]
struct Frozen;

#[test]
fn the_input_and_resources_are_read_inside_a_query() {
    fn walk(app: &mut App) -> Result {
        for place in app.scene.query::<&mut Transform>().with::<Hero>() {
            let speed = app.resources.require::<Speed>()?.0;
            place.translation.x += app.input.axis(Key::Left, Key::Right) * speed;
        }
        Ok(())
    }
    let mut app = game();
    app.add_modules(DefaultModules).insert_resource(Speed(2.0)).add_system(Schedule::Update, walk);
    let hero = app.scene.spawn("hero", (Hero, Transform::IDENTITY));
    for event in [InputEvent::Press(Key::Right), InputEvent::Release(Key::Right)] {
        app.events.send(event);
        frame(&mut app);
    }
    assert_eq!(app.scene.require::<Transform>(hero).unwrap().translation.x, 2.0);
}

#[test]
fn the_field_has_the_input_that_each_phase_and_step_sees() {
    let mut app = game();
    app.add_modules(DefaultModules);
    for phase in Schedule::ALL {
        app.add_system(phase, |app| {
            assert_eq!(*app.input, app.input());
            note(u8::from(app.input.pressed(Key::A)));
        });
    }
    assert!(!app.input.held(Key::A));
    app.events.send(InputEvent::Press(Key::A));
    app.update(2.0 * STEP);
    assert_eq!(notes(), "0 1 1 1 1 1 0 0 0 1 1 1 1");
    assert!(app.input.held(Key::A));

    // The field never reads the resource while that is lent for writing.
    frame(&mut app);
    let state = app.resources.get_mut::<InputState>().unwrap();
    *state = InputState::default();
    assert!(app.input.held(Key::A));
    state.apply(InputEvent::Press(Key::B));
}

#[test]
fn an_error_pauses_the_module_as_a_panic_does() {
    fn hurry(app: &mut App) -> Result<(), Error> {
        app.commands.spawn("queued", ());
        app.resources.require_mut::<Speed>()?.0 += 1.0;
        Ok(())
    }
    let line = line!() - 3;
    let mut app = game_of(module("game", |app| _ = app.add_system(Schedule::Update, hurry)));
    assert_fails(app.try_update(STEP), &["`hurry`", "no resource `Speed`", &format!("rs:{line}:")]);
    assert!(app.scene.find("queued").is_some());

    let faults = boundary(&mut app);
    frame(&mut app);
    assert!(matches!(state_of(&app, "game"), ModuleState::Faulted(_)));
    app.insert_resource(Speed(0.0)).set_module_enabled("game", true);
    frame(&mut app);
    assert_eq!((faults.borrow().len(), app.resources.get()), (1, Some(&Speed(1.0))));
}

#[test]
fn a_system_may_return_any_error_or_never_return() {
    let failure_of = |add: fn(&mut App)| {
        let mut app = game();
        add(&mut app);
        app.try_update(STEP).unwrap_err()
    };
    let parsing = |app: &mut App| {
        app.add_system(Schedule::Update, |_| -> Result {
            note("x".parse::<u8>()?);
            Ok(())
        });
    };
    assert_mentions(failure_of(parsing), &["invalid digit"]);
    let panicking = |app: &mut App| _ = app.add_system(Schedule::Update, |_| panic!("never"));
    assert_mentions(failure_of(panicking), &["never"]);
}

#[test]
fn what_is_required_and_missing_is_named() {
    let mut app = game();
    let kind_of = |error: Error, words: &[&str]| {
        assert_mentions(&error, words);
        assert_mentions(&error, &["spellings.rs:"]);
        error.kind()
    };
    let none = app.scene.single::<&Hero>().unwrap_err();
    assert_eq!(kind_of(none, &["no entity matches `&Hero`"]), ErrorKind::NotFound);
    let hero = app.scene.spawn("hero", (Hero, Speed(1.0)));
    app.scene.single::<(&mut Speed, &Hero)>().unwrap().0.0 = 2.0;
    assert_eq!(app.scene.single_ref::<&Speed>(), Ok(&Speed(2.0)));
    app.scene.spawn("", Hero);
    let two = app.scene.single::<&Hero>().unwrap_err();
    assert_eq!(kind_of(two, &["2 entities"]), ErrorKind::Conflict);

    assert_eq!(app.scene.require_named("hero"), Ok(hero));
    kind_of(app.scene.require_named("heroine").unwrap_err(), &["`heroine`"]);
    kind_of(app.scene.require_mut::<Frozen>(hero).unwrap_err(), &["`hero` has no `Frozen`"]);
    app.scene.despawn(hero);
    kind_of(app.scene.require::<Speed>(hero).unwrap_err(), &["is gone"]);
    let both = app.resources.require_many::<(&mut Speed, &Hero)>().unwrap_err();
    kind_of(both, &["(&mut Speed, &Hero)"]);
}

fn steer(_: &mut App) {
    note("steer");
}

fn walk(_: &mut App) -> Result {
    note("walk");
    Ok(())
}

fn follow(_: &mut App) {
    note("follow");
}

#[test]
fn a_constraint_takes_functions_whatever_their_systems_are_called() {
    let mut app = game_of(module("game", |app| {
        app.add_system(Schedule::Update, follow).after((steer, walk));
        app.add_system(Schedule::Update, walk).named("game.walk");
        app.add_system(Schedule::Update, steer);
        app.add_system(Schedule::Update, steer).before(walk);
        app.add_system(Schedule::Last, steer).after_if_present(follow_nothing);
        app.add_system(Schedule::Update, says("first"))
            .before(steer)
            .before(String::from("game.walk"));
    }));
    fn follow_nothing(_: &mut App) {}
    assert_eq!(frame(&mut app), "first steer steer walk follow steer");

    let lonely = module("game", |app| _ = app.add_system(Schedule::Update, follow).after(walk));
    let mut app = game_of(lonely);
    assert_fails(app.try_update(STEP), &["`follow`", "spellings::walk`", "no such system"]);
    app.add_system(Schedule::Last, walk).named("late");
    assert_fails(app.try_update(STEP), &["`follow`", "another phase"]);
}

#[test]
fn a_tuple_of_systems_keeps_its_order_and_shares_its_rules() {
    let groups = |app: &mut App| {
        app.add_systems(Schedule::Update, (steer, walk)).run_if(|app| app.time.frame % 2 == 1);
        app.add_systems(Schedule::Update, (walk, steer)).run_if(|app| app.time.frame % 2 == 0);
        app.add_systems(Schedule::Update, (says("a"), says("b"))).priority(-1).after(follow);
        // This holds `steer` back, and the `walk` that follows it must wait too.
        app.add_system(Schedule::Update, follow).before(steer);
    };
    let mut app = game_of(module("game", groups));
    assert_eq!(frame(&mut app), "follow a b steer walk");
    reload(&mut app, module("game", groups));
    assert_eq!(frame(&mut app), "walk follow a b steer");
}

#[test]
fn filters_add_nothing_to_the_pattern() {
    let mut app = game();
    for number in 0..8u8 {
        let entity = app.scene.spawn("", Speed(number.into()));
        if number & 2 != 0 {
            app.scene.insert(entity, Hero);
        }
        if number & 4 != 0 {
            app.scene.insert(entity, Frozen);
        }
    }
    let speeds = || app.scene.query_ref::<&Speed>();
    assert_eq!(
        Vec::from_iter(speeds().with::<Hero>().without::<Frozen>().map(|it| it.0)),
        [2.0, 3.0]
    );
    // A filter may also come in the middle of a table.
    let order = Vec::from_iter(speeds().map(|it| it.0 as u8));
    for taken in 0..=8 {
        let mut rest = speeds();
        rest.by_ref().take(taken).for_each(drop);
        let expected = order[taken..].iter().copied().filter(|number| number & 2 != 0);
        assert!(rest.with::<Hero>().map(|it| it.0 as u8).eq(expected), "{taken}");
    }
    let frozen_heroes = app.scene.query::<Filtered<&mut Speed, (With<Hero>, With<Frozen>)>>();
    assert_eq!(frozen_heroes.chunks().map(|speeds| speeds.len()).sum::<usize>(), 2);
}

#[test]
fn views_that_could_overlap_say_so_before_they_do() {
    type Heroes<'a> = Filtered<&'a mut Speed, With<Hero>>;
    let mut app = game();
    app.scene.views::<(Heroes, Filtered<&Speed, Without<Hero>>)>();
    app.scene.views::<(Heroes, &Transform)>();
    assert_eq!(logged(), [""; 0]);

    for _ in 0..2 {
        app.scene.views::<(Heroes, Filtered<&Speed, With<Frozen>>)>();
    }
    let [warning] = &logged()[..] else { panic!("there should be one warning") };
    assert_mentions(warning, &["WARN", "With<Frozen>", "`Without`"]);
    app.scene.spawn("", (Speed(0.0), Hero, Frozen));
    assert!(app.scene.try_views::<(Heroes, Filtered<&Speed, With<Frozen>>)>().is_err());
}
