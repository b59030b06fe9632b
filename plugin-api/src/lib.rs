//! Write plugins for Rekindle, a game host that reloads them without losing the game's state.
//!
//! A plugin is a crate with `crate-type = ["cdylib", "rlib"]` that implements [`Module`] and
//! names it in [`export_module!`]. State derives [`Reflect`], and lives in the host.
//!
//! ```
//! use rekindle_api::prelude::*;
//!
//! #[derive(Reflect, Default)]
//! struct Spin {
//!     speed: f32,
//! }
//!
//! pub struct Spinner;
//!
//! impl Module for Spinner {
//!     fn name(&self) -> &'static str {
//!         "spinner"
//!     }
//!
//!     fn build(&self, app: &mut App) {
//!         app.scene.spawn("top", (Transform::IDENTITY, Spin { speed: 2.0 }));
//!         app.add_system(Schedule::Update, |app| {
//!             for (transform, spin) in app.scene.query::<(&mut Transform, &Spin)>() {
//!                 transform.rotation *= Quat::from_rotation_y(spin.speed * app.time.delta);
//!             }
//!         });
//!     }
//! }
//!
//! export_module!(Spinner);
//! ```
//!
//! Calls that return no `Result` panic on misuse, which in `build` rejects the build. Their `try_`
//! forms return the [`Error`].

extern crate self as rekindle_api;

/// Calls a macro with each size of tuple, as pairs of a type parameter and its position.
macro_rules! for_tuples {
    ($with:ident) => {
        $with!(A 0);
        $with!(A 0, B 1);
        $with!(A 0, B 1, C 2);
        $with!(A 0, B 1, C 2, D 3);
        $with!(A 0, B 1, C 2, D 3, E 4);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10);
        $with!(A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9, K 10, L 11);
    };
}

mod app;
mod assets;
mod commands;
mod components;
mod debug;
mod entity;
mod error;
mod events;
mod flow;
mod input;
mod layers;
mod link;
mod metadata;
mod module;
mod random;
#[cfg(any(feature = "rand-09", feature = "rand-010"))]
mod random_traits;
mod reflect;
mod resources;
mod saves;
mod scene;
mod schedule;
mod services;
mod time;
mod types;

pub use {glam, log};

pub use app::App;
pub use assets::{AssetChanged, AssetData, AssetFiles, AssetInfo, AssetServer, Handle, LoadState};
pub use commands::Commands;
pub use components::{
    Anchor, Animation, AnimationData, Camera, Clip, Color, DebugLine, FallbackFont, Font,
    InlineString, Interpolation, Layer, LayerMask, Light, LightKind, LongText, Material,
    MeasureText, Mesh, MeshData, MeshRenderer, Model, ModelInstance, ModelNode, MorphWeights, Node,
    OnScreen, PixelPerfect, Ray, Region, RenderTarget, Shader, ShaderData, Sprite, Tags, Text,
    TextSize, Texture, TextureData, Track, TrackProperty, Transform, WorldTransform,
};
pub use entity::Entity;
pub use error::{Error, ErrorKind};
pub use events::Events;
pub use flow::{During, SequenceBuilder, StatePattern, in_state};
pub use input::{
    Action, Bindings, Control, CurrentInput, DeclaredAction, DeviceState, GameWindow, Input,
    InputEvent, InputState, Key, MouseCursor,
};
pub use layers::LayerRegistry;
pub use metadata::{Dependency, Metadata};
pub use module::{Module, ModuleGroup, ModuleInfo, ModuleState};
pub use random::{Random, RandomRange};
pub use reflect::{Component, Reflect, Value};
pub use rekindle_derive::Reflect;
pub use resources::{Resource, ResourceSet, Resources, Transient};
pub use saves::Slot;
pub use scene::{
    Bundle, Filtered, Prefab, Query, QueryIter, QuerySet, ReadOnly, Scene, View, With, Without,
};
pub use schedule::{
    Result, Schedule, SystemBuilder, SystemGroup, SystemInfo, SystemList, SystemOutput, SystemRef,
    Systems,
};
pub use services::{Service, ServiceInfo};
pub use time::{Ease, Time, TimeScale, Timer, Tween, Tweenable};
pub use types::{TypeInfo, TypeRegistry};

/// Descriptions of types, for tools that work on state without knowing its Rust types.
pub mod schema {
    pub use crate::reflect::{Field, Kind, Node, Schema, Variant};
}

/// What nearly every plugin uses.
pub mod prelude {
    pub use glam::{
        Affine2, Affine3A, BVec2, BVec3, BVec4, DAffine2, DAffine3, DMat2, DMat3, DMat4, DQuat,
        DVec2, DVec3, DVec4, EulerRot, IVec2, IVec3, IVec4, Mat2, Mat3, Mat3A, Mat4, Quat, UVec2,
        UVec3, UVec4, Vec2, Vec3, Vec3A, Vec4, dvec2, dvec3, dvec4, ivec2, ivec3, ivec4, uvec2,
        uvec3, uvec4, vec2, vec3, vec3a, vec4,
    };
    pub use log::{debug, error, info, trace, warn};

    pub use crate::flow::{During, in_state};
    pub use crate::input::{Action, Bindings, GameWindow, Input, InputEvent, Key, MouseCursor};
    pub use crate::{
        Anchor, Animation, App, AssetChanged, Camera, Color, DebugLine, Entity, FallbackFont, Font,
        Handle, Layer, LayerMask, Light, LoadState, LongText, Material, MeasureText, Mesh,
        MeshData, MeshRenderer, Metadata, Model, ModelInstance, Module, Node, OnScreen,
        PixelPerfect, Random, Reflect, Region, RenderTarget, Schedule, Service, Shader, Sprite,
        Tags, Text, Texture, TextureData, Time, Transform, Transient, Value, With, Without,
        WorldTransform, export_module,
    };
    pub use crate::{Ease, Filtered, Result, TimeScale, Timer, Tween};
}

/// For the macros. Not part of the API.
#[doc(hidden)]
pub mod __derive {
    pub use std::option::Option::{None, Some};

    pub use rekindle_abi as abi;

    pub use crate::link::catalogue::Listed;
    pub use crate::link::library::{create, entry};
    pub use crate::link::linked::{Linked, Package, type_made_by};
    pub use crate::reflect::attributes::*;
    pub use crate::reflect::code::*;
    pub use crate::reflect::describe::*;
    pub use crate::reflect::packed::{Reader, Writer};
    pub use crate::{Component, Error, Reflect};
}

/// For the `rekindle` crate. Not part of the API.
#[doc(hidden)]
pub mod __host {
    pub use crate::assets::attachment::*;
    pub use crate::link::instance::{Root, describe_module};
    pub use crate::link::linked::linked_module;
    pub use crate::reflect::packed::{MAX_DEPTH, Reader, Writer, pack, unpack};
    pub use crate::reflect::{pack_value, path_after};
    pub use crate::schedule::PREVIOUS_SYSTEM;
    pub use crate::time::{TIME_SCALE, is_time_stopped};
}
