//! Makes entities from values that are kept for the purpose, as a prefab's are.

use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::{Entity, TypeIndex};
use rekindle_api::Error;
use smallvec::SmallVec;

use super::{Column, Owner, Repr, World};

/// What one component is made from, any number of times.
pub struct Mould {
    ty: TypeIndex,
    form: Form,
}

enum Form {
    /// A row whose bytes are all that there is to a value.
    Copied(Rc<Column>, usize),
    /// A packed value, with the offsets of the ids that each copy has its own for.
    Unpacked(Box<[u8]>, Box<[usize]>),
}

impl Mould {
    /// Whether a type's values can be [`copied`](Self::copied).
    pub fn can_copy(repr: &Repr) -> bool {
        !repr.needs_drop() && !repr.traits.opaque
    }

    pub fn copied(ty: TypeIndex, column: &Rc<Column>, row: usize) -> Self {
        assert!(Self::can_copy(column.repr()) && row < column.len());
        Self { ty, form: Form::Copied(Rc::clone(column), row) }
    }

    pub fn unpacked(ty: TypeIndex, packed: &[u8], references: Vec<usize>) -> Self {
        Self { ty, form: Form::Unpacked(packed.into(), references.into()) }
    }
}

/// Components that a module hands over.
#[derive(Clone, Copy)]
pub struct Given<'a> {
    types: &'a [TypeIndex],
    values: *const *mut u8,
    borrow: PhantomData<&'a mut [u8]>,
}

impl<'a> Given<'a> {
    pub const NOTHING: Self = Self { types: &[], values: std::ptr::null(), borrow: PhantomData };

    /// # Safety
    /// `values` must point to a value of each type, for one call that moves them unless it fails.
    pub unsafe fn new(types: &'a [TypeIndex], values: *const *mut u8) -> Self {
        Self { types, values, borrow: PhantomData }
    }

    pub fn types(&self) -> &'a [TypeIndex] {
        self.types
    }

    fn values(self) -> impl Iterator<Item = *mut u8> {
        // SAFETY: there is a value for each type.
        (0..self.types.len()).map(move |at| unsafe { *self.values.add(at) })
    }

    /// Takes the values, and gives each packed. They are not dropped as a game's values are.
    pub fn into_packed(
        self,
        repr_of: impl Fn(TypeIndex) -> Arc<Repr>,
    ) -> Vec<Result<Vec<u8>, Error>> {
        let pack = |(&ty, value): (&TypeIndex, *mut u8)| {
            // SAFETY: it is a value of this type, and is moved once.
            let mut column = unsafe { Column::of(&repr_of(ty), value) };
            column.mark_as_copied();
            column.packed()
        };
        self.types.iter().zip(self.values()).map(pack).collect()
    }
}

impl World {
    /// Gives an entity the components that are `given`, and a copy of each mould of another type. It spawns a
    /// reserved id, or with `NONE` a new one. An entity that is in the scene keeps what it has.
    ///
    /// `refer` says what each copy has in the place of a mould's id.
    #[inline(always)]
    pub fn stamp(
        &mut self,
        (entity, owner): (Entity, Owner),
        given: Given<'_>,
        moulds: &[Mould],
        refer: &dyn Fn(&mut [u8]),
    ) -> Result<Entity, Error> {
        let is_there = self.contains(entity);
        let (mut types, mut values) = (SmallVec::<[_; 16]>::new(), SmallVec::<[_; 16]>::new());
        for (&ty, value) in given.types.iter().zip(given.values()) {
            types.push(ty);
            values.push(value);
        }
        let mut made = Vec::new();
        for &Mould { ty, ref form } in moulds {
            if given.types.contains(&ty) || (is_there && self.value(entity, ty).is_some()) {
                continue;
            }
            types.push(ty);
            values.push(match form {
                Form::Copied(column, row) => {
                    assert!(
                        column.repr().shares_with(self.known(ty)),
                        "columns of different types"
                    );
                    column.at(*row)
                }
                Form::Unpacked(packed, references) => {
                    made.push(unpack(self.known(ty), packed, references, refer)?);
                    made[made.len() - 1].at(0)
                }
            });
        }
        // SAFETY: each value is of its type. The given ones are moved, a copied one owns nothing, and the columns
        // give up the rest once those are moved.
        unsafe {
            let entity = match is_there {
                true => self.insert(entity, &types, values.as_ptr()).map(|()| entity)?,
                false => self.spawn(entity, owner, &types, values.as_ptr())?,
            };
            made.iter_mut().for_each(|column| column.set_len(0));
            Ok(entity)
        }
    }
}

fn unpack(
    repr: &Arc<Repr>,
    packed: &[u8],
    references: &[usize],
    refer: &dyn Fn(&mut [u8]),
) -> Result<Column, Error> {
    if references.is_empty() {
        return Column::decode_copy(repr, packed, 1);
    }
    let mut own = packed.to_vec();
    references.iter().for_each(|&offset| refer(&mut own[offset..]));
    Column::decode_copy(repr, &own, 1)
}
