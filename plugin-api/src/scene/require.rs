//! Entities and components that must be there, for systems that use `?`.

use std::any::type_name;

use super::{Query, QueryIter, ReadOnly, Scene};
use crate::error::short_type_name;
use crate::{Entity, Error, ErrorKind, Reflect};

/// For systems that use `?`. Each error has the line of the call.
impl Scene {
    /// The one entity that matches a query. It fails if none does, or several do.
    ///
    /// ```
    /// # use rekindle_api::prelude::*;
    /// # #[derive(Reflect)] struct Hero { speed: f32 }
    /// fn walk(app: &mut App) -> Result {
    ///     let (transform, hero) = app.scene.single::<(&mut Transform, &Hero)>()?;
    ///     transform.translation.x += hero.speed * app.time.delta;
    ///     Ok(())
    /// }
    /// ```
    #[track_caller]
    pub fn single<Q: Query>(&mut self) -> Result<Q::Item<'_>, Error> {
        self.query::<Q>().single()
    }

    /// As [`single`](Self::single), for reading only.
    #[track_caller]
    pub fn single_ref<Q: ReadOnly>(&self) -> Result<Q::Item<'_>, Error> {
        self.query_ref::<Q>().single()
    }

    /// As [`get`](Self::get). It fails if the entity is gone or lacks the component.
    #[track_caller]
    pub fn require<T: Reflect>(&self, entity: Entity) -> Result<&T, Error> {
        match self.get(entity) {
            Some(component) => Ok(component),
            None => Err(self.no_component(entity, type_name::<T>())),
        }
    }

    /// As [`require`](Self::require), for writing.
    #[track_caller]
    pub fn require_mut<T: Reflect>(&mut self, entity: Entity) -> Result<&mut T, Error> {
        self.require::<T>(entity)?;
        Ok(self.get_mut(entity).expect("it has just been found"))
    }

    /// As [`find`](Self::find). It fails if no entity has this name.
    #[track_caller]
    pub fn require_named(&self, name: &str) -> Result<Entity, Error> {
        match self.find(name) {
            Some(entity) => Ok(entity),
            None => Err(Error::here(ErrorKind::NotFound, format!("there is no entity `{name}`"))),
        }
    }

    #[cold]
    #[track_caller]
    fn no_component(&self, entity: Entity, ty: &str) -> Error {
        let ty = short_type_name(ty);
        let message = match self.name(entity).filter(|name| !name.is_empty()) {
            Some(name) => format!("the entity `{name}` has no `{ty}`"),
            None if self.contains(entity) => format!("the entity {entity} has no `{ty}`"),
            None => format!("the entity {entity} is gone, so it has no `{ty}`"),
        };
        Error::here(ErrorKind::NotFound, message)
    }
}

impl<'a, Q: Query> QueryIter<'a, Q> {
    /// The one match. It fails if there is none, or there are several.
    #[track_caller]
    pub fn single(mut self) -> Result<Q::Item<'a>, Error> {
        match (self.next(), self.count()) {
            (Some(item), 0) => Ok(item),
            (first, rest) => Err(not_single(type_name::<Q>(), usize::from(first.is_some()) + rest)),
        }
    }
}

#[cold]
#[track_caller]
fn not_single(query: &str, matches: usize) -> Error {
    let query = short_type_name(query);
    match matches {
        0 => Error::here(ErrorKind::NotFound, format!("no entity matches `{query}`")),
        _ => Error::here(
            ErrorKind::Conflict,
            format!("{matches} entities match `{query}`, where one is expected"),
        ),
    }
}
