//! What the host tells its embedder.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// Something that happened to a module or to a file.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// A module has joined the game.
    #[non_exhaustive]
    Loaded {
        /// Its name.
        module: String,
        /// Its file, if it is a plugin.
        path: Option<PathBuf>,
        /// What happened to any state that was waiting for it.
        changes: Vec<Change>,
    },
    /// A new build has taken a module's place.
    #[non_exhaustive]
    Reloaded {
        /// Its name.
        module: String,
        /// Its file, if it is a plugin.
        path: Option<PathBuf>,
        /// All the time that this took from the frame loop.
        pause: Duration,
        /// What differs from the last build.
        changes: Vec<Change>,
    },
    /// A scene file has been saved, and merged into the game.
    #[non_exhaustive]
    Merged {
        /// The file.
        path: PathBuf,
        /// What that has changed.
        changes: Vec<Change>,
    },
    /// A file was refused, and the game is as it was.
    #[non_exhaustive]
    Rejected {
        /// The file.
        path: PathBuf,
        /// The cause and the way out.
        reason: String,
    },
    /// A file is held until what it needs is there.
    #[non_exhaustive]
    Waiting {
        /// The file.
        path: PathBuf,
        /// What it waits for.
        reason: String,
    },
    /// A module has left the game.
    #[non_exhaustive]
    Removed {
        /// Its name.
        module: String,
    },
}

/// A panic in a module's code.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fault {
    /// The module, which is now paused. Where the embedder's own system fails, this is `app`, and
    /// only that system is disabled.
    pub module: String,
    /// The system or service, or `start` or `resume`.
    pub system: String,
    /// The panic's message.
    pub message: String,
    /// Its file, line and column.
    pub location: Option<String>,
    /// Its stack, if `RUST_BACKTRACE` asks for it.
    pub backtrace: Option<String>,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` of the module `{}` failed: {}", self.system, self.module, self.message)?;
        self.location.iter().try_for_each(|location| write!(f, " (at {location})"))
    }
}

/// One line of a reload's report.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// The system, type, field or entity that it happened to.
    pub subject: String,
    /// More about it, for people. It may be empty.
    pub detail: String,
}

impl Change {
    pub(crate) fn new(
        kind: ChangeKind,
        subject: impl Into<String>,
        detail: impl Into<String>,
    ) -> Self {
        Self { kind, subject: subject.into(), detail: detail.into() }
    }
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.as_str().replace('_', " "), self.subject)?;
        if self.detail.is_empty() { Ok(()) } else { write!(f, ": {}", self.detail) }
    }
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident = $name:literal,)*) => {
        /// The kinds of [`Change`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ChangeKind {
            $($(#[$doc])* $kind,)*
        }

        impl ChangeKind {
            /// Its name in JSON, such as `field_added`.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$kind => $name,)*
                }
            }
        }
    };
}

kinds! {
    /// The new build has a system that the last one lacked.
    SystemAdded = "system_added",
    /// The new build lacks a system that the last one had.
    SystemRemoved = "system_removed",
    /// A field is new.
    FieldAdded = "field_added",
    /// A field is gone, and no state had a value of it.
    FieldDropped = "field_dropped",
    /// A field is gone, and its data is parked.
    FieldParked = "field_parked",
    /// A field has got its parked data back.
    FieldRestored = "field_restored",
    /// A field has taken over from one of another name.
    FieldRenamed = "field_renamed",
    /// A field has another type.
    FieldConverted = "field_converted",
    /// A variant is new.
    VariantAdded = "variant_added",
    /// A variant is gone.
    VariantRemoved = "variant_removed",
    /// A variant has taken over from one of another name.
    VariantRenamed = "variant_renamed",
    /// A type is gone, and its data is parked.
    TypeParked = "type_parked",
    /// A type has got its parked data back.
    TypeRestored = "type_restored",
    /// A type has taken over from one of another name.
    TypeRenamed = "type_renamed",
    /// An edit to an initial value has replaced the live one.
    ValueEdited = "value_edited",
    /// Values that fit nowhere were reset by force, and are parked.
    ValueReset = "value_reset",
    /// `build` spawns an entity that it did not before.
    EntityAdded = "entity_added",
    /// `build` no longer spawns an entity, which is parked.
    EntityRemoved = "entity_removed",
    /// `build` gives one of its entities another component.
    ComponentAdded = "component_added",
    /// `build` no longer gives one of its entities a component, which is parked.
    ComponentRemoved = "component_removed",
    /// State may have been left behind by a renaming or a move; the detail says how to keep it.
    Hint = "hint",
    /// An edit was undone, and the live value that it had replaced is back.
    ValueRestored = "value_restored",
    /// A parked entity is back.
    EntityRestored = "entity_restored",
    /// A parked component is back.
    ComponentRestored = "component_restored",
    /// An entity has another name, parent or module, or its spawn has moved into `build` or out.
    EntityMoved = "entity_moved",
    /// A module has taken over from one of another name.
    ModuleRenamed = "module_renamed",
    /// The oldest parked entities and components have made way for newer ones.
    ParkedDropped = "parked_dropped",
}
