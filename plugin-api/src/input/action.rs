//! Named actions, and the keys that the player has bound to them.

use std::collections::BTreeMap;

use super::state::has;
use super::{Input, Key};
use crate::{App, Reflect};

/// Something that the player can do, with the keys that do it until the player chooses others.
///
/// ```
/// use rekindle::prelude::*;
///
/// const JUMP: Action = Action::new("jump", &[Key::Space, Key::PadSouth]);
///
/// let mut app = App::new();
/// app.add_modules(DefaultModules).add_actions(&[JUMP]);
/// JUMP.rebind(&mut app, Key::W);
///
/// app.events.send(InputEvent::Press(Key::W));
/// app.update(1.0 / 60.0);
/// assert!(JUMP.pressed(&app));
/// assert_eq!(JUMP.keys(&app), [Key::W, Key::PadSouth]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    name: &'static str,
    defaults: &'static [Key],
}

/// The keys that the player has chosen, by the names of their actions. An action that is not here has its own.
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::Bindings")]
pub struct Bindings {
    /// Clear it to give each action its own keys again.
    pub chosen: BTreeMap<String, Vec<Key>>,
}

/// The component by which [`App::add_actions`] makes an action known to other modules and to `rekindle ctl input`.
#[derive(Reflect, Clone, Debug, Default, PartialEq, Eq)]
#[reflect(name = "rekindle::DeclaredAction")]
pub struct DeclaredAction {
    /// As given to [`Action::new`].
    pub name: String,
    /// Its keys until the player chooses others.
    pub defaults: Vec<Key>,
}

impl Action {
    /// The player's choice is stored under `name`, which all modules share.
    pub const fn new(name: &'static str, defaults: &'static [Key]) -> Self {
        Self { name, defaults }
    }

    /// Its name.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// The keys that do it now.
    #[track_caller]
    pub fn keys(self, app: &App) -> &[Key] {
        let chosen = app.resources.get::<Bindings>().and_then(|it| it.chosen.get(self.name));
        chosen.map_or(self.defaults, Vec::as_slice)
    }

    /// Whether any of its keys is down.
    #[track_caller]
    pub fn held(self, app: &App) -> bool {
        self.any_key(app, Input::held)
    }

    /// Whether any of its keys has just gone down.
    #[track_caller]
    pub fn pressed(self, app: &App) -> bool {
        self.any_key(app, Input::pressed)
    }

    /// Whether the last of its keys has just gone up.
    #[track_caller]
    pub fn released(self, app: &App) -> bool {
        self.any_key(app, Input::released) && !self.any_key(app, |input, key| has(&input.held, key))
    }

    /// The greatest [value](Input::value) of its keys. For an axis, subtract one action's from another's.
    #[track_caller]
    pub fn value(self, app: &App) -> f32 {
        let input = app.input();
        self.keys(app).iter().fold(0.0, |most, &key| input.value(key).max(most))
    }

    /// Binds a key, in place of those that the action has on the same device: the gamepad, or the keyboard with the
    /// mouse.
    ///
    /// Any other [declared](App::add_actions) action that has the key gets this one's former key for it.
    #[track_caller]
    pub fn rebind(self, app: &mut App, key: Key) {
        let is_on_its_device = |other: &Key| other.is_gamepad() == key.is_gamepad();
        let mut keys = self.keys(app).to_vec();
        let (is_new, first) = (!keys.contains(&key), keys.iter().position(is_on_its_device));
        let former = first.map(|at| keys[at]);
        keys.retain(|other| !is_on_its_device(other));
        keys.insert(first.unwrap_or(keys.len()), key);

        app.resources.init::<Bindings>();
        let Some(Bindings { chosen }) = app.resources.get_mut() else { return };
        for other in app.scene.query_ref::<&DeclaredAction>() {
            let mut theirs = chosen.get(&other.name).unwrap_or(&other.defaults).clone();
            let Some(at) = theirs.iter().position(|&it| is_new && it == key) else { continue };
            match former.filter(|former| !theirs.contains(former)) {
                Some(former) => theirs[at] = former,
                None => _ = theirs.remove(at),
            }
            chosen.insert(other.name.clone(), theirs);
        }
        if keys == self.defaults {
            chosen.remove(self.name);
        } else {
            chosen.insert(self.name.to_owned(), keys);
        }
    }

    #[track_caller]
    fn any_key(self, app: &App, holds: fn(&Input, Key) -> bool) -> bool {
        let input = app.input();
        self.keys(app).iter().any(|&key| holds(&input, key))
    }
}

/// Actions.
impl App {
    /// Declares actions, in `build`. That makes the player's [`Bindings`] [persistent](Self::persistent), and spawns an
    /// entity `action:NAME` with a [`DeclaredAction`] for each.
    #[track_caller]
    pub fn add_actions(&mut self, actions: &[Action]) -> &mut Self {
        self.persistent::<Bindings>();
        for &Action { name, defaults } in actions {
            let declared = DeclaredAction { name: name.to_owned(), defaults: defaults.to_vec() };
            self.scene.spawn(format!("action:{name}").as_str(), declared);
        }
        self
    }
}
