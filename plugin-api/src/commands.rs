//! Changes that wait for the end of the system.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell, RefMut};
use std::collections::VecDeque;

use rekindle_abi::Status;

use crate::error::OrPanic;
use crate::link::callback::guard_ok;
use crate::link::{Access, answer, call};
use crate::{App, Bundle, Entity, Reflect};

/// Changes that are queued while the scene is borrowed. They are applied in order when the system
/// returns, or by [`App::apply_commands`]. Those for an entity that is gone by then do nothing.
pub struct Commands(pub(crate) Access);

impl Commands {
    /// Spawns an entity. Its id can be kept and used in further commands at once.
    #[track_caller]
    pub fn spawn(&self, name: &str, components: impl Bundle) -> Entity {
        let (link, mut entity) = (self.0.link(), Entity::NONE);
        answer(call!(link.scene.reserve(name, &mut entity.0))).or_panic();
        let name = name.to_owned();
        self.add(move |app| {
            app.scene.spawn_as(entity, &name, components).or_panic();
        });
        entity
    }

    /// Despawns an entity and its descendants.
    #[track_caller]
    pub fn despawn(&self, entity: Entity) {
        self.0.link().commands.push(Command::Despawn(entity));
    }

    /// Adds or replaces components.
    #[track_caller]
    pub fn insert(&self, entity: Entity, components: impl Bundle) {
        self.add(move |app| {
            if app.scene.contains(entity) {
                app.scene.insert(entity, components);
            }
        });
    }

    /// Removes a component.
    #[track_caller]
    pub fn remove<T: Reflect>(&self, entity: Entity) {
        self.add(move |app| drop(app.scene.remove::<T>(entity)));
    }

    /// Runs any code with the whole `App`.
    #[track_caller]
    pub fn add(&self, command: impl FnOnce(&mut App) + 'static) {
        self.0.link().commands.push_closure(command);
    }
}

impl App {
    /// Applies the queued [`Commands`] now.
    #[inline]
    #[track_caller]
    pub fn apply_commands(&mut self) {
        if !self.access.link().commands.is_empty() {
            let link = self.access.shared();
            while let Some(command) = link.commands.pop() {
                link.commands.apply(command, self);
            }
        }
    }
}

enum Command {
    Despawn(Entity),
    /// A shelf's position, and the function that runs its first closure.
    Run(usize, fn(&Queue, usize, &mut App)),
}

/// A module's queued commands.
#[derive(Default)]
pub(crate) struct Queue {
    commands: RefCell<VecDeque<Command>>,
    /// A `VecDeque` for each type of closure, so that a steady frame boxes none.
    shelves: RefCell<Vec<(TypeId, Box<dyn Any>)>>,
    /// Checked after every system, so it stands apart from the borrow flag.
    pending: Cell<bool>,
}

impl Queue {
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.pending.get()
    }

    fn push(&self, command: Command) {
        self.commands.borrow_mut().push_back(command);
        self.pending.set(true);
    }

    fn push_closure<F: FnOnce(&mut App) + 'static>(&self, closure: F) {
        let at = self.position(TypeId::of::<F>(), || Box::new(VecDeque::<F>::new()));
        self.shelf(at).push_back(closure);
        self.push(Command::Run(at, |queue, at, app| {
            let closure = queue.shelf::<F>(at).pop_front();
            closure.expect("each command has its closure")(app);
        }));
    }

    fn position(&self, id: TypeId, make: fn() -> Box<dyn Any>) -> usize {
        let mut shelves = self.shelves.borrow_mut();
        shelves.iter().position(|shelf| shelf.0 == id).unwrap_or_else(|| {
            shelves.push((id, make()));
            shelves.len() - 1
        })
    }

    fn shelf<F: 'static>(&self, at: usize) -> RefMut<'_, VecDeque<F>> {
        RefMut::map(self.shelves.borrow_mut(), |shelves| {
            shelves[at].1.downcast_mut().expect("a shelf keeps its type")
        })
    }

    fn pop(&self) -> Option<Command> {
        let command = self.commands.borrow_mut().pop_front();
        self.pending.set(command.is_some());
        command
    }

    fn apply(&self, command: Command, app: &mut App) {
        match command {
            Command::Despawn(entity) => drop(app.scene.despawn(entity)),
            Command::Run(at, run) => run(self, at, app),
        }
    }

    /// Applies them after a callback that ended with `status`. That happens even after a panic,
    /// as for the callback's direct changes, and one command's panic does not lose the others.
    #[cold]
    pub fn finish(&self, app: &mut App, mut status: Status) -> Status {
        while let Some(command) = self.pop() {
            if guard_ok(|| self.apply(command, app)) != Status::OK {
                status = Status::FAILED;
            }
        }
        status
    }

    pub fn clear(&self) {
        while self.pop().is_some() {}
        self.shelves.take();
    }
}
