//! Sequences of named steps, such as cutscenes.
//!
//! The steps are code, and belong to a system of the build that has declared them. The place that a
//! sequence has got to is state, in the resource [`Sequences`], and names its step.

mod builder;
mod place;
mod player;

use std::panic::Location;

pub use builder::SequenceBuilder;
use place::Place;

use crate::error::OrPanic;
use crate::link::{answer, call};
use crate::{App, Reflect, Resources, Value};

/// The sequences that are playing, of those that values of `K` stand for.
#[derive(Reflect)]
#[reflect(name = "rekindle::Sequences", default)]
struct Sequences<K> {
    playing: Vec<Playing<K>>,
}

#[derive(Reflect)]
#[reflect(name = "rekindle::PlayingSequence")]
struct Playing<K> {
    sequence: K,
    place: Place,
}

impl<K> Default for Sequences<K> {
    fn default() -> Self {
        Self { playing: Vec::new() }
    }
}

/// A sequence's key without its type, so that the code around it is compiled once.
trait Key {
    /// The name of its system.
    fn name(&self) -> String;
    /// Its place, if it is playing.
    fn place<'a>(&self, resources: &'a mut Resources) -> Option<&'a mut Place>;
    fn stop(&self, resources: &mut Resources);
}

impl<K: Reflect + PartialEq> Key for K {
    fn name(&self) -> String {
        system_name(K::type_name(), &Value::of(self))
    }

    fn place<'a>(&self, resources: &'a mut Resources) -> Option<&'a mut Place> {
        let all = &mut resources.get_mut::<Sequences<K>>()?.playing;
        all.iter_mut().find(|it| it.sequence == *self).map(|it| &mut it.place)
    }

    fn stop(&self, resources: &mut Resources) {
        if let Some(all) = resources.get_mut::<Sequences<K>>() {
            all.playing.retain(|it| it.sequence != *self);
        }
    }
}

/// Such as `game::Cutscene::Intro`, or `game::Intro` for a unit struct.
fn system_name(type_name: String, key: &Value) -> String {
    match key {
        Value::Struct(fields) if fields.is_empty() => type_name,
        key => format!("{type_name}::{key}"),
    }
}

/// Sequences.
impl App {
    /// Declares a sequence of steps, in `build`. It is known by a value of a type of yours.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// #[derive(Reflect, PartialEq)]
    /// struct Intro;
    ///
    /// fn camera(app: &mut App) -> Result<&mut Vec3> {
    ///     Ok(&mut app.scene.query::<&mut Transform>().with::<Camera>().single()?.translation)
    /// }
    ///
    /// # fn build(app: &mut App) {
    /// app.add_sequence(Intro)
    ///     .wait("settle", 0.5)
    ///     .tween("pan", 2.0, Ease::InOutSine, camera, vec3(40.0, 0.0, 10.0))
    ///     .wait_until("a key", |app| app.input.pressed(Key::Space))
    ///     .run("go", |_| info!("Go!"));
    /// # }
    /// ```
    ///
    /// After an edit, one that is playing goes on from the same step.
    #[track_caller]
    pub fn add_sequence<K: Reflect + PartialEq>(&mut self, sequence: K) -> SequenceBuilder<'_> {
        self.init_resource::<Sequences<K>>();
        SequenceBuilder::new(self, Box::new(sequence), Location::caller())
    }

    /// Plays a sequence from its first step, even if it is playing.
    ///
    /// # Panics
    /// If no module has added it.
    #[track_caller]
    pub fn play_sequence<K: Reflect + PartialEq>(&mut self, sequence: K) {
        let name = sequence.name();
        let is_declared = self.has_system(&name);
        sequence.stop(&mut self.resources);
        match self.resources.get_mut::<Sequences<K>>().filter(|_| is_declared) {
            Some(all) => all.playing.push(Playing { sequence, place: Place::default() }),
            None => not_added(&name),
        }
    }

    /// Ends a sequence where it is, if it is playing.
    #[track_caller]
    pub fn stop_sequence<K: Reflect + PartialEq>(&mut self, sequence: K) {
        sequence.stop(&mut self.resources);
    }

    /// Whether a sequence has been started, and has not ended. One that an edit has deleted is not
    /// playing until that edit is undone.
    #[track_caller]
    pub fn is_playing<K: Reflect + PartialEq>(&self, sequence: K) -> bool {
        let all = self.resources.get::<Sequences<K>>();
        all.is_some_and(|all| all.playing.iter().any(|it| it.sequence == sequence))
            && self.has_system(&sequence.name())
    }

    #[track_caller]
    fn has_system(&self, name: &str) -> bool {
        let (link, mut phase) = (self.link(), 0);
        answer(call!(link.schedule.phase_of(name, &mut phase))).or_panic()
    }
}

#[cold]
#[track_caller]
fn not_added(name: &str) -> ! {
    panic!("the game has no sequence `{name}`; add it with `app.add_sequence` in `build`")
}
