//! Registers Rust types with the host.

use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;

use rekindle_abi::{Bytes, Dismantle, Registration, Sink, Status, TypeDesc, TypeIndex};

use super::callback::{guard, guard_ok};
use super::type_cache::bits;
use super::{Link, answer, call, library};
use crate::reflect::describe::{Describer, Glue};
use crate::reflect::packed::{Reader, Writer, pack, unpack};
use crate::{Error, ErrorKind, Reflect};

type Ask = fn(&Link) -> Result<u32, Error>;

impl Link {
    /// The host's number for `T`, which is registered at its first use.
    #[inline]
    pub(crate) fn index<T: Reflect>(&self) -> Result<TypeIndex, Error> {
        self.number_of::<T>(|link| Blueprint::of::<T>().register(link, Registration::USE))
    }

    /// As [`index`](Self::index), for use as an event only.
    #[inline]
    pub(crate) fn event_index<E: Reflect>(&self) -> Result<TypeIndex, Error> {
        struct Event<E>(PhantomData<E>);
        self.number_of::<Event<E>>(|link| Blueprint::of::<E>().register(link, Registration::EVENT))
    }

    /// The number that `ask` gets from the host, which is remembered under the type `Key`.
    #[inline]
    pub(crate) fn number_of<Key: 'static>(&self, ask: Ask) -> Result<u32, Error> {
        let id = TypeId::of::<Key>();
        self.types.at_home(id).map_or_else(|| self.find(id, ask), Ok)
    }

    #[cold]
    fn find(&self, id: TypeId, ask: Ask) -> Result<TypeIndex, Error> {
        let first_use = || ask(self).inspect(|&index| self.types.insert(id, index));
        self.types.get(id).map_or_else(first_use, Ok)
    }

    pub(crate) fn declare<T: Reflect>(&self) -> Result<(), Error> {
        Blueprint::of::<T>().register(self, Registration::DECLARE).map(drop)
    }
}

pub(super) fn same_identity(identity: &str, one: &str, other: &str) -> Error {
    Error::of(
        ErrorKind::Conflict,
        format!(
            "`{one}` and `{other}` both have the identity `{identity}`; rename one, or give it \
         another with `#[reflect(name = \"…\")]`"
        ),
    )
}

/// All that the host needs to know of a type.
pub(crate) struct Blueprint {
    describer: Describer,
    drop: Option<unsafe extern "C" fn(*mut u8, usize) -> Status>,
    dismantle: Dismantle,
    encode: unsafe extern "C" fn(*const u8, usize, Sink) -> Status,
    decode: unsafe extern "C" fn(Bytes, *mut u8, usize) -> Status,
    swap_hidden: unsafe extern "C" fn(*mut u8, *mut u8) -> Status,
}

impl Blueprint {
    pub fn of<T: Reflect>() -> Self {
        Self {
            describer: Describer::describe::<T>(),
            drop: std::mem::needs_drop::<T>().then_some(drop_values::<T>),
            dismantle: Dismantle { run: dismantle_values::<T> },
            encode: encode::<T>,
            decode: decode::<T>,
            swap_hidden: swap_hidden::<T>,
        }
    }

    pub fn rust_name(&self) -> &'static str {
        self.describer.glue[0].rust_name
    }

    pub fn register(self, link: &Link, why: Registration) -> Result<TypeIndex, Error> {
        let Describer { schema, glue } = &self.describer;
        let (name, Glue { id, rust_name, .. }) = (&schema.root().name, glue[0]);
        let (first, first_name) =
            *link.types.names.borrow_mut().entry(name.clone()).or_insert((id, rust_name));
        if first != id {
            return Err(same_identity(name, first_name, rust_name));
        }
        let (mut index, dismantle) = (0, self.dismantle);
        answer(self.hand_over(|desc| match link.host.continuity {
            Some(table) => call!(link, table.register_type(&desc, dismantle, why, &mut index)),
            None => call!(link.types.register(&desc, why, &mut index)),
        }))?;
        Ok(index)
    }

    /// Describes the type to `give`, which must pass that on to the host.
    pub fn hand_over<R>(self, give: impl FnOnce(TypeDesc) -> R) -> R {
        let Describer { schema, glue } = self.describer;
        let schema = pack(&schema);
        give(TypeDesc {
            schema: Bytes::new(&schema),
            local_id: bits(glue[0].id),
            data: Box::into_raw(Box::new(glue)).cast(),
            drop: self.drop,
            encode: self.encode,
            decode: self.decode,
            swap_hidden: self.swap_hidden,
            default_of,
            migrate,
            release,
        })
    }
}

unsafe extern "C" fn drop_values<T>(values: *mut u8, count: usize) -> Status {
    // SAFETY: the host passes `count` values of `T`, which it does not use again.
    end_each(count, |at| unsafe { values.cast::<T>().add(at).drop_in_place() })
}

unsafe extern "C" fn dismantle_values<T: Reflect>(values: *mut u8, count: usize) -> Status {
    // SAFETY: the host passes `count` values of `T`, which it does not use again.
    end_each(count, |at| unsafe { T::dismantle(values.cast::<T>().add(at)) })
}

/// Calls `end` once for each position, and goes on after a panic. Dropping a slice would abort at
/// the second.
fn end_each(count: usize, end: impl Fn(usize)) -> Status {
    let (mut next, mut status) = (0, Status::OK);
    while next < count {
        let run = guard_ok(|| {
            while next < count {
                next += 1;
                end(next - 1);
            }
        });
        if run != Status::OK {
            status = run;
        }
    }
    status
}

unsafe extern "C" fn encode<T: Reflect>(values: *const u8, count: usize, sink: Sink) -> Status {
    guard_ok(|| {
        let mut out = Writer::default();
        for at in 0..count {
            // SAFETY: the host passes `count` values of `T`, and a sink for this call.
            unsafe {
                (*values.cast::<T>().add(at)).encode(&mut out);
                if out.bytes.len() >= 1 << 15 || at + 1 == count {
                    sink.put(&out.bytes);
                    out.bytes.clear();
                }
            }
        }
    })
}

unsafe extern "C" fn decode<T: Reflect>(packed: Bytes, values: *mut u8, count: usize) -> Status {
    let mut done = 0;
    let status = guard(|| {
        // SAFETY: the bytes are valid for this call.
        let mut input = Reader::new(unsafe { packed.get() });
        let all = (0..count).try_for_each(|at| {
            let value = T::decode(&mut input)?;
            // SAFETY: the host passes room for `count` values of `T`.
            unsafe { values.cast::<T>().add(at).write(value) };
            done += 1;
            Ok(())
        });
        library::outcome(all.and_then(|()| input.finish()))
    });
    if status != Status::OK {
        // SAFETY: so many were written.
        let _ = unsafe { dismantle_values::<T>(values, done) };
    }
    status
}

unsafe extern "C" fn swap_hidden<T: Reflect>(a: *mut u8, b: *mut u8) -> Status {
    // SAFETY: the host passes two distinct values of `T`.
    guard_ok(|| unsafe { (*a.cast::<T>()).swap_hidden(&mut *b.cast::<T>()) })
}

/// Sends what `write` packs with a node's code, unless it declines.
unsafe fn with_node(
    data: *mut c_void,
    node: u32,
    sink: Sink,
    write: impl FnOnce(&Glue, &mut Writer) -> bool,
) -> Status {
    guard(|| {
        // SAFETY: `data` is the list that `register` boxed.
        let glue = unsafe { &*data.cast::<Vec<Glue>>() };
        let mut out = Writer::default();
        let wrote = write(&glue[node as usize], &mut out);
        // SAFETY: the sink is valid for this call.
        unsafe { sink.put(&out.bytes) };
        wrote.into()
    })
}

unsafe extern "C" fn default_of(data: *mut c_void, node: u32, sink: Sink) -> Status {
    // SAFETY: the arguments are the host's.
    unsafe { with_node(data, node, sink, |glue, out| glue.default.map(|pack| pack(out)).is_some()) }
}

unsafe extern "C" fn migrate(data: *mut c_void, node: u32, old: Bytes, sink: Sink) -> Status {
    // SAFETY: the arguments are the host's, and valid for this call.
    unsafe {
        with_node(data, node, sink, |glue, out| match (glue.hook, unpack(old.get())) {
            (Some(hook), Ok(old)) => hook(&old, out),
            _ => false,
        })
    }
}

unsafe extern "C" fn release(data: *mut c_void) {
    // SAFETY: the host releases the list that `register` boxed exactly once.
    drop(unsafe { Box::from_raw(data.cast::<Vec<Glue>>()) });
}
