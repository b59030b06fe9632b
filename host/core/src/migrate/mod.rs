//! Carries packed values from one version of a type to another, and loses none of them.
//!
//! A [`Migration`] is planned once from the two schemas (`plan`), and then run on each value
//! (`run`). Reloads, parked types and snapshots all use it. A run does three things in one walk:
//!
//! - It converts the value.
//! - Where `build` declares the value, it merges an edit to that declaration (`merge`).
//! - What has no place in the result is cut off as a [`Piece`], and a piece that has a place again
//!   is put back (`pieces`, `recall`).
//!
//! Say `Bag { items: Vec<Item> }` holds `[Item { name: "arrow", count: 64 }]`, and an edit removes
//! `count`. The run gives `[Item { name: "arrow" }]` and the piece "64, the field `count` of the
//! item that looks like an arrow, in `items`". The caller keeps that beside the value, and hands it
//! to each later run, which keeps its path up to date. The run that finds `count` back uses it up.

mod align;
mod collections;
mod dealing;
mod defaults;
mod essence;
mod growth;
mod hooks;
mod likeness;
mod marks;
mod merge;
mod moves;
mod notes;
pub mod outline;
mod pieces;
mod plan;
mod recall;
mod renamings;
mod run;
mod successors;

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::__host::Reader;
use rekindle_api::Error;
use rekindle_api::schema::{Field, Schema};
use rustc_hash::FxHashMap;

pub use align::{Alignment, shared_marks};
pub use essence::add_leaves;
pub use growth::beyond_additions;
pub use likeness::{likeness, same_members};
pub use marks::{Mark, mark_of, unordered_digest};
pub use merge::{Initials, Precedence};
pub use notes::count_of_values;
pub use pieces::{MAX_AT_A_PLACE, Piece, Whereabouts};
pub use renamings::Renamings;
pub use run::{Carried, Remark};

use crate::store::Repr;

pub struct Migration {
    old: Arc<Schema>,
    /// Without code, it has no hooks, and its defaults are zeros.
    target: Arc<Repr>,
    renamings: Renamings,
    /// The first is for the whole value.
    steps: Vec<Step>,
    /// By node of the target.
    defaults: Vec<OnceCell<defaults::Default>>,
    notes: Vec<notes::Note>,
    /// The migrations from parked pieces' schemas to the target, by such a schema's address and two nodes.
    side_migrations: RefCell<FxHashMap<(usize, u32, u32), Rc<Migration>>>,
}

/// How one node of the old schema becomes one of the new.
struct Step {
    old: u32,
    new: u32,
    how: How,
    /// Whether the two have one shape, all the way down.
    same: bool,
    /// Whether the bytes can also be copied without a look.
    verbatim: bool,
}

/// How a step converts. Each `usize` of `Boxed`, `Items` and `Map` is an index into [`Migration::steps`].
enum How {
    Copy,
    Number,
    /// Kept if the new type can still read it.
    Serde,
    Struct(FieldMap),
    /// For each old variant, the new one and its fields.
    Enum(Vec<Option<(usize, FieldMap)>>),
    /// A box on either side or both, or a struct around one value, which the packed form does not show.
    Boxed(usize),
    Items(Count, Count, usize),
    Map(usize, usize),
    /// No value fits.
    Misfit,
}

/// How the fields of a struct or a variant become the new ones.
struct FieldMap {
    /// For each new field: the position of the old field that it continues, and the step between them.
    sources: Vec<Option<(usize, usize)>>,
    /// The note on the first new field. Those on the others follow it.
    first_note: usize,
    /// The position of each old field that none continues, and the note on it.
    gone: Vec<(usize, usize)>,
}

/// How many items something holds.
#[derive(Clone, Copy, PartialEq)]
enum Count {
    /// It is the item.
    One,
    Option,
    Fixed(u64),
    List,
    Set,
}

/// A part of a value that had no place in the new type, and was reset.
#[derive(Clone)]
pub struct Misfit {
    /// Field names from the top, each with a dot before it.
    pub path: String,
    pub reason: String,
}

/// Whether a path of field names is `outer`, or lies below it.
fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Migration {
    /// Whether the two types have one shape.
    pub fn is_identity(&self) -> bool {
        self.steps[0].same
    }

    /// Whether every old value is a new one as it stands.
    pub fn is_verbatim(&self) -> bool {
        self.steps[0].verbatim
    }

    /// The migration from a node of any schema to a node of the target.
    fn migration_from(&self, schema: &Arc<Schema>, from: u32, to: u32) -> Rc<Self> {
        let mut known = self.side_migrations.borrow_mut();
        // The migration holds the schema, so no other can come to that address.
        let migration = known.entry((Arc::as_ptr(schema).addr(), from, to));
        Rc::clone(migration.or_insert_with(|| {
            Rc::new(Self::of_nodes(schema, from, &self.target, to, self.renamings.clone()))
        }))
    }
}

/// The packed value of each field, from the front of `bytes`.
pub fn split<'a>(
    schema: &Schema,
    fields: &[Field],
    bytes: &'a [u8],
) -> Result<Vec<&'a [u8]>, Error> {
    let mut input = Reader::new(bytes);
    fields.iter().map(|field| schema.skip(field.node, &mut input)).collect()
}

/// An identity without its generic arguments.
pub fn base_name(name: &str) -> &str {
    name.split('<').next().unwrap_or(name)
}

/// A value as text for a message, cut short if it is long.
pub fn brief(schema: &Schema, node: u32, packed: &[u8]) -> String {
    // A handle's number says nothing to people, and only the game knows its path.
    if schema.node(node).name.starts_with("Handle<") {
        return "another asset".into();
    }
    let value = schema.read(node, &mut Reader::new(packed));
    let text = value.map_or_else(|_| "a value".into(), |value| value.to_string());
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
