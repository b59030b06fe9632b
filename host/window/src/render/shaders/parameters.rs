//! Lays a struct's values out as a shader's `var<uniform>` has them. Fields match by name.

use naga::{ArraySize, Handle, Scalar, ScalarKind, Type, TypeInner, UniqueArena};
use rekindle_api::{Color, Value};

pub struct Layout {
    pub size: usize,
    shape: Shape,
}

enum Shape {
    Number(ScalarKind),
    /// A vector, or a matrix, whose items are its columns. It takes exactly so many.
    Vector {
        count: usize,
        item: Box<Layout>,
        stride: usize,
    },
    /// It takes at most so many.
    Array {
        count: usize,
        item: Box<Layout>,
        stride: usize,
    },
    /// Each field's name and offset.
    Struct(Vec<(String, usize, Layout)>),
}

impl Layout {
    pub fn of(types: &UniqueArena<Type>, ty: Handle<Type>) -> Result<Self, String> {
        let number = |scalar: Scalar| match scalar {
            Scalar::F32 | Scalar::I32 | Scalar::U32 => {
                Ok(Self { size: 4, shape: Shape::Number(scalar.kind) })
            }
            _ => Err("parameters are made of `f32`, `i32` and `u32`; use a `u32` for a `bool`"
                .to_owned()),
        };
        let vector = |count: usize, item: Self, stride: usize| Self {
            size: count * stride,
            shape: Shape::Vector { count, item: item.into(), stride },
        };
        Ok(match types[ty].inner {
            TypeInner::Scalar(scalar) => number(scalar)?,
            TypeInner::Vector { size, scalar } => vector(size as usize, number(scalar)?, 4),
            TypeInner::Matrix { columns, rows, scalar } => {
                let column = vector(rows as usize, number(scalar)?, 4);
                vector(columns as usize, column, (rows as usize).next_power_of_two() * 4)
            }
            TypeInner::Array { base, size: ArraySize::Constant(count), stride } => {
                let (count, stride) = (count.get() as usize, stride as usize);
                Self {
                    size: count * stride,
                    shape: Shape::Array { count, item: Self::of(types, base)?.into(), stride },
                }
            }
            TypeInner::Struct { ref members, span } => {
                let field = |it: &naga::StructMember| {
                    Ok((
                        it.name.clone().unwrap_or_default(),
                        it.offset as usize,
                        Self::of(types, it.ty)?,
                    ))
                };
                Self {
                    size: span as usize,
                    shape: Shape::Struct(members.iter().map(field).collect::<Result<_, String>>()?),
                }
            }
            _ => {
                return Err(
                    "parameters are numbers, vectors, matrices, structs and arrays with a length"
                        .into(),
                );
            }
        })
    }

    /// Writes a value, whose path is `name`, to the start of `out`. What does not fit is left as it is, and added
    /// to `mismatches`.
    pub fn write(
        &self,
        name: &dyn Fn() -> String,
        value: &Value,
        out: &mut [u8],
        mismatches: &mut Vec<String>,
    ) {
        let mut mismatch = |wanted: String| {
            mismatches.push(format!(
                "`{}` is {} in the game, and {wanted} in the shader",
                name(),
                kind_of(value)
            ));
        };
        match &self.shape {
            Shape::Number(kind) => match bits(value, *kind) {
                Some(bits) => out[..4].copy_from_slice(&bits.to_le_bytes()),
                None => mismatch(name_of(*kind).into()),
            },
            &Shape::Vector { count, ref item, stride }
            | &Shape::Array { count, ref item, stride } => {
                let is_array = matches!(self.shape, Shape::Array { .. });
                let light = light_of(value).filter(|_| !is_array && count >= 3);
                let items: Vec<_> = match (&light, value) {
                    (Some(light), _) => light.iter().take(count).collect(),
                    (_, Value::List(items)) => items.iter().collect(),
                    (_, Value::Struct(fields)) if !is_array => {
                        fields.iter().map(|(_, item)| item).collect()
                    }
                    _ => return mismatch(format!("{count} items")),
                };
                if items.len() > count || (items.len() < count && !is_array) {
                    return mismatch(format!("{count} items"));
                }
                for (at, value) in items.into_iter().enumerate() {
                    item.write(
                        &|| format!("{}.{at}", name()),
                        value,
                        &mut out[at * stride..],
                        mismatches,
                    );
                }
            }
            Shape::Struct(fields) => {
                for (field, offset, layout) in fields {
                    let path = || format!("{}.{field}", name());
                    match value.get(field) {
                        Some(value) => layout.write(&path, value, &mut out[*offset..], mismatches),
                        None => mismatches.push(format!(
                            "the shader has `{}`, and the game's struct has only `{}`",
                            path(),
                            value.keys().join("`, `")
                        )),
                    }
                }
            }
        }
    }
}

fn name_of(kind: ScalarKind) -> &'static str {
    match kind {
        ScalarKind::Float => "an `f32`",
        ScalarKind::Sint => "an `i32`",
        _ => "a `u32`",
    }
}

/// What a value is, in words that do not change as it does.
fn kind_of(value: &Value) -> String {
    match value {
        Value::Bool(_) => "a `bool`".into(),
        Value::Int(number) if *number < 0 => "a negative integer".into(),
        Value::Int(_) | Value::BigUint(_) => "an integer".into(),
        Value::F32(_) | Value::F64(_) => "a float".into(),
        Value::List(items) => format!("{} items", items.len()),
        Value::Struct(fields) => format!("a struct of {} fields", fields.len()),
        _ => "no number".into(),
    }
}

fn bits(value: &Value, kind: ScalarKind) -> Option<u32> {
    match (value, kind) {
        (&Value::Bool(is_on), _) => bits(&Value::Int(is_on.into()), kind),
        (&Value::F32(number), ScalarKind::Float) => Some(number.to_bits()),
        (&Value::F64(number), ScalarKind::Float) => Some((number as f32).to_bits()),
        (&Value::Int(number), ScalarKind::Float) => Some((number as f32).to_bits()),
        (&Value::Int(number), ScalarKind::Sint) => {
            i32::try_from(number).ok().map(i32::cast_unsigned)
        }
        (&Value::Int(number), _) => number.try_into().ok(),
        _ => None,
    }
}

/// A colour in linear light, if the value is one.
fn light_of(value: &Value) -> Option<[Value; 4]> {
    let Value::Struct(fields) = value else { return None };
    let part = |at: usize, name: &str| match fields.get(at)? {
        (field, Value::F32(part)) if field == name => Some(*part),
        _ => None,
    };
    let color = Color::rgba(part(0, "r")?, part(1, "g")?, part(2, "b")?, part(3, "a")?);
    Some(color.linear().to_array().map(Value::F32))
}
