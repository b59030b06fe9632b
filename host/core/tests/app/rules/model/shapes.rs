//! The model's types and values.
//!
//! A field or a variant is called `m7`, and after renamings `m7_12`: what it *is* never changes. A
//! model's value is keyed by that, and never forgets a field or an item. So no edit to a type changes
//! it. [`show`] gives what a game with some version of the type is to see.

use fastrand::Rng;
use rekindle::Value;

use crate::edits::model::{Member, Number, Ty};

/// Random choices, and numbers that never repeat, so that no two things look alike by chance.
pub struct Dice<'a> {
    pub rng: &'a mut Rng,
    last: u32,
    /// Whether the values are play's. Those are too large for a `u8`, and most of the source's are not.
    pub playing: bool,
}

impl<'a> Dice<'a> {
    pub fn new(rng: &'a mut Rng) -> Self {
        Self { rng, last: 0, playing: false }
    }

    pub fn unique(&mut self) -> u32 {
        self.last += 1;
        self.last
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.rng.usize(..end)
    }

    pub fn pick<T>(&mut self, all: impl IntoIterator<Item = T>) -> Option<T> {
        self.rng.choice(Vec::from_iter(all))
    }

    fn member<T>(&mut self, of: T) -> Member<T> {
        Member { name: format!("m{}", self.unique()), was: None, of }
    }

    /// Renames something, and gives its former name.
    fn rename(&mut self, name: &mut String) -> String {
        let next = format!("{}_{}", essence(name), self.unique());
        std::mem::replace(name, next)
    }
}

pub fn essence(name: &str) -> &str {
    name.split('_').next().unwrap()
}

const WIDE: [Number; 3] = [Number::I16, Number::U64, Number::F64];

/// A type for components and resources. It has a number, which no edit takes away.
pub fn random_subject(dice: &mut Dice<'_>) -> Ty {
    let mut fields = random_fields(dice, 2, true);
    fields.push(Member { name: "anchor".into(), was: None, of: Ty::Number(Number::U64) });
    Ty::Struct(format!("t::T{}", dice.unique()), None, fields)
}

fn random_fields(dice: &mut Dice<'_>, depth: u8, arrays: bool) -> Vec<Member<Ty>> {
    let field = |dice: &mut Dice<'_>| {
        let ty = random_type(dice, depth, arrays);
        dice.member(ty)
    };
    (0..=dice.below(2)).map(|_| field(dice)).collect()
}

fn random_type(dice: &mut Dice<'_>, depth: u8, arrays: bool) -> Ty {
    let name = format!("t::T{}", dice.unique());
    let item = |dice: &mut Dice<'_>| {
        Box::new(Ty::Struct(name.clone(), None, random_fields(dice, depth - 1, false)))
    };
    match dice.below(if depth == 0 { 2 } else { 9 }) {
        0 => Ty::Number(WIDE[dice.below(3)]),
        1 => Ty::Text,
        2 => Ty::Option(item(dice)),
        3 | 4 => Ty::List(item(dice)),
        5 => Ty::Map(item(dice)),
        6 if arrays => Ty::Array(Ty::Number(Number::U64).into(), 2),
        7 => {
            let payloads = [(); 2].map(|()| random_fields(dice, depth - 1, false));
            Ty::Enum(name, payloads.map(|fields| dice.member(fields)).into())
        }
        _ => Ty::Struct(name, None, random_fields(dice, depth - 1, arrays)),
    }
}

pub fn random_value(dice: &mut Dice<'_>, ty: &Ty) -> Value {
    let fields = |dice: &mut Dice<'_>, all: &[Member<Ty>]| {
        all.iter().map(|it| (essence(&it.name).to_owned(), random_value(dice, &it.of))).collect()
    };
    match ty {
        Ty::Number(Number::U8) => Value::Int(i128::from(dice.unique() % 256)),
        Ty::Number(_) => {
            Value::Int(i128::from(dice.unique()) + if dice.playing { 1000 } else { 0 })
        }
        Ty::Text => Value::String(format!("é{}", dice.unique())),
        Ty::Box(inner) => random_value(dice, inner),
        Ty::Option(inner) => {
            Value::List((0..dice.below(4).min(1)).map(|_| random_value(dice, inner)).collect())
        }
        Ty::List(inner) => {
            Value::List((0..dice.below(4)).map(|_| random_value(dice, inner)).collect())
        }
        Ty::Array(inner, len) => {
            Value::List((0..*len).map(|_| random_value(dice, inner)).collect())
        }
        Ty::Map(inner) => {
            let entry = |dice: &mut Dice<'_>| {
                (Value::String(format!("k{:05}", dice.unique())), random_value(dice, inner))
            };
            Value::Map((0..dice.below(3)).map(|_| entry(dice)).collect())
        }
        Ty::Struct(.., all) => Value::Struct(fields(dice, all)),
        Ty::Enum(_, all) => {
            let variant = &all[dice.below(all.len())];
            Value::Variant(essence(&variant.name).into(), fields(dice, &variant.of))
        }
    }
}

/// What a new field or item holds, which later edits may have wrapped.
pub fn blank(ty: &Ty) -> Value {
    match ty {
        Ty::Number(_) => Value::Int(0),
        Ty::Text => Value::String(String::new()),
        Ty::Option(inner) | Ty::Box(inner) => blank(inner),
        _ => unreachable!("a new field is a number or a text"),
    }
}

/// A model's value as this version of its type has it, unless it does not fit.
pub fn show(ty: &Ty, value: &Value) -> Option<Value> {
    let fields = |all: &[Member<Ty>]| {
        let field = |it: &Member<Ty>| {
            let own = value.get(essence(&it.name)).cloned().unwrap_or_else(|| blank(&it.of));
            Some((it.name.clone(), show(&it.of, &own)?))
        };
        all.iter().map(field).collect::<Option<_>>()
    };
    Some(match (ty, value) {
        (Ty::Number(Number::U8), Value::Int(256..)) => return None,
        (Ty::Number(Number::F64), Value::Int(number)) => Value::F64(*number as f64),
        (Ty::Number(_) | Ty::Text, _) => value.clone(),
        (Ty::Box(inner), _) => show(inner, value)?,
        (Ty::Option(_), Value::List(all)) if all.is_empty() => Value::Option(None),
        (Ty::Option(inner), Value::List(all)) => Value::Option(Some(show(inner, &all[0])?.into())),
        (Ty::Option(inner), _) => Value::Option(Some(show(inner, value)?.into())),
        (Ty::List(inner), Value::List(all)) => {
            Value::List(all.iter().map(|it| show(inner, it)).collect::<Option<_>>()?)
        }
        (Ty::Array(inner, len), Value::List(all)) => Value::List(
            (0..*len)
                .map(|at| show(inner, all.get(at).unwrap_or(&blank(inner))))
                .collect::<Option<_>>()?,
        ),
        (Ty::Map(inner), Value::Map(all)) => Value::Map(
            all.iter()
                .map(|(key, it)| Some((key.clone(), show(inner, it)?)))
                .collect::<Option<_>>()?,
        ),
        (Ty::Struct(.., all), _) => Value::Struct(fields(all)?),
        (Ty::Enum(_, all), Value::Variant(own, _)) => {
            let variant = all.iter().find(|it| essence(&it.name) == own)?;
            Value::Variant(variant.name.clone(), fields(&variant.of)?)
        }
        _ => unreachable!("{value} is no {ty:?}"),
    })
}

/// A field of a struct or a variant. One that the value lacks is added.
pub fn field_mut<'a>(value: &'a mut Value, field: &Member<Ty>) -> &'a mut Value {
    let (Value::Struct(all) | Value::Variant(_, all)) = value else {
        unreachable!("it has fields")
    };
    let name = essence(&field.name);
    let at = all.iter().position(|it| it.0 == name).unwrap_or(all.len());
    if at == all.len() {
        all.push((name.into(), blank(&field.of)));
    }
    &mut all[at].1
}

/// The way through structs to a part that is merged whole.
pub fn random_path(dice: &mut Dice<'_>, mut ty: &Ty) -> Vec<Member<Ty>> {
    let mut path = Vec::new();
    while let Ty::Struct(.., all) = ty {
        let field = &all[dice.below(all.len())];
        path.push(field.clone());
        ty = &field.of;
    }
    path
}

pub fn part_mut<'a>(value: &'a mut Value, path: &[Member<Ty>]) -> &'a mut Value {
    path.iter().fold(value, field_mut)
}

/// Changes one number or text, at any depth, and leaves all else where it is.
pub fn nudge(dice: &mut Dice<'_>, ty: &Ty, value: &mut Value) {
    let one_of = |dice: &mut Dice<'_>, all: &[Member<Ty>], value: &mut Value| {
        let field = &all[dice.below(all.len())];
        nudge(dice, &field.of, field_mut(value, field));
    };
    match (ty, value) {
        (Ty::Array(inner, len), Value::List(all)) => {
            all.resize(all.len().max(*len), blank(inner));
            all[dice.below(*len)] = random_value(dice, inner);
        }
        (Ty::Option(inner) | Ty::List(inner), Value::List(all)) => {
            dice.pick(all).into_iter().for_each(|item| nudge(dice, inner, item));
        }
        (Ty::Map(inner), Value::Map(all)) => {
            dice.pick(all).into_iter().for_each(|entry| nudge(dice, inner, &mut entry.1));
        }
        (Ty::Option(inner) | Ty::Box(inner), value) => nudge(dice, inner, value),
        (Ty::Struct(.., all), value) => one_of(dice, all, value),
        (Ty::Enum(_, all), value) => {
            let Value::Variant(own, _) = &*value else { unreachable!("it is an enum") };
            let variant = all.iter().find(|it| essence(&it.name) == own).unwrap();
            one_of(dice, &variant.of, value);
        }
        (_, value) => *value = random_value(dice, ty),
    }
}

/// Makes one edit to a type, at any depth.
pub fn edit_type(dice: &mut Dice<'_>, ty: &mut Ty) {
    match ty {
        Ty::Number(number) => match dice.below(8) {
            0 => *ty = Ty::Option(ty.clone().into()),
            1 => *ty = Ty::Box(ty.clone().into()),
            2..5 => *number = Number::U8,
            other => *number = WIDE[other - 5],
        },
        Ty::Text => *ty = Ty::Option(Ty::Text.into()),
        Ty::Array(_, len) => *len = 1 + dice.below(3),
        Ty::Option(inner) | Ty::List(inner) | Ty::Map(inner) => {
            if matches!(**inner, Ty::Struct(..)) {
                edit_type(dice, inner);
            }
        }
        Ty::Box(_) => {}
        Ty::Struct(name, was, fields) => match dice.below(12) {
            0 => *was = Some(dice.rename(name)),
            1 if was.is_some() => *was = None,
            // It moves to another crate.
            2 if was.is_none() => {
                *name = format!("c{}::{}", dice.unique(), name.split_once("::").unwrap().1)
            }
            _ => edit_fields(dice, fields),
        },
        Ty::Enum(_, variants) => {
            let at = dice.below(variants.len());
            match dice.below(8) {
                0 => {
                    let fields = random_fields(dice, 0, false);
                    variants.insert(at, dice.member(fields));
                }
                1 if variants.len() > 1 => drop(variants.remove(at)),
                2 => variants[at].was = Some(dice.rename(&mut variants[at].name)),
                3 => variants.reverse(),
                _ => edit_fields(dice, &mut variants[at].of),
            }
        }
    }
}

fn edit_fields(dice: &mut Dice<'_>, fields: &mut Vec<Member<Ty>>) {
    let at = dice.below(fields.len());
    let is_anchor = fields[at].name == "anchor";
    match dice.below(10) {
        0 | 1 if !is_anchor && fields.len() > 1 => drop(fields.remove(at)),
        2 if !is_anchor => fields[at].was = Some(dice.rename(&mut fields[at].name)),
        3 if fields.iter().any(|it| it.was.is_some()) => {
            fields.iter_mut().for_each(|it| it.was = None)
        }
        4 => fields.reverse(),
        5.. => edit_type(dice, &mut fields[at].of),
        _ => {
            let ty = random_type(dice, 0, false);
            fields.insert(at, dice.member(ty));
        }
    }
}
