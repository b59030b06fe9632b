//! Rust types whose descriptions change at run time.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Mutex;

use rekindle::__derive::{
    Code, Described, Describer, Identity, Packing, Reader, Writer, field, variant,
};
use rekindle::schema::{Field, Schema};

use super::model::{Member, Number, Ty};
use crate::support::*;

/// The host tells the parts of a type apart by their Rust types, of which there are so many.
const MAX_PARTS: usize = 48;

thread_local! {
    /// The subjects' types, and then each distinct type in them.
    static PARTS: RefCell<Vec<Ty>> = const { RefCell::new(Vec::new()) };
    static SCHEMAS: RefCell<Vec<Schema>> = const { RefCell::new(Vec::new()) };
}

/// It outlasts each test's thread, so that a leak checker still finds the names in use.
static FORMER_NAMES: Mutex<BTreeMap<String, &'static [&'static str]>> = Mutex::new(BTreeMap::new());

/// Makes these the types of up to four subjects, `Part<0>` and on, unless they have too many parts.
pub fn set_types(subjects: &[Ty]) -> bool {
    let (mut parts, mut next) = (subjects.to_vec(), 0);
    while let Some(ty) = parts.get(next).cloned() {
        let inner: Vec<_> = match ty {
            Ty::Number(_) | Ty::Text => vec![],
            Ty::Option(of) | Ty::Box(of) | Ty::List(of) | Ty::Array(of, _) | Ty::Map(of) => {
                vec![*of]
            }
            Ty::Struct(.., all) => all.into_iter().map(|field| field.of).collect(),
            Ty::Enum(_, all) => all.into_iter().flat_map(|v| v.of).map(|field| field.of).collect(),
        };
        for ty in inner {
            parts.extend((!parts.contains(&ty)).then_some(ty));
        }
        next += 1;
    }
    let fits = parts.len() <= MAX_PARTS;
    if fits {
        PARTS.set(parts);
        let all = [
            Schema::of::<Part<0>>,
            Schema::of::<Part<1>>,
            Schema::of::<Part<2>>,
            Schema::of::<Part<3>>,
        ];
        SCHEMAS.set(all[..subjects.len()].iter().map(|schema| schema()).collect());
    }
    fits
}

fn name(ty: &Ty) -> String {
    match ty {
        Ty::Number(number) => format!("{number:?}").to_lowercase(),
        Ty::Text => "String".into(),
        Ty::Option(of) => format!("Option<{}>", name(of)),
        Ty::Box(of) => format!("Box<{}>", name(of)),
        Ty::List(of) => format!("Vec<{}>", name(of)),
        Ty::Array(of, len) => format!("[{}; {len}]", name(of)),
        Ty::Map(of) => format!("BTreeMap<String, {}>", name(of)),
        Ty::Struct(name, ..) | Ty::Enum(name, _) => name.clone(),
    }
}

/// How to add a part to a schema, and the code of each container of it.
fn part(ty: &Ty) -> (fn(&mut Describer) -> u32, [&'static Code; 7]) {
    macro_rules! choose {
        ($($at:literal)*) => {
            match PARTS.with_borrow(|all| all.iter().position(|part| part == ty).unwrap()) {
                $($at => (Describer::node::<Part<$at>>, [
                    Option::<Part<$at>>::REFLECT_CODE,
                    Box::<Part<$at>>::REFLECT_CODE,
                    Vec::<Part<$at>>::REFLECT_CODE,
                    BTreeMap::<String, Part<$at>>::REFLECT_CODE,
                    <[Part<$at>; 1]>::REFLECT_CODE,
                    <[Part<$at>; 2]>::REFLECT_CODE,
                    <[Part<$at>; 3]>::REFLECT_CODE,
                ]),)*
                _ => unreachable!("the subject is no part of itself"),
            }
        };
    }
    choose!(
        1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24
        25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47
    )
}

fn fields(all: &[Member<Ty>], schema: &mut Describer) -> Vec<Field> {
    let node = |Member { name, was, of }: &Member<Ty>| {
        field(name, was.as_deref().as_slice(), part(of).0(schema), size_of::<Subject>())
    };
    all.iter().map(node).collect()
}

/// The type at a position of `PARTS`, with a packed value. Only the subjects have values.
pub struct Part<const AT: usize> {
    packed: Vec<u8>,
    _dropped_once: Token,
}

pub type Subject = Part<0>;

impl<const AT: usize> Part<AT> {
    pub fn new(value: &Value) -> Self {
        let mut out = Writer::default();
        SCHEMAS.with_borrow(|all| all[AT].write(0, value, &mut out)).unwrap();
        Self { packed: out.bytes, _dropped_once: Token::default() }
    }
}

#[allow(unsafe_code)]
// SAFETY: the offsets are false, but lie beyond the value, where the host never reaches.
unsafe impl<const AT: usize> Reflect for Part<AT> {
    const REFLECT_CODE: &'static Code = &Code::handwritten::<Self>(
        || PARTS.with_borrow(|all| name(&all[AT])),
        |schema| describe(&PARTS.with_borrow(|all| all[AT].clone()), schema),
    );
}

impl<const AT: usize> Packing for Part<AT> {
    fn write(&self, out: &mut Writer) {
        out.raw(&self.packed);
    }

    fn read(input: &mut Reader<'_>) -> Result<Self, Error> {
        let packed = SCHEMAS.with_borrow(|all| all[AT].skip(0, input))?;
        Ok(Self { packed: packed.into(), _dropped_once: Token::default() })
    }
}

/// What the derive makes of `was`. Each distinct name is leaked once.
fn identity(was: &Option<String>) -> Identity {
    let leaked = |name: &String| -> &'static [&'static str] { vec![&*name.clone().leak()].leak() };
    let known = |name: &String| {
        *FORMER_NAMES.lock().unwrap().entry(name.clone()).or_insert_with(|| leaked(name))
    };
    Identity { module: "t", ident: "", chosen: "", was: was.as_ref().map_or(&[], known) }
}

fn describe(ty: &Ty, schema: &mut Describer) -> Described {
    match ty {
        Ty::Number(Number::U8) => u8::REFLECT_CODE.describe(schema),
        Ty::Number(Number::I16) => i16::REFLECT_CODE.describe(schema),
        Ty::Number(Number::U64) => u64::REFLECT_CODE.describe(schema),
        Ty::Number(Number::F64) => f64::REFLECT_CODE.describe(schema),
        Ty::Text => String::REFLECT_CODE.describe(schema),
        Ty::Option(of) => part(of).1[0].describe(schema),
        Ty::Box(of) => part(of).1[1].describe(schema),
        Ty::List(of) => part(of).1[2].describe(schema),
        Ty::Map(of) => part(of).1[3].describe(schema),
        Ty::Array(of, len) => part(of).1[3 + len].describe(schema),
        Ty::Struct(_, was, all) => {
            Described::structure(fields(all, schema)).formerly(&identity(was))
        }
        Ty::Enum(_, all) => {
            let one = |Member { name, was, of }: &Member<Vec<_>>| {
                variant(name, was.as_deref().as_slice(), fields(of, schema))
            };
            Described::enumeration(all.iter().map(one).collect(), String::new())
        }
    }
}
