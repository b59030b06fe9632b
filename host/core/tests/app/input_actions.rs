//! Named actions, and the keys that a player binds to them.

use InputEvent::{Press, Release};
use Key::{A, J, Left, LeftStickLeft, PadNorth, PadSouth, PadWest, Space, X};

use crate::input::game;
use crate::support::*;

const LEFT: Action = Action::new("left", &[A, Left, LeftStickLeft]);
const JUMP: Action = Action::new("jump", &[Space, PadSouth]);
const DASH: Action = Action::new("dash", &[X, PadWest]);

fn with_actions(actions: &'static [Action]) -> Closures {
    module("game", move |app| _ = app.add_actions(actions))
}

#[test]
fn an_action_is_held_until_its_last_key_goes_up_and_follows_a_stick() {
    let (mut app, mut player) = game();
    let stick = InputEvent::Pad { pad: 0, key: LeftStickLeft, value: 0.25 };
    for (events, expected) in [
        (&[Press(A), Press(Left)][..], (true, true, false, 1.0)),
        (&[Release(A)], (false, true, false, 1.0)),
        (&[Release(Left)], (false, false, true, 0.0)),
        (&[Press(A), Release(A)], (true, true, true, 1.0)),
        (&[stick], (false, false, false, 0.25)),
    ] {
        player.frame(&mut app, STEP, events);
        let seen = (
            app.input.pressed(LEFT),
            app.input.held(LEFT),
            app.input.released(LEFT),
            app.input.value(LEFT),
        );
        assert_eq!(seen, expected, "{events:?}");
    }
}

#[test]
fn a_new_key_replaces_those_of_its_device_and_its_former_action_gets_the_old_one() {
    let mut app = game_of(with_actions(&[LEFT, JUMP, DASH]));
    LEFT.rebind(&mut app, J);
    JUMP.rebind(&mut app, PadWest);
    assert_eq!(LEFT.keys(&app), [J, LeftStickLeft]);
    assert_eq!([JUMP.keys(&app), DASH.keys(&app)], [[Space, PadWest], [X, PadSouth]]);
    app.persistent::<Bindings>().chosen.clear();
    assert_eq!(JUMP.keys(&app), [Space, PadSouth]);
}

#[test]
fn a_players_choice_outlasts_all_and_other_actions_follow_the_code() {
    const EDITED: [Action; 2] = [Action::new("jump", &[A]), Action::new("dash", &[PadNorth])];
    let folder = tempfile::tempdir().unwrap();
    let launch = |actions| {
        let mut app = game().0;
        app.host().set_save_dir(folder.path());
        app.add_module(with_actions(actions));
        app
    };
    let mut app = launch(&[JUMP, DASH]);
    let save = app.snapshot().unwrap();
    JUMP.rebind(&mut app, J);
    app.restore(&save).unwrap();
    app.reset();
    reload(&mut app, with_actions(&EDITED));
    let keys = |app: &App| EDITED.map(|action| action.keys(app).to_vec());
    assert_eq!(keys(&app), [vec![J, PadSouth], vec![PadNorth]]);
    drop(app);
    assert_eq!(keys(&launch(&EDITED)), [vec![J, PadSouth], vec![PadNorth]]);
}
