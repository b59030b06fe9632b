//! `Debug` for the types that only stand for the host's state.

use std::fmt;

use crate::*;

macro_rules! opaque {
    ($([$($generics:tt)*] $name:ident $(<$($argument:tt),+>)?,)*) => {$(
        impl<$($generics)*> fmt::Debug for $name$(<$($argument),+>)? {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}

opaque! {
    [] App,
    [] AssetServer,
    [] Commands,
    [] CurrentInput,
    [] Events,
    [Q, F] Filtered<Q, F>,
    [] LayerRegistry,
    [Q: Query] QueryIter<'_, Q>,
    [] Resources,
    [] Scene,
    [] SequenceBuilder<'_>,
    [] SystemBuilder<'_>,
    [] SystemGroup<'_>,
    [] Systems<'_>,
    [] TypeRegistry,
    [Q: Query] View<'_, Q>,
    [T] With<T>,
    [T] Without<T>,
}
