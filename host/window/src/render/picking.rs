//! What is under a point of the window, and the outline of an entity there. Points are in logical pixels.

use std::sync::Arc;

use rekindle_api::prelude::*;
use rekindle_api::{Ray, glam};
use rekindle_media::Geometry;
use rustc_hash::{FxHashMap, FxHashSet};

use super::batches::Key;
use super::flats::{self, Flat};
use super::places::{Placed, Places};
use super::{Renderer, Viewer};

/// Depths that differ by less are one, as those of sprites in a plane are.
const SAME_DEPTH: f32 = 1e-3;

/// A sprite, or all the letters of a text.
struct Rectangle {
    corner: Vec3,
    sides: [Vec3; 2],
    /// Absent for one on the screen, whose numbers are pixels.
    layer: Option<Layer>,
}

impl Rectangle {
    /// As the shader places it.
    fn of(flat: &Flat, viewer: &Viewer, window: Vec2) -> Self {
        let ([across, down, corner, origin], is_billboard) = flat.instance.rectangle();
        let turned = |it| if is_billboard { viewer.place.transform_vector3(it) } else { it };
        match flat.key {
            Key::Sprite { layer, .. } | Key::Glyphs { layer, .. } if !flat.on_screen => Self {
                corner: origin + turned(corner),
                sides: [across, down].map(turned),
                layer: Some(layer),
            },
            _ => Self {
                corner: (vec2(across.z, down.z) * window).extend(0.0) + origin + corner,
                sides: [across, down].map(|side| side.with_z(0.0)),
                layer: None,
            },
        }
    }

    fn corners(&self) -> [Vec3; 4] {
        let (corner, [across, down]) = (self.corner, self.sides);
        [corner, corner + across, corner + across + down, corner + down]
    }

    /// Grows to hold another in the same plane.
    fn include(&mut self, other: &Self) {
        for (side, point) in (0..2).flat_map(|side| other.corners().map(|point| (side, point))) {
            let along = self.sides[side];
            let share = (point - self.corner).dot(along) / along.length_squared();
            if share.is_finite() {
                self.corner += along * share.min(0.0);
                self.sides[side] *= share.max(1.0) - share.min(0.0);
            }
        }
    }

    fn distance(&self, ray: Ray) -> Option<f32> {
        let [a, b, c, d] = self.corners();
        distance_to_triangle(ray, [a, b, c]).or_else(|| distance_to_triangle(ray, [a, c, d]))
    }
}

/// In lengths of the ray's direction, whichever side it meets.
fn distance_to_triangle(ray: Ray, [a, b, c]: [Vec3; 3]) -> Option<f32> {
    let solved = glam::Mat3::from_cols(b - a, c - a, -ray.direction).inverse() * (ray.origin - a);
    (solved.min_element() >= 0.0 && solved.x + solved.y <= 1.0 && solved.is_finite())
        .then_some(solved.z)
}

fn distance_to_mesh(ray: Ray, geometry: &Geometry, [min, max]: [Vec3; 2]) -> Option<f32> {
    let [one, other] = [min, max].map(|corner| (corner - ray.origin) / ray.direction);
    if one.min(other).max_element() > one.max(other).min_element() + SAME_DEPTH {
        return None;
    }
    let distances = geometry.triangles().filter_map(|triangle| distance_to_triangle(ray, triangle));
    distances.min_by(f32::total_cmp)
}

/// The edges of a box, by the numbers of their corners. Each bit of one chooses a side along one axis.
fn box_edges() -> impl Iterator<Item = [u32; 2]> {
    (0..8).flat_map(|from| {
        [1, 2, 4].into_iter().filter(move |bit| from & bit == 0).map(move |bit| [from, from | bit])
    })
}

impl Viewer {
    /// The part of a line in the world that is in front of the camera.
    fn line(&self, ends: [Vec3; 2], window: Vec2) -> Option<[Vec2; 2]> {
        let nearest = self.camera.near + self.camera.near.abs() * 0.01;
        let [from, to] =
            ends.map(|end| (self.position() - end).dot(self.place.z_axis.truncate()) - nearest);
        let crossing = ends[0].lerp(ends[1], from / (from - to));
        let seen = |depth: f32, end| {
            self.camera.project(self.place, if depth < 0.0 { crossing } else { end }, window)
        };
        Some([seen(from, ends[0])?, seen(to, ends[1])?]).filter(|_| from.max(to) >= 0.0)
    }
}

impl Renderer {
    /// The cameras that were last drawn with, in that order.
    pub(crate) fn viewers(&self) -> Vec<Viewer> {
        self.0.borrow().device.as_ref().map_or_else(Vec::new, |device| {
            device.gatherer.frame.cameras.to_window.iter().map(|shot| shot.viewer).collect()
        })
    }

    /// Calls `take` with each wanted entity's rectangles.
    fn each_rectangle(
        &self,
        places: &Places<'_>,
        (viewer, window): (&Viewer, Vec2),
        is_wanted: impl Fn(Entity) -> bool,
        mut take: impl FnMut(Entity, Rectangle),
    ) {
        let mut state = self.0.borrow_mut();
        let Some(device) = &mut state.device else { return };
        let mut texts = FxHashMap::<_, Rectangle>::default();
        flats::each(places, &mut device.gatherer.glyphs, is_wanted, |flat| {
            let rectangle = Rectangle::of(&flat, viewer, window);
            match flat.key {
                _ if rectangle.layer.is_some_and(|layer| !viewer.camera.layers.contains(layer)) => {
                }
                Key::Glyphs { .. } => {
                    _ = texts
                        .entry(flat.entity)
                        .and_modify(|it| it.include(&rectangle))
                        .or_insert(rectangle)
                }
                _ => take(flat.entity, rectangle),
            }
        });
        texts.into_iter().for_each(|(entity, rectangle)| take(entity, rectangle));
    }

    fn geometry(&self, app: &App, mesh: Handle<Mesh>) -> Option<(Arc<Geometry>, [Vec3; 2])> {
        let meshes = &self.0.borrow().media.meshes;
        let geometry = meshes.data(meshes.version(app, mesh).filter(|_| mesh != Handle::NONE)?);
        let bounds = geometry.bounds();
        Some((geometry, bounds))
    }

    /// The entities that are drawn at a point, from front to back, and at one depth from small to large.
    pub(crate) fn pick(
        &self,
        app: &App,
        viewer: &Viewer,
        window: Vec2,
        point: Vec2,
    ) -> Vec<Entity> {
        let (places, ray) = (Places::new(app), viewer.camera.ray(viewer.place, point, window));
        let mut hits = Vec::new();
        self.each_rectangle(
            &places,
            (viewer, window),
            |_| true,
            |entity, rectangle| {
                let size = rectangle.sides[0].cross(rectangle.sides[1]).length();
                let into_screen =
                    Ray { origin: point.extend(rectangle.corner.z + 1.0), direction: Vec3::NEG_Z };
                hits.extend(match rectangle.layer {
                    Some(_) => {
                        rectangle.distance(ray).map(|distance| (true, distance, size, entity))
                    }
                    None => rectangle
                        .distance(into_screen)
                        .map(|_| (false, -rectangle.corner.z, size, entity)),
                });
            },
        );

        let mut geometries = FxHashMap::default();
        for (renderer, placed) in app.scene.query_ref::<(&MeshRenderer, Placed<'_>)>() {
            let seen = places.of(placed).filter(|(_, layer)| viewer.camera.layers.contains(*layer));
            let geometry = geometries
                .entry(renderer.mesh)
                .or_insert_with(|| self.geometry(app, renderer.mesh));
            let (Some((matrix, _)), Some((geometry, bounds))) = (seen, geometry) else { continue };
            let inverse = matrix.inverse();
            let within = Ray {
                origin: inverse.transform_point3(ray.origin),
                direction: inverse.transform_vector3(ray.direction),
            };
            let size = matrix.determinant().abs();
            hits.extend(
                distance_to_mesh(within, geometry, *bounds)
                    .map(|distance| (true, distance, size, placed.0)),
            );
        }
        hits.sort_by_key(|&(is_in_world, distance, size, _)| {
            (is_in_world, (distance / SAME_DEPTH).round() as i64, size.to_bits())
        });
        hits.into_iter().map(|hit| hit.3).collect()
    }

    /// The lines around what these entities draw.
    pub(crate) fn outline(
        &self,
        app: &App,
        viewer: &Viewer,
        window: Vec2,
        entities: &FxHashSet<Entity>,
    ) -> Vec<[Vec2; 2]> {
        let (places, mut lines) = (Places::new(app), Vec::new());
        let is_flat =
            |&entity: &Entity| app.scene.has::<Sprite>(entity) || app.scene.has::<Text>(entity);
        if entities.iter().any(is_flat) {
            self.each_rectangle(
                &places,
                (viewer, window),
                |it| entities.contains(&it),
                |_, rectangle| {
                    let corners = rectangle.corners();
                    for ends in (0..4).map(|at| [corners[at], corners[(at + 1) % 4]]) {
                        lines.extend(
                            rectangle.layer.map_or(Some(ends.map(Vec3::truncate)), |_| {
                                viewer.line(ends, window)
                            }),
                        );
                    }
                },
            );
        }
        for &entity in entities {
            let mesh =
                app.scene.get::<MeshRenderer>(entity).and_then(|it| self.geometry(app, it.mesh));
            let (Some((_, [min, max])), matrix) = (mesh, app.scene.world_matrix(entity)) else {
                continue;
            };
            let corner = |bits: u32| {
                let sides = glam::BVec3::new(bits & 1 != 0, bits & 2 != 0, bits & 4 != 0);
                matrix.transform_point3(Vec3::select(sides, max, min))
            };
            lines.extend(box_edges().filter_map(|edge| viewer.line(edge.map(corner), window)));
        }
        lines
    }
}
