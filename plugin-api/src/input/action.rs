//! Named actions, and the keys that the player has bound to them.

use std::collections::BTreeMap;

use super::Key;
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
/// assert!(app.input.pressed(JUMP));
/// assert_eq!(JUMP.keys(&app), [Key::W, Key::PadSouth]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Action {
    name: &'static str,
    defaults: &'static [Key],
}

/// A [`Key`] or an [`Action`], which is what [`app.input`](crate::CurrentInput) can be asked about.
#[derive(Clone, Copy, Debug)]
pub enum Control {
    /// One key, whatever it is bound to.
    Key(Key),
    /// The keys that are bound to an action.
    Action(Action),
}

impl From<Key> for Control {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}

impl From<Action> for Control {
    fn from(action: Action) -> Self {
        Self::Action(action)
    }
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
        self.keys_by(app.resources.get())
    }

    pub(super) fn keys_by(self, bindings: Option<&Bindings>) -> &[Key] {
        bindings.and_then(|it| it.chosen.get(self.name)).map_or(self.defaults, Vec::as_slice)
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
