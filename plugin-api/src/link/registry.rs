//! Registers Rust types with the host.

use std::any::TypeId;
use std::ffi::c_void;
use std::marker::PhantomData;

use rekindle_abi::{Bytes, Dismantle, Registration, Sink, Status, TypeDesc, TypeIndex};

use super::callback::{guard, guard_ok};
use super::type_cache::bits;
use super::{Link, answer, library, raw_call};
use crate::reflect::code::{Code, End, Handling};
use crate::reflect::describe::{Describer, Glue};
use crate::reflect::packed::{Reader, Writer, pack, unpack};
use crate::schema::Kind;
use crate::{Error, ErrorKind, Reflect};

/// Stands for one of the host's numbers, which a link remembers.
#[derive(Clone, Copy)]
pub struct Key {
    /// The Rust type under which it is remembered.
    pub(crate) id: fn() -> TypeId,
    /// Gets it from the host.
    pub(crate) ask: fn(&Link) -> Result<u32, Error>,
}

impl Key {
    /// For the number of `T`, which is registered at its first use.
    pub(crate) const fn of<T: Reflect>() -> Self {
        fn ask<T: Reflect>(link: &Link) -> Result<TypeIndex, Error> {
            Blueprint::of::<T>().register(link, Registration::USE)
        }
        Self { id: TypeId::of::<T>, ask: ask::<T> }
    }

    /// The same, for use as an event only.
    pub(crate) const fn of_event<E: Reflect>() -> Self {
        struct Event<E>(PhantomData<E>);
        fn ask<E: Reflect>(link: &Link) -> Result<TypeIndex, Error> {
            Blueprint::of::<E>().register(link, Registration::EVENT)
        }
        Self { id: TypeId::of::<Event<E>>, ask: ask::<E> }
    }
}

impl Link {
    /// The host's number for `T`.
    #[inline]
    pub(crate) fn index<T: Reflect>(&self) -> Result<TypeIndex, Error> {
        self.number(const { Key::of::<T>() })
    }

    /// The number that a key stands for.
    #[cfg_attr(not(debug_assertions), inline(always))]
    #[cfg_attr(debug_assertions, inline)]
    pub(crate) fn number(&self, key: Key) -> Result<u32, Error> {
        match self.types.at_home((key.id)()) {
            Some(number) => Ok(number),
            None => self.find(key),
        }
    }

    #[cold]
    fn find(&self, key: Key) -> Result<u32, Error> {
        let id = (key.id)();
        let first_use = || (key.ask)(self).inspect(|&index| self.types.insert(id, index));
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
///
/// The host calls a type's functions without saying which type it means. So each is a shim of one line
/// for that type, around a function that is compiled once.
#[derive(Clone, Copy)]
pub(crate) struct Blueprint {
    pub code: &'static Code,
    drop: Option<unsafe extern "C" fn(*mut u8, usize) -> Status>,
    dismantle: Dismantle,
    encode: unsafe extern "C" fn(*const u8, usize, Sink) -> Status,
    decode: unsafe extern "C" fn(Bytes, *mut u8, usize) -> Status,
    swap_hidden: unsafe extern "C" fn(*mut u8, *mut u8) -> Status,
}

impl Blueprint {
    pub fn of<T: Reflect>() -> Self {
        const {
            let Handling { swap_hidden: swaps, drop, .. } = T::REFLECT_CODE.handling;
            Self {
                code: T::REFLECT_CODE,
                drop: if drop.is_some() { Some(drop_values::<T>) } else { None },
                dismantle: Dismantle {
                    run: if drop.is_some() { dismantle_values::<T> } else { dismantle_nothing },
                },
                encode: encode::<T>,
                decode: decode::<T>,
                swap_hidden: if swaps.is_some() { swap_hidden::<T> } else { swap_nothing },
            }
        }
    }

    pub fn rust_name(&self) -> &'static str {
        (self.code.rust_name)()
    }

    pub fn register(self, link: &Link, why: Registration) -> Result<TypeIndex, Error> {
        let describer = Describer::describe(self.code);
        let Describer { schema, glue } = &describer;
        let (name, Glue { id, rust_name, .. }) = (&schema.root().name, glue[0]);
        let (first, first_name) =
            *link.types.names.borrow_mut().entry(name.clone()).or_insert((id, rust_name));
        if first != id {
            return Err(same_identity(name, first_name, rust_name));
        }
        if schema.nodes.iter().any(|node| node.hides_fields || node.kind == Kind::Serde) {
            link.holdings.note(format!("`{name}` has parts that a reload makes anew"));
        }
        let (desc, _schema) = self.for_host(describer);
        let mut index = 0;
        // SAFETY: the description's functions are for its type, and it points into the schema above.
        answer(unsafe {
            match link.host.continuity {
                Some(table) => {
                    raw_call!(link, table.register_type(&desc, self.dismantle, why, &mut index))
                }
                None => raw_call!(link.types.register(&desc, why, &mut index)),
            }
        })?;
        Ok(index)
    }

    /// A description that must be passed on to the host, and the packed schema that it points into.
    pub fn describe(self) -> (TypeDesc, Vec<u8>) {
        self.for_host(Describer::describe(self.code))
    }

    fn for_host(self, Describer { schema, glue }: Describer) -> (TypeDesc, Vec<u8>) {
        let schema = pack(&schema);
        let desc = TypeDesc {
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
        };
        (desc, schema)
    }
}

/// A type's values in a row, as the host passes them.
#[derive(Clone, Copy)]
struct Values {
    handling: Handling,
    size: usize,
}

impl Values {
    const fn of<T: Reflect>() -> Self {
        Self { handling: T::REFLECT_CODE.handling, size: size_of::<T>() }
    }

    /// Ends each value, and goes on after a panic. Dropping a slice would abort at the second.
    ///
    /// # Safety
    /// There must be `count` values, which are not used again.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn end_each(self, end: Option<End>, values: *mut u8, count: usize) -> Status {
        let Some(end) = end else { return Status::OK };
        let (mut next, mut status) = (0, Status::OK);
        while next < count {
            let run = guard_ok(|| {
                while next < count {
                    next += 1;
                    // SAFETY: this is one of the values, and each is ended once.
                    unsafe { end(values.add((next - 1) * self.size)) };
                }
            });
            if run != Status::OK {
                status = run;
            }
        }
        status
    }

    /// # Safety
    /// There must be `count` values, and the sink must be for this call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn encode(self, values: *const u8, count: usize, sink: Sink) -> Status {
        guard_ok(|| {
            let mut out = Writer::default();
            for at in 0..count {
                // SAFETY: this is one of the values, and the sink's call has not returned.
                unsafe {
                    (self.handling.encode)(values.add(at * self.size), &mut out);
                    if out.bytes.len() >= 1 << 15 || at + 1 == count {
                        sink.put(&out.bytes);
                        out.bytes.clear();
                    }
                }
            }
        })
    }

    /// # Safety
    /// There must be room for `count` values, and the bytes must be valid for this call.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn decode(self, packed: Bytes, values: *mut u8, count: usize) -> Status {
        let mut done = 0;
        let status = guard(|| {
            // SAFETY: the bytes are valid for this call.
            let mut input = Reader::new(unsafe { packed.get() });
            while done < count {
                // SAFETY: this is the room for one of the values.
                match unsafe { (self.handling.decode)(&mut input, values.add(done * self.size)) } {
                    Ok(()) => done += 1,
                    failed => return library::outcome(failed),
                }
            }
            library::outcome(input.finish())
        });
        if status != Status::OK {
            // SAFETY: so many were written.
            let _ = unsafe { self.end_each(self.handling.dismantle, values, done) };
        }
        status
    }
}

unsafe extern "C" fn drop_values<T: Reflect>(values: *mut u8, count: usize) -> Status {
    let all = const { Values::of::<T>() };
    // SAFETY: the host passes `count` values of `T`, which it does not use again.
    unsafe { all.end_each(all.handling.drop, values, count) }
}

unsafe extern "C" fn dismantle_values<T: Reflect>(values: *mut u8, count: usize) -> Status {
    let all = const { Values::of::<T>() };
    // SAFETY: the host passes `count` values of `T`, which it does not use again.
    unsafe { all.end_each(all.handling.dismantle, values, count) }
}

extern "C" fn dismantle_nothing(_: *mut u8, _: usize) -> Status {
    Status::OK
}

unsafe extern "C" fn encode<T: Reflect>(values: *const u8, count: usize, sink: Sink) -> Status {
    // SAFETY: the host passes `count` values of `T`, and a sink for this call.
    unsafe { const { Values::of::<T>() }.encode(values, count, sink) }
}

unsafe extern "C" fn decode<T: Reflect>(packed: Bytes, values: *mut u8, count: usize) -> Status {
    // SAFETY: the host passes bytes for this call, and room for `count` values of `T`.
    unsafe { const { Values::of::<T>() }.decode(packed, values, count) }
}

unsafe extern "C" fn swap_hidden<T: Reflect>(one: *mut u8, other: *mut u8) -> Status {
    if let Some(swap) = const { T::REFLECT_CODE.handling.swap_hidden } {
        // SAFETY: the host passes two distinct values of `T`. Swapping runs no code that could panic.
        unsafe { swap(one, other) }
    }
    Status::OK
}

extern "C" fn swap_nothing(_: *mut u8, _: *mut u8) -> Status {
    Status::OK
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
