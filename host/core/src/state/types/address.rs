//! Values by address: `Stats.turns` for a resource, and `top/Spin.speed` for a component.

use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::__host::{Reader, Writer};
use rekindle_api::{Error, ErrorKind, Value};

use super::path::{field_in_memory, node_at, part_at, patched_as};
use super::{AssetRequest, Spelling, include};
use crate::migrate::Migration;
use crate::nearest;
use crate::state::{ModuleId, State, not_in_build};
use crate::store::{Column, NONE, Repr, raw};

/// As in `4294967295v4294967295`.
const LONGEST_ID: usize = 21;

/// Whether an error is worth the search for names that are close.
#[derive(Clone, Copy, PartialEq)]
enum Hints {
    Given,
    Spared,
}

struct Address<'a> {
    entity: Entity,
    ty: TypeIndex,
    path: &'a str,
}

/// Finds the type that an address begins with, by its identity or its short name, and gives the
/// path after it. Parked types count only where no other matches.
pub fn split_type<'a>(
    address: &'a str,
    types: &[(TypeIndex, &Arc<Repr>)],
    what: &str,
) -> Result<(TypeIndex, &'a str), Error> {
    let dots = address.match_indices('.').map(|(at, _)| (&address[..at], &address[at + 1..]));
    for (name, path) in dots.take(8).chain([(address, "")]) {
        if let Some((ty, _)) = types.iter().find(|(_, repr)| repr.name() == name) {
            return Ok((*ty, path));
        }
        // Scripts come here for each value, and a short name takes an allocation.
        let word = name.split(|letter: char| !letter.is_alphanumeric()).next().unwrap_or(name);
        let fits = |repr: &Repr| repr.name().contains(word) && repr.short_name() == name;
        let mut found: Vec<_> = types.iter().filter(|(_, repr)| fits(repr)).collect();
        if found.iter().any(|(_, repr)| repr.code().is_some()) {
            found.retain(|(_, repr)| repr.code().is_some());
        }
        // A game's own type keeps its short name when Rekindle comes to have one too.
        if found.iter().any(|(_, repr)| !is_built_in(repr.name())) {
            found.retain(|(_, repr)| !is_built_in(repr.name()));
        }
        match found[..] {
            [] => {}
            [(ty, _)] => return Ok((*ty, path)),
            _ => {
                let all: Vec<_> =
                    found.iter().map(|(_, repr)| format!("`{}`", repr.name())).collect();
                return Err(Error::of(
                    ErrorKind::Conflict,
                    format!("`{name}` is ambiguous; write {}", all.join(" or ")),
                ));
            }
        }
    }
    let name = address.split('.').next().unwrap_or(address);
    // The renderer asks for these in each frame, which is too often to look for a near name.
    if let own @ ("LongText" | "FallbackFont") = name.strip_prefix("rekindle::").unwrap_or(name) {
        let cure = format!("a plugin adds it with `app.register_type::<{own}>()`");
        return Err(Error::of(ErrorKind::NotFound, format!("there is no {what} `{name}`; {cure}")));
    }
    let names = types
        .iter()
        .map(|(_, repr)| if name.contains("::") { repr.name().into() } else { repr.short_name() });
    Err(Error::of(
        ErrorKind::NotFound,
        format!("there is no {what} `{name}`{}", nearest(name, names)),
    ))
}

fn is_built_in(identity: &str) -> bool {
    identity.starts_with("rekindle::") || identity.starts_with("rekindle_")
}

/// Where the fields come from that a value leaves out.
#[derive(PartialEq)]
pub enum Defaults {
    /// From the type's `Default`. Without one, none may be left out.
    Own,
    /// From the type's `Default`, or without one from those of its fields.
    OwnOrFields,
}

/// Packs a value as a type, and fills in the fields that it leaves out. It also gives the assets that it names.
pub fn pack_with_defaults(
    repr: &Arc<Repr>,
    given: &Value,
    defaults: Defaults,
) -> Result<(Vec<u8>, Vec<AssetRequest>), Error> {
    let (schema, mut spelling, mut out) = (&repr.schema, Spelling::default(), Writer::default());
    let whole = spelling.write((schema, 0), given, None, &mut out);
    let packed = whole.map(|()| out.bytes).or_else(|error| {
        if repr.code().is_none() || (defaults == Defaults::Own && !schema.root().has_default) {
            return Err(error);
        }
        let migration = Migration::new(schema, repr);
        patched_as(&mut spelling, schema, migration.default_value()?.ok_or(error)?, "", given)
    })?;
    Ok((packed, spelling.assets))
}

/// A field of plain numbers, read where it lies, however large the rest of its value is.
fn plain_field(column: &Column, row: usize, path: &str) -> Option<Result<Value, Error>> {
    let schema = &column.repr().schema;
    let (node, offset) = field_in_memory(schema, path).filter(|_| !path.is_empty())?;
    Some(schema.read(node, &mut Reader::new(&column.packed_field(row, node, offset)?)))
}

impl State {
    fn entity_called(&self, text: &str) -> Option<Entity> {
        let id = Some(text)
            .filter(|text| text.len() <= LONGEST_ID)
            .and_then(|it| it.parse().ok())
            .map(raw);
        id.filter(|&id| self.world.contains(id)).or_else(|| self.world.names.find(text))
    }

    fn resolve<'a>(&self, address: &'a str, hints: Hints) -> Result<Address<'a>, Error> {
        let types: Vec<_> = self.listed_types().collect();
        let slashes =
            || address.match_indices('/').map(|(at, _)| (&address[..at], &address[at + 1..]));
        let mut error = None;
        // Names and map keys may have slashes too.
        for (entity, rest) in
            slashes().filter_map(|(name, rest)| Some((self.entity_called(name)?, rest)))
        {
            match split_type(rest, &types, "type") {
                Ok((ty, path)) => return Ok(Address { entity, ty, path }),
                Err(wrong) => error = Some(wrong),
            }
        }
        match (split_type(address, &types, "type"), error, slashes().next_back()) {
            (Ok((ty, path)), ..) => Ok(Address { entity: NONE, ty, path }),
            (_, Some(error), _) => Err(error),
            (Err(error), _, None) => Err(self.taken_for_a_type(address).unwrap_or(error)),
            (_, _, Some((name, _))) => {
                let others = nearest(
                    name,
                    self.world.names.distinct().take_while(|_| hints == Hints::Given),
                );
                Err(Error::of(ErrorKind::NotFound, format!("there is no entity `{name}`{others}")))
            }
        }
    }

    /// The error for an address that begins with an entity, and has no slash after it.
    fn taken_for_a_type(&self, address: &str) -> Option<Error> {
        let (name, rest) = address.split_once('.').unwrap_or((address, "Type"));
        let message = format!("`{name}` is an entity; a component's address is `{name}/{rest}`");
        self.entity_called(name).map(|_| Error::of(ErrorKind::Invalid, message))
    }

    fn absent(&self, Address { entity, ty, .. }: &Address) -> Error {
        let short = |ty| self.live().repr(ty).or(self.world.repr(ty)).map(|repr| repr.short_name());
        let name = short(*ty).unwrap_or_default();
        let Some(slot) = self.world.slot(*entity) else {
            return Error::of(
                ErrorKind::NotFound,
                format!("there is no resource `{name}`; a component's address is `entity/{name}`"),
            );
        };
        let others =
            self.world.tables()[slot.table as usize].types().iter().filter_map(|&ty| short(ty));
        Error::of(
            ErrorKind::NotFound,
            format!("`{}` has no `{name}`{}", self.world.label(*entity), nearest(&name, others)),
        )
    }

    /// The column and the row of the whole value at an address.
    fn whole(&self, at: &Address) -> Option<(&Column, usize)> {
        match self.world.value(at.entity, at.ty) {
            None if at.entity == NONE && self.is_anothers(at.ty) => self.live().value(NONE, at.ty),
            found => found,
        }
    }

    /// The column and the row of the whole value that an address leads into, and the path within it.
    pub fn value_around<'a>(&self, address: &'a str) -> Option<(&Column, usize, &'a str)> {
        let at = self.resolve(address, Hints::Spared).ok()?;
        self.whole(&at).map(|(column, row)| (column, row, at.path))
    }

    pub fn get_value(&self, address: &str) -> Result<Value, Error> {
        let at = self.resolve(address, Hints::Given)?;
        let (column, row) = self.whole(&at).ok_or_else(|| self.absent(&at))?;
        if let Some(value) = plain_field(column, row, at.path) {
            return value;
        }
        part_at(&column.repr().schema, &column.packed_row(row)?, at.path)?.map_err(|why| why())
    }

    /// As [`get_value`](Self::get_value), with each handle as its asset's path.
    pub fn shown_value(&self, address: &str) -> Result<Value, Error> {
        let mut value = self.get_value(address)?;
        if let Some((column, row, path)) = self.value_around(address) {
            let schema = &column.repr().schema;
            if schema.nodes.iter().any(|node| node.name.starts_with("Handle<"))
                && let Some(node) = node_at(schema, &column.packed_row(row)?, path)
            {
                self.show_handles(schema, node, &mut value);
            }
        }
        Ok(value)
    }

    /// The entity that an address leads to, which is `NONE` for a resource, the type, and the path within that.
    pub fn locate<'a>(&self, address: &'a str) -> Result<(Entity, TypeIndex, &'a str), Error> {
        self.resolve(address, Hints::Given).map(|at| (at.entity, at.ty, at.path))
    }

    pub fn has_value(&self, address: &str) -> Result<bool, Error> {
        let at = self.resolve(address, Hints::Spared)?;
        let Some((column, row)) = self.whole(&at) else { return Ok(false) };
        let schema = &column.repr().schema;
        if field_in_memory(schema, at.path).is_some() {
            return Ok(true);
        }
        Ok(part_at(schema, &column.packed_row(row)?, at.path)?.is_ok())
    }

    pub fn remove_value(&mut self, address: &str) -> Result<bool, Error> {
        let Address { entity, ty, path } = self.resolve(address, Hints::Given)?;
        if !path.is_empty() {
            return Err(Error::of(
                ErrorKind::Invalid,
                format!("`{address}` is part of a value; remove a whole component or resource"),
            ));
        }
        if entity == NONE && self.world.value(NONE, ty).is_none() && self.is_anothers(ty) {
            return Err(not_in_build("changing another module's state"));
        }
        let present = self.world.value(entity, ty).is_some();
        if present {
            self.world.delete(entity, ty);
        }
        Ok(present)
    }

    pub fn set_value(
        &mut self,
        module: ModuleId,
        address: &str,
        given: &Value,
    ) -> Result<(), Error> {
        let at = self.resolve(address, Hints::Given)?;
        let present = self.world.packed(at.entity, at.ty)?;
        let anothers = present.is_none() && at.entity == NONE && self.is_anothers(at.ty);
        let Some(repr) = self.world.repr(at.ty).filter(|_| !anothers) else {
            return Err(not_in_build("changing another module's state"));
        };
        let mut spelling = Spelling::default();
        let packed = match (&present, at.path) {
            (Some(present), path) => patched_as(&mut spelling, &repr.schema, present, path, given)
                .map(|packed| (packed, spelling.assets)),
            (None, "") => pack_with_defaults(repr, given, Defaults::OwnOrFields),
            (None, _) => return Err(self.absent(&at)),
        };
        let (value, assets) = packed
            .and_then(|(packed, assets)| Ok((Column::decode(repr, &packed, 1)?, assets)))
            .map_err(|error| Error::of(error.kind(), format!("cannot set `{address}`: {error}")))?;
        self.wanted_assets.extend(assets);
        if present.is_none() && at.entity == NONE && self.staging.is_none() {
            include(&mut self.types[at.ty].owners, module);
        }
        self.world.edit(at.entity, at.ty, value)
    }
}
