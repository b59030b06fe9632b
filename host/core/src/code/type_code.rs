//! The functions with which a module handles the values of one type.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use corosensei::stack::DefaultStack;
use rekindle_abi::{Bytes, Dismantle, Sink, Status, TypeDesc};
use rekindle_api::__host::unpack;
use rekindle_api::Error;
use rekindle_api::schema::Schema;

use super::activity::{BuildStatus, CodeSite, as_type_code};
use super::failure::check;
use super::{Failure, Origin};

/// Code that makes a value with a larger part than this gets a stack of its own.
const LARGE: u64 = 16 << 10;
/// How many copies of that part the stack has room for. Unoptimised code makes dozens.
const COPIES: usize = 64;
/// What the stack has beside those.
const USUAL_STACK: usize = 8 << 20;

pub struct TypeCode {
    desc: TypeDesc,
    dismantle: Option<Dismantle>,
    /// The size of its largest part.
    largest: u64,
    /// The most bytes that one call has packed or unpacked.
    most_packed: AtomicU64,
    /// For each `Task`.
    sites: [OnceLock<&'static CodeSite>; 4],
    pub origin: Arc<Origin>,
}

/// What a type's code is called for.
#[derive(Clone, Copy)]
enum Task {
    Drop,
    Save,
    Load,
    Migrate,
}

impl Task {
    fn name(self) -> &'static str {
        match self {
            Self::Drop => CodeSite::DROP,
            Self::Save => "save",
            Self::Load => "load",
            Self::Migrate => CodeSite::MIGRATE,
        }
    }
}

// SAFETY: the ABI lets any thread that holds values of a type call its functions.
unsafe impl Send for TypeCode {}
// SAFETY: as above.
unsafe impl Sync for TypeCode {}

impl TypeCode {
    /// # Safety
    /// `desc` must be being handed over by a module of this origin.
    pub unsafe fn new(
        desc: TypeDesc,
        dismantle: Option<Dismantle>,
        origin: &Arc<Origin>,
    ) -> Result<(Self, Schema), Error> {
        let (most_packed, sites) = Default::default();
        let origin = Arc::clone(origin);
        let mut code = Self { desc, dismantle, largest: 0, most_packed, sites, origin };
        // SAFETY: the bytes are valid for the call that hands it over.
        let schema: Schema = unpack(unsafe { desc.schema.get() })?;
        schema.validate()?;
        code.largest = schema.nodes.iter().map(|node| node.size).max().unwrap_or(0);
        Ok((code, schema))
    }

    /// Makes a call on `count` values as its module's doing, and gives its answer.
    #[inline]
    fn run(
        &self,
        task: Task,
        count: usize,
        call: impl FnOnce() -> Status,
    ) -> Result<bool, Failure> {
        let origin = &self.origin;
        let site = self.sites[task as usize].get_or_init(|| {
            CodeSite::intern(&origin.module, task.name(), BuildStatus::Running, origin.path())
        });
        let bytes = self.most_packed.load(Relaxed).max(self.largest.saturating_mul(count as u64));
        check(as_type_code(site, origin.code_hash(), bytes, call))
    }

    /// As [`run`](Self::run), for a call that builds values on the stack.
    fn with_room(
        &self,
        task: Task,
        count: usize,
        call: impl FnOnce() -> Status,
    ) -> Result<bool, Failure> {
        if self.largest <= LARGE {
            return self.run(task, count, call);
        }
        let size = (self.largest as usize).saturating_mul(COPIES).saturating_add(USUAL_STACK);
        let stack = DefaultStack::new(size.min(isize::MAX as usize)).map_err(|error| {
            Failure::new(format!("there is no room for a value of {} bytes: {error}", self.largest))
        })?;
        self.run(task, count, || corosensei::on_stack(stack, call))
    }

    pub fn local_id(&self) -> u64 {
        self.desc.local_id
    }

    pub fn needs_drop(&self) -> bool {
        self.desc.drop.is_some()
    }

    /// # Safety
    /// There must be `count` values of the type, which are not used again.
    #[inline]
    pub unsafe fn drop_values(&self, values: *mut u8, count: usize) -> Result<(), Failure> {
        let Some(run) = self.desc.drop.filter(|_| !self.origin.bars.drops.load(Relaxed)) else {
            return Ok(());
        };
        // SAFETY: these are `count` values of this type, which are not used again.
        self.run(Task::Drop, count, || unsafe { run(values, count) }).map(drop)
    }

    /// As [`drop_values`](Self::drop_values), for values that live on in copies.
    ///
    /// # Safety
    /// There must be `count` values of the type, which are not used again.
    pub unsafe fn dismantle_values(&self, values: *mut u8, count: usize) -> Result<(), Failure> {
        // SAFETY: the caller passes such values.
        unsafe {
            match self.dismantle {
                Some(Dismantle { run }) if !self.origin.bars.drops.load(Relaxed) => {
                    self.with_room(Task::Drop, count, || run(values, count)).map(drop)
                }
                _ => self.drop_values(values, count),
            }
        }
    }

    /// # Safety
    /// There must be `count` values of the type.
    pub unsafe fn encode(
        &self,
        values: *const u8,
        count: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), Failure> {
        let start = out.len();
        // SAFETY: these are `count` values of this type, which nothing changes meanwhile.
        self.run(Task::Save, count, || unsafe {
            (self.desc.encode)(values, count, Sink::to(out))
        })?;
        self.note_packed(out.len() - start);
        Ok(())
    }

    fn note_packed(&self, bytes: usize) {
        if bytes as u64 > self.most_packed.load(Relaxed) {
            self.most_packed.store(bytes as u64, Relaxed);
        }
    }

    /// # Safety
    /// There must be room for `count` values of the type.
    pub unsafe fn decode(&self, packed: &[u8], to: *mut u8, count: usize) -> Result<(), Failure> {
        self.note_packed(packed.len());
        // SAFETY: `to` has room for `count` values of this type.
        let decode = || unsafe { (self.desc.decode)(Bytes::new(packed), to, count) };
        match self.with_room(Task::Load, count, decode)? {
            true => Ok(()),
            false => Err(Failure::new("the type declined its values")),
        }
    }

    /// # Safety
    /// These must be two distinct values of the type, which nothing borrows.
    pub unsafe fn swap_hidden(&self, a: *mut u8, b: *mut u8) -> Result<(), Failure> {
        // SAFETY: these are two distinct values of this type, which nothing borrows.
        check(unsafe { (self.desc.swap_hidden)(a, b) }).map(drop)
    }

    /// The packed default of a node, if it has one.
    pub fn default_of(&self, node: u32) -> Result<Option<Vec<u8>>, Failure> {
        let mut out = Vec::new();
        // SAFETY: `data` is alive, and the sink outlives the call.
        let make = || unsafe { (self.desc.default_of)(self.desc.data, node, Sink::to(&mut out)) };
        Ok(self.with_room(Task::Migrate, 1, make)?.then_some(out))
    }

    /// What a node's hook makes of an old `Value`, both packed, unless it declines.
    pub fn migrate(&self, node: u32, old: &[u8]) -> Result<Option<Vec<u8>>, Failure> {
        self.note_packed(old.len());
        let (mut out, TypeDesc { data, migrate, .. }) = (Vec::new(), self.desc);
        // SAFETY: `data` is alive, and the bytes and the sink outlive the call.
        let make = || unsafe { migrate(data, node, Bytes::new(old), Sink::to(&mut out)) };
        Ok(self.with_room(Task::Migrate, 1, make)?.then_some(out))
    }
}

impl Drop for TypeCode {
    fn drop(&mut self) {
        // SAFETY: it is released once, and `origin` still holds its code.
        unsafe { (self.desc.release)(self.desc.data) };
    }
}
