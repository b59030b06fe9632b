//! Writes an instance for each mesh that has no `Material` and is no node of a model. This is the loop that a large scene spends its time in.

use std::ops::Range;

use rekindle_api::ModelNode;
use rekindle_api::prelude::*;
use wgpu::WriteOnly;

use super::batches::MeshKey;
use super::culling::Extent;
use super::instance::Instance;
use super::places::{Placed, Places};

/// So many rows are written and then sorted into runs, while they are still in the cache.
const BLOCK: usize = 256;

type Slots<'a> = WriteOnly<'a, [[u8; Instance::SIZE]]>;

/// Fills `slots`, and adds to `extents`, which has one for each earlier instance. `take` gets each
/// run of visible instances with one key, and a way from a point of their mesh to the world.
pub fn write(
    places: &Places<'_>,
    mut slots: Slots<'_>,
    extents: &mut Vec<Extent>,
    mut take: impl FnMut(MeshKey, Range<u32>, &dyn Fn(u32, Vec3) -> Vec3),
) {
    let tables = places
        .app
        .scene
        .query_ref::<(&MeshRenderer, Placed<'_>, Without<Material>, Without<ModelNode>)>()
        .chunks();
    let mut worked_out = Vec::new();
    for (looks, (entities, owns, worlds, layers), ..) in tables {
        for start in (0..looks.len()).step_by(BLOCK) {
            let rows = start..start + (looks.len() - start).min(BLOCK).min(slots.len());
            let (block, rest) = slots.split_at(rows.len());
            let (looks, first) = (&looks[rows.clone()], extents.len() as u32);
            slots = rest;
            let layers = layers.map_or(&[Layer(0); BLOCK][..rows.len()], |all| &all[rows.clone()]);
            let numbers = |run: Range<usize>| first + run.start as u32..first + run.end as u32;

            if let (Some(owns), None, false) = (owns, worlds, places.hides_any()) {
                let owns = &owns[rows];
                let in_world = |number, point| {
                    let own = &owns[(number - first) as usize];
                    own.translation + own.rotation * (own.scale * point)
                };
                if let Some(key) = fill_unparented(block, (looks, owns, layers), extents) {
                    take(key, numbers(0..looks.len()), &in_world);
                } else {
                    let rows = looks.iter().zip(owns).zip(layers);
                    each_run(rows.map(key_of), |key, run| take(key, numbers(run), &in_world));
                }
                continue;
            }

            worked_out.clear();
            worked_out.extend(rows.map(|row| {
                let (own, world) = (owns.map(|all| &all[row]), worlds.map(|all| &all[row]));
                places.of((entities[row], own, world, None)).map(|(matrix, _)| matrix)
            }));
            let matrices = worked_out.iter().map(|it| it.as_ref().unwrap_or(&Mat4::ZERO));
            for ((look, matrix), slot) in looks.iter().zip(matrices.clone()).zip(block) {
                slot.write(bytemuck::cast(Instance::mesh(matrix, Instance::material(look))));
            }
            extents.extend(matrices.map(Extent::of_matrix));
            let in_world = |number, point| {
                worked_out[(number - first) as usize].unwrap_or_default().transform_point3(point)
            };
            let keys = looks.iter().zip(&worked_out).zip(layers).map(|((look, matrix), &layer)| {
                matrix.map(|it| MeshKey::new(look, layer, Mat3A::from_mat4(it).determinant() < 0.0))
            });
            each_run(keys, |key, run| {
                if let Some(key) = key {
                    take(key, numbers(run), &in_world);
                }
            });
        }
    }
}

#[inline(always)]
fn key_of(((look, own), &layer): ((&MeshRenderer, &Transform), &Layer)) -> MeshKey {
    MeshKey::new(look, layer, own.scale.element_product() < 0.0)
}

/// Gives the key that all rows have, if they have one. This is one loop, so that its work is done while it waits for
/// memory.
#[inline(never)]
fn fill_unparented(
    slots: Slots<'_>,
    (looks, owns, layers): (&[MeshRenderer], &[Transform], &[Layer]),
    extents: &mut Vec<Extent>,
) -> Option<MeshKey> {
    let rows = looks.iter().zip(owns).zip(layers);
    let (first, mut are_alike) = (key_of(rows.clone().next()?), true);
    let start = extents.len();
    extents.resize(start + looks.len(), Extent::default());
    for ((row @ ((look, own), _), extent), slot) in rows.zip(&mut extents[start..]).zip(slots) {
        slot.write(bytemuck::cast(Instance::unparented(own, Instance::material(look))));
        *extent = Extent::of_transform(own);
        are_alike &= key_of(row) == first;
    }
    are_alike.then_some(first)
}

/// Gives each stretch of equal keys.
#[inline(never)]
fn each_run<K: Copy + PartialEq>(
    mut keys: impl ExactSizeIterator<Item = K>,
    mut take: impl FnMut(K, Range<usize>),
) {
    let (count, mut start, mut next) = (keys.len(), 0, keys.next());
    while let Some(key) = next {
        next = keys.find(|other| *other != key);
        let end = count - keys.len() - usize::from(next.is_some());
        take(key, std::mem::replace(&mut start, end)..end);
    }
}
