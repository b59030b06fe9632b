//! Vectors and rotations.

use rekindle_api::prelude::*;
use rhai::{Dynamic, Engine};

use crate::language::ScriptResult;

/// A script may write `1` for `1.0`.
pub fn number(value: &Dynamic) -> ScriptResult<f64> {
    let number = value.as_float().or_else(|_| value.as_int().map(|whole| whole as f64));
    number.map_err(|_| format!("{value:?} is not a number").into())
}

/// Gives a type its name, its fields, equality and text.
macro_rules! value_type {
    ($engine:ident, $ty:ty, $name:literal, $($axis:ident)+) => {
        $engine.register_type_with_name::<$ty>($name);
        $($engine.register_get(stringify!($axis), |it: &mut $ty| it.$axis);
        $engine.register_set(stringify!($axis), |it: &mut $ty, value: Dynamic| {
            number(&value).map(|number| it.$axis = number)
        });)+
        $engine.register_fn("==", |a: $ty, b: $ty| a == b).register_fn("!=", |a: $ty, b: $ty| a != b);
        for show in ["to_string", "to_debug"] {
            $engine.register_fn(show, |it: $ty| it.to_string());
        }
    };
}

macro_rules! vector_functions {
    ($engine:ident, $ty:ty) => {
        $engine
            .register_fn("+", |a: $ty, b: $ty| a + b)
            .register_fn("-", |a: $ty, b: $ty| a - b)
            .register_fn("-", |a: $ty| -a)
            .register_fn("*", |a: $ty, b: $ty| a * b)
            .register_fn("*", |a: $ty, by: f64| a * by)
            .register_fn("*", |a: $ty, by: i64| a * by as f64)
            .register_fn("*", |by: f64, a: $ty| a * by)
            .register_fn("*", |by: i64, a: $ty| a * by as f64)
            .register_fn("/", |a: $ty, by: f64| a / by)
            .register_fn("/", |a: $ty, by: i64| a / by as f64)
            .register_fn("length", <$ty>::length)
            .register_fn("distance", <$ty>::distance)
            .register_fn("normalize", <$ty>::normalize_or_zero)
            .register_fn("dot", <$ty>::dot)
            .register_fn("lerp", |a: $ty, b: $ty, part: Dynamic| {
                number(&part).map(|part| a.lerp(b, part))
            });
    };
}

pub fn add_functions(engine: &mut Engine) {
    value_type!(engine, DVec2, "Vec2", x y);
    value_type!(engine, DVec3, "Vec3", x y z);
    value_type!(engine, DQuat, "Quat", x y z w);
    vector_functions!(engine, DVec2);
    vector_functions!(engine, DVec3);
    engine
        .register_fn("vec2", |x: Dynamic, y: Dynamic| -> ScriptResult<_> {
            Ok(DVec2::new(number(&x)?, number(&y)?))
        })
        .register_fn("vec3", |x: Dynamic, y: Dynamic, z: Dynamic| -> ScriptResult<_> {
            Ok(DVec3::new(number(&x)?, number(&y)?, number(&z)?))
        })
        .register_fn("cross", DVec3::cross)
        .register_fn("*", |a: DQuat, b: DQuat| a * b)
        .register_fn("*", |rotation: DQuat, vector: DVec3| rotation * vector)
        .register_fn("inverse", DQuat::inverse);
    for (name, axis) in
        [("rotation_x", DVec3::X), ("rotation_y", DVec3::Y), ("rotation_z", DVec3::Z)]
    {
        engine.register_fn(name, move |angle: Dynamic| {
            number(&angle).map(|angle| DQuat::from_axis_angle(axis, angle))
        });
    }
}
