//! Timers, tweens and the time scale.

use rekindle::schema::{Kind, Schema};

use crate::support::*;

#[test]
fn a_timer_runs_out_in_the_frame_that_completes_its_time() {
    for rate in [30u16, 50, 60, 100, 144] {
        let frames_of = |mut timer: Timer| {
            Vec::from_iter((1..=rate * 3).filter(|_| timer.tick(1.0 / f32::from(rate))))
        };
        assert_eq!(frames_of(Timer::once(1.0)), [rate]);
        assert_eq!(frames_of(Timer::repeating(1.0)), [rate, rate * 2, rate * 3]);
    }
}

#[test]
fn a_timer_carries_time_over_and_takes_any_length() {
    let mut timer = Timer::repeating(2.0);
    assert_eq!((timer.tick_count(6.5), timer.share(), timer.remaining()), (3, 0.25, 1.5));
    timer.restart();
    assert_eq!((timer.tick(f32::NAN), timer.tick(-1.0), timer.remaining()), (false, false, 2.0));

    let mut instant = Timer::default();
    assert!(instant.is_finished() && instant.share() == 1.0);
    assert_eq!([instant.tick(0.0), instant.tick(1.0)], [true, false]);
    assert_eq!(Timer::repeating(0.0).tick_count(1.0), 1);

    let mut done = Timer::once(1.0);
    done.tick(1.0);
    done.seconds = 2.0;
    assert!(done.is_finished() && !done.tick(5.0));
}

#[test]
fn each_curve_leads_from_0_to_1_without_a_jump() {
    let Kind::Enum(variants) = Schema::of::<Ease>().root().kind.clone() else { unreachable!() };
    for name in variants.into_iter().map(|variant| variant.name) {
        let ease: Ease = Value::Variant(name.clone(), Vec::new()).to().unwrap();
        assert_eq!([-1.0, 0.0, 1.0, 2.0].map(|share| ease.at(share)), [0.0, 0.0, 1.0, 1.0]);
        let points = Vec::from_iter((0..=10_000u16).map(|at| ease.at(f32::from(at) / 10_000.0)));
        assert!(points.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.003), "{name}");
        let overshoots = points.iter().any(|point| !(-1e-6..=1.000_001).contains(point));
        assert_eq!(overshoots, name.ends_with("Back") || name.ends_with("Elastic"), "{name}");
        assert_eq!(ease.at(0.1) < 0.09, name.starts_with("In") || name == "OutBounce", "{name}");
    }
    let at_a_quarter = [Ease::InQuad, Ease::OutQuad, Ease::InOutQuad].map(|ease| ease.at(0.25));
    assert_eq!(at_a_quarter, [0.0625, 0.4375, 0.125]);
}

#[test]
fn a_tween_arrives_repeats_turns_and_changes_course() {
    let course = |mut tween: Tween<f32>| [1.0, 2.0, 2.0, 8.0].map(|delta| tween.tick(delta));
    let tween = Tween::new(0.0, 8.0, 4.0);
    assert_eq!(course(tween), [2.0, 6.0, 8.0, 8.0]);
    assert_eq!(course(tween.repeating()), [2.0, 6.0, 2.0, 2.0]);
    assert_eq!(course(tween.back_and_forth()), [2.0, 6.0, 6.0, 6.0]);

    let mut tween = tween;
    tween.tick(2.0);
    tween.go_to(0.0);
    assert_eq!((tween.tick(1.0), tween.is_finished()), (3.0, false));

    let end = Transform::from_xyz(0.1, 0.7, 1e7).with_rotation(Quat::from_rotation_y(2.0));
    let mut tween = Tween::new(Transform::from_xyz(1e7, 3.0, 0.1), end, 1.0);
    assert!(tween.tick(0.5).rotation.abs_diff_eq(Quat::from_rotation_y(1.0), 1e-5));
    assert_eq!((tween.tick(0.5), tween.is_finished()), (end, true));
}

#[test]
fn timers_and_tweens_keep_their_time_when_their_numbers_are_edited() {
    #[derive(Reflect)]
    struct Lift {
        bell: Timer,
        height: Tween<f32>,
    }
    let lift = |bell, top| {
        module("game", move |app| {
            let height = Tween::new(0.0, top, 4.0);
            app.insert_resource(Lift { bell: Timer::once(bell), height });
            app.add_system(Schedule::Update, |app| -> Result {
                let Lift { bell, height } = app.resources.require_mut()?;
                note(format!("{} {}", bell.tick(1.0), height.tick(1.0)));
                Ok(())
            });
        })
    };
    let mut app = game_of(lift(9.0, 4.0));
    assert_eq!(frame(&mut app), "false 1");
    let saved = app.snapshot().unwrap();
    reload(&mut app, lift(2.0, 40.0));
    assert_eq!([frame(&mut app), frame(&mut app)], ["true 20", "false 30"]);
    app.restore(&saved).unwrap();
    assert_eq!(frame(&mut app), "true 20");
}

/// The game's seconds, and its fixed steps, in a frame of a tenth of a second.
fn pace(app: &mut App) -> (f32, u64) {
    let before = app.time.fixed_step;
    app.update(0.1);
    (app.time.delta, app.time.fixed_step - before)
}

#[test]
fn the_time_scale_holds_through_a_reload_a_restore_and_a_restart() {
    let slowing = || {
        module("game", |app| {
            let slow_down = |app: &mut App| app.set_time_scale(0.5);
            app.add_system(Schedule::Update, slow_down).run_if(|app| app.time.frame == 2);
        })
    };
    let mut app = game_of(slowing());
    assert_eq!([pace(&mut app), pace(&mut app), pace(&mut app)], [(0.1, 6), (0.1, 6), (0.05, 3)]);
    let saved = app.snapshot().unwrap();
    reload(&mut app, slowing());
    assert_eq!(pace(&mut app), (0.05, 3));
    assert_eq!(pace(&mut restarted(&app, slowing())), (0.05, 3));

    app.set_time_scale(0.0);
    let elapsed = app.time.elapsed;
    assert_eq!((pace(&mut app), app.time.elapsed, app.real_delta()), ((0.0, 0), elapsed, 0.1));
    app.restore(&saved).unwrap();
    assert_eq!(pace(&mut app), (0.05, 3));
    app.reset();
    assert_eq!(pace(&mut app), (0.1, 6));
}

#[test]
fn a_time_scale_that_is_no_speed_is_refused() {
    let mut app = game_of(with_resource(TimeScale::default));
    assert_mentions(panic_of(|| app.set_time_scale(-1.0)), &["negative", "-1"]);
    app.set_value("TimeScale.factor", &Value::F32(f32::NAN)).unwrap();
    assert_eq!([pace(&mut app), pace(&mut app)], [(0.1, 6), (0.1, 6)]);
    assert_eq!(logged().iter().filter(|line| line.contains("TimeScale.factor")).count(), 1);
}

#[test]
fn a_press_during_a_pause_does_not_wait_for_the_next_fixed_step() {
    let mut app = game();
    app.add_modules(DefaultModules);
    app.add_system(Schedule::FixedUpdate, says("jump")).run_if(|app| app.input.pressed(Key::Space));
    app.add_system(Schedule::Update, says("menu")).run_if(|app| app.input.pressed(Key::Space));
    let tap = |app: &mut App| {
        app.events.send(InputEvent::Press(Key::Space));
        app.events.send(InputEvent::Release(Key::Space));
        frame(app)
    };
    app.set_time_scale(0.0);
    assert_eq!(tap(&mut app), "menu");
    app.set_time_scale(1.0);
    assert_eq!([frame(&mut app), tap(&mut app)], ["", "jump menu"]);
}
