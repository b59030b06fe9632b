//! Types that are made at run time, their random values and edits, and a model of migration.

use fastrand::Rng;
use rekindle::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Number(Number),
    Text,
    Option(Box<Ty>),
    Box(Box<Ty>),
    List(Box<Ty>),
    Array(Box<Ty>, usize),
    /// From text.
    Map(Box<Ty>),
    /// With its former name.
    Struct(String, Option<String>, Vec<Member<Ty>>),
    Enum(String, Vec<Member<Vec<Member<Ty>>>>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    U8,
    I16,
    U64,
    F64,
}

/// A field or a variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Member<T> {
    pub name: String,
    pub was: Option<String>,
    pub of: T,
}

type Fields = Vec<(String, Value)>;

fn fresh<T>(rng: &mut Rng, of: T) -> Member<T> {
    Member { name: format!("m{}", rng.u64(..)), was: None, of }
}

pub fn random_fields(rng: &mut Rng, depth: u8) -> Vec<Member<Ty>> {
    let field = |_| {
        let ty = Ty::random(rng, depth);
        fresh(rng, ty)
    };
    (0..3).map(field).collect::<Vec<_>>().split_off(rng.usize(..3))
}

/// Adds, removes, renames or reorders, and edits some of those that were there.
fn edit_members<T>(
    rng: &mut Rng,
    all: &mut Vec<Member<T>>,
    new: impl FnOnce(&mut Rng) -> T,
    edit: impl Fn(&mut Rng, &mut T),
) {
    all.iter_mut().for_each(|member| edit(rng, &mut member.of));
    let at = rng.usize(..all.len());
    match rng.u8(..8) {
        0 if all.len() < 4 => {
            let of = new(rng);
            all.insert(at, fresh(rng, of));
        }
        1 if all.len() > 1 => drop(all.remove(at)),
        2 => all[at].was = Some(std::mem::replace(&mut all[at].name, fresh(rng, ()).name)),
        3 => rng.shuffle(all),
        _ => {}
    }
}

pub fn edit_fields(rng: &mut Rng, fields: &mut Vec<Member<Ty>>) {
    edit_members(rng, fields, |rng| Ty::random(rng, 1), |rng, ty| ty.edit(rng));
}

/// The member that continues the one of this name.
fn heir<'a, T>(all: &'a [Member<T>], name: &str) -> Option<&'a Member<T>> {
    all.iter().find(|member| member.name == name || member.was.as_deref() == Some(name))
}

impl Ty {
    fn random(rng: &mut Rng, depth: u8) -> Self {
        if depth == 0 {
            let numbers = [Number::U8, Number::I16, Number::U64, Number::F64];
            return numbers.get(rng.usize(..5)).map_or(Self::Text, |&number| Self::Number(number));
        }
        let (inner, name) =
            (Box::new(Self::random(rng, depth - 1)), format!("t::T{}", rng.u64(..)));
        match rng.u8(..10) {
            0 => Self::Option(inner),
            1 => Self::Box(inner),
            2 => Self::List(inner),
            3 => Self::Array(inner, 2),
            4 => Self::Map(inner),
            5 | 6 => Self::Struct(name, None, random_fields(rng, depth - 1)),
            7 => {
                let payloads = [(); 2].map(|()| random_fields(rng, depth - 1));
                Self::Enum(name, payloads.map(|fields| fresh(rng, fields)).into())
            }
            _ => *inner,
        }
    }

    /// Whether it is no wrapper or sequence. Only these are wrapped, so that no edit is ambiguous.
    fn is_item(&self) -> bool {
        !matches!(self, Self::Option(_) | Self::Box(_) | Self::List(_) | Self::Array(_, _))
    }

    fn edit(&mut self, rng: &mut Rng) {
        let (old, dice) = (Box::new(self.clone()), rng.u8(..40));
        match (&mut *self, dice) {
            (item, 0..3) if item.is_item() => {
                *self = [Self::Option, Self::Box, Self::List][usize::from(dice)](old);
            }
            (Self::Option(inner) | Self::Box(inner) | Self::List(inner), 0..4)
                if inner.is_item() =>
            {
                *self = (**inner).clone();
            }
            (Self::List(inner), 4..7) if inner.is_item() => *self = Self::Array(inner.clone(), 2),
            (Self::Array(inner, _), 0..8) if inner.is_item() => *self = Self::List(inner.clone()),
            (Self::Number(_), 3..9) => *self = Self::random(rng, 0),
            (Self::Number(_) | Self::Text, _) => {}
            (Self::Struct(.., fields), _) => edit_fields(rng, fields),
            (Self::Enum(_, all), _) => {
                edit_members(rng, all, |rng| random_fields(rng, 0), edit_fields)
            }
            (Self::Map(inner), _) => inner.edit(rng),
            (
                Self::Option(inner) | Self::Box(inner) | Self::List(inner) | Self::Array(inner, _),
                _,
            ) => {
                // One more layer inside a layer could as well be one more around it.
                let before = inner.clone();
                inner.edit(rng);
                if inner.is_item() != before.is_item() || !before.is_item() {
                    *inner = before;
                }
            }
        }
    }

    /// A random value, or without dice the default, where an enum has none.
    pub fn value(&self, dice: &mut Option<Rng>) -> Option<Value> {
        let random = dice.is_some();
        let mut below = |end: u16| dice.as_mut().map_or(0, |rng| rng.u16(..end));
        let (small, number) = (below(3), if below(30) == 1 { 300 } else { below(200) });
        let mut fields = |all: &[Member<Self>]| -> Option<Fields> {
            all.iter().map(|field| Some((field.name.clone(), field.of.value(dice)?))).collect()
        };
        Some(match self {
            Self::Number(Number::F64) => Value::F64(number.into()),
            Self::Number(Number::U8) => Value::Int((number % 256).into()),
            Self::Number(_) => Value::Int(number.into()),
            Self::Text => Value::String("é".repeat(small.into())),
            Self::Struct(.., all) => Value::Struct(fields(all)?),
            Self::Enum(_, all) => {
                let variant = random.then(|| &all[usize::from(number) % all.len()])?;
                Value::Variant(variant.name.clone(), fields(&variant.of)?)
            }
            Self::Option(_) if small == 0 => Value::Option(None),
            Self::Option(inner) => Value::Option(Some(inner.value(dice)?.into())),
            Self::Box(inner) => inner.value(dice)?,
            Self::List(inner) => Value::List((0..small).flat_map(|_| inner.value(dice)).collect()),
            Self::Array(inner, len) => {
                Value::List((0..*len).map(|_| inner.value(dice)).collect::<Option<_>>()?)
            }
            Self::Map(inner) => Value::Map(
                (0..small)
                    .flat_map(|key| Some((Value::String(key.to_string()), inner.value(dice)?)))
                    .collect(),
            ),
        })
    }

    /// The model: what a value of `old` becomes as this type, if it fits.
    pub fn convert(&self, old: &Self, value: &Value) -> Option<Value> {
        let fields = |new: &[Member<Self>], old: &[Member<Self>], values: &Fields| {
            let field = |field: &Member<Self>| {
                let source = old.iter().position(|old| heir(new, &old.name) == Some(field));
                let value = match source {
                    Some(at) => field.of.convert(&old[at].of, &values[at].1),
                    None => field.of.value(&mut None),
                };
                Some((field.name.clone(), value?))
            };
            new.iter().map(field).collect::<Option<Fields>>()
        };
        match (self, old, value) {
            (Self::Box(new), Self::Box(old), _) => new.convert(old, value),
            (Self::Box(new), ..) => new.convert(old, value),
            (_, Self::Box(old), _) => self.convert(old, value),
            (Self::Option(_), Self::Option(_), Value::Option(None)) => Some(Value::Option(None)),
            (Self::Option(new), Self::Option(old), Value::Option(Some(value))) => {
                Some(Value::Option(Some(new.convert(old, value)?.into())))
            }
            (
                Self::List(new) | Self::Array(new, _),
                Self::List(old) | Self::Array(old, _),
                Value::List(all),
            ) => {
                let all: Vec<_> =
                    all.iter().map(|item| new.convert(old, item)).collect::<Option<_>>()?;
                (matches!(self, Self::List(_)) || all.len() == 2).then_some(Value::List(all))
            }
            (Self::Option(new), ..) => Some(Value::Option(Some(new.convert(old, value)?.into()))),
            (Self::List(new), ..) => Some(Value::List(vec![new.convert(old, value)?])),
            (_, Self::Option(old), Value::Option(Some(value))) => self.convert(old, value),
            (_, Self::List(old), Value::List(all)) if all.len() == 1 => self.convert(old, &all[0]),
            (Self::Map(new), Self::Map(old), Value::Map(all)) => {
                let entry =
                    |(key, item): &(Value, Value)| Some((key.clone(), new.convert(old, item)?));
                all.iter().map(entry).collect::<Option<_>>().map(Value::Map)
            }
            (Self::Struct(.., new), Self::Struct(.., old), Value::Struct(values)) => {
                fields(new, old, values).map(Value::Struct)
            }
            (Self::Enum(_, new), Self::Enum(_, old), Value::Variant(name, values)) => {
                let (new, old) = (heir(new, name)?, old.iter().find(|old| old.name == *name)?);
                Some(Value::Variant(new.name.clone(), fields(&new.of, &old.of, values)?))
            }
            (Self::Text, Self::Text, _) => Some(value.clone()),
            (Self::Number(new), Self::Number(_), _) => match (new, value.to::<u16>().unwrap()) {
                (Number::U8, 256..) => None,
                (Number::F64, number) => Some(Value::F64(number.into())),
                (_, number) => Some(Value::Int(number.into())),
            },
            _ => None,
        }
    }
}
