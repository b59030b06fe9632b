//! From what the system says of its gamepads to the game's input: their numbers, and the dead zones.

#[cfg(any(windows, target_os = "macos"))]
mod gilrs_source;
#[cfg(target_os = "linux")]
mod linux;

use rekindle::glam::Vec2;
use rekindle::{Input, InputEvent, InputQueue, Key};

/// How far a stick or a trigger may be from rest, and count as untouched.
const DEAD_ZONE: f32 = 0.15;
/// Values are rounded to so many steps, which keeps a sensor's noise out of recordings.
const STEPS: f32 = 128.0;

/// For each stick, its keys for right, left, up and down.
const STICKS: [[Key; 4]; 2] = [
    [Key::LeftStickRight, Key::LeftStickLeft, Key::LeftStickUp, Key::LeftStickDown],
    [Key::RightStickRight, Key::RightStickLeft, Key::RightStickUp, Key::RightStickDown],
];

/// Something that has happened to a gamepad.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Connected,
    Disconnected,
    /// A button or a trigger, from 0 to 1.
    Button(Key, f32),
    /// A position in [`STICKS`], and how far that stick is to the right, from -1 to 1.
    StickX(usize, f32),
    /// The same, upward.
    StickY(usize, f32),
}

/// The system's gamepads.
trait Source {
    /// Tells what has happened since the last call, without waiting. The number is the source's own for the device.
    fn poll(&mut self, tell: &mut dyn FnMut(usize, Change));
}

pub struct Gamepads {
    source: Option<Box<dyn Source>>,
    /// By the game's numbers.
    pads: [Option<Pad>; Input::MAX_GAMEPADS as usize],
}

struct Pad {
    /// The source's number for it.
    device: usize,
    sticks: [Vec2; 2],
    /// What the game was last told of each of [`Key::GAMEPAD`].
    told: [f32; Key::GAMEPAD.len()],
}

impl Gamepads {
    /// Those of this machine, unless `REKINDLE_GAMEPADS` is 0.
    pub fn of_system() -> Self {
        let is_off = std::env::var_os("REKINDLE_GAMEPADS").is_some_and(|value| value == "0");
        Self { source: if is_off { None } else { system_source() }, pads: Default::default() }
    }

    pub fn poll(&mut self, input: &mut InputQueue) {
        let Self { source: Some(source), pads } = self else { return };
        source.poll(&mut |device, change| {
            let known =
                pads.iter().position(|pad| pad.as_ref().is_some_and(|it| it.device == device));
            match (change, known) {
                (Change::Connected, None) => connect(pads, device, input),
                (Change::Disconnected, Some(number)) => {
                    pads[number] = None;
                    input.push(InputEvent::PadDisconnected(number as u8));
                }
                (_, Some(number)) => {
                    if let Some(pad) = &mut pads[number] {
                        pad.follow(number as u8, change, input);
                    }
                }
                (_, None) => {}
            }
        });
    }
}

fn connect(pads: &mut [Option<Pad>], device: usize, input: &mut InputQueue) {
    let Some(number) = pads.iter().position(Option::is_none) else {
        return log::warn!("a gamepad is ignored, since a game has at most {}", pads.len());
    };
    pads[number] = Some(Pad { device, sticks: Default::default(), told: Default::default() });
    input.push(InputEvent::PadConnected(number as u8));
}

impl Pad {
    fn follow(&mut self, number: u8, change: Change, input: &mut InputQueue) {
        let stick = match change {
            Change::Button(key, value) => return self.tell(number, key, beyond_rest(value), input),
            Change::StickX(stick, x) => {
                self.sticks[stick].x = x;
                stick
            }
            Change::StickY(stick, y) => {
                self.sticks[stick].y = y;
                stick
            }
            Change::Connected | Change::Disconnected => return,
        };
        // The dead zone is round, so that it does not bend a direction.
        let (direction, length) = self.sticks[stick].normalize_and_length();
        let Vec2 { x, y } = direction * beyond_rest(length);
        for (key, value) in STICKS[stick].into_iter().zip([x, -x, y, -y]) {
            self.tell(number, key, value, input);
        }
    }

    fn tell(&mut self, pad: u8, key: Key, value: f32, input: &mut InputQueue) {
        let Some(place) = Key::GAMEPAD.iter().position(|&other| other == key) else { return };
        let value = if value > 0.0 { (value * STEPS).round() / STEPS } else { 0.0 };
        if std::mem::replace(&mut self.told[place], value) != value {
            input.push(InputEvent::Pad { pad, key, value });
        }
    }
}

/// 0 within the dead zone, and from there evenly up to 1.
fn beyond_rest(distance: f32) -> f32 {
    ((distance - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
}

fn system_source() -> Option<Box<dyn Source>> {
    #[cfg(target_os = "linux")]
    let source = linux::source();
    #[cfg(any(windows, target_os = "macos"))]
    let source = gilrs_source::source();
    #[cfg(not(any(windows, target_os = "macos", target_os = "linux")))]
    let source = Err::<Box<dyn Source>, _>("this system is not supported");
    source.inspect_err(|error| log::warn!("gamepads cannot be used: {error}")).ok()
}

#[cfg(test)]
mod tests {
    use rekindle::prelude::*;

    use super::*;

    impl Source for Vec<(usize, Change)> {
        fn poll(&mut self, tell: &mut dyn FnMut(usize, Change)) {
            self.drain(..).for_each(|(device, change)| tell(device, change));
        }
    }

    struct Game(App, Gamepads, InputQueue);

    impl Game {
        fn new() -> Self {
            let mut app = App::new();
            app.add_modules(DefaultModules);
            Self(app, Gamepads { source: None, pads: Default::default() }, InputQueue::default())
        }

        fn frame(&mut self, changes: &[(usize, Change)]) -> &App {
            let Self(app, gamepads, queue) = self;
            gamepads.source = Some(Box::new(changes.to_vec()));
            gamepads.poll(queue);
            queue.take(app).into_iter().for_each(|event| app.events.send(event));
            app.update(0.01);
            app
        }
    }

    #[test]
    fn a_gamepad_keeps_its_number_and_a_new_one_gets_the_lowest_that_is_free() {
        let (mut game, south) = (Game::new(), Change::Button(Key::PadSouth, 1.0));
        game.frame(&[(70, Change::Connected), (71, Change::Connected), (70, south)]);
        let app = game.frame(&[(70, Change::Disconnected), (71, Change::Connected)]);
        assert!(app.input().released(Key::PadSouth));
        assert!(app.gamepad(0).is_none() && app.gamepad(1).is_some() && app.gamepad(2).is_none());

        let app = game.frame(&[(72, Change::Connected), (72, south), (70, south)]);
        let pressed = [0, 1].map(|pad| app.gamepad(pad).unwrap().pressed(Key::PadSouth));
        assert_eq!(pressed, [true, false]);

        let app = game.frame(&Vec::from_iter((0..20).map(|device| (device, Change::Connected))));
        assert_eq!((0..20).filter_map(|pad| app.gamepad(pad)).count(), 8);
    }

    #[test]
    fn a_stick_at_rest_says_nothing_and_one_that_is_pushed_keeps_its_direction() {
        let mut game = Game::new();
        game.frame(&[(0, Change::Connected)]);
        let app = game.frame(&[(0, Change::StickX(0, 0.1)), (0, Change::StickY(0, -0.1))]);
        assert_eq!(app.events.read::<InputEvent>(), []);

        let input =
            game.frame(&[(0, Change::StickX(0, -0.6)), (0, Change::StickY(0, 0.8))]).input();
        let x = input.axis(Key::LeftStickLeft, Key::LeftStickRight);
        let y = input.axis(Key::LeftStickDown, Key::LeftStickUp);
        assert!(vec2(x, y).abs_diff_eq(vec2(-0.6, 0.8), 0.01), "{x} {y}");
    }
}
