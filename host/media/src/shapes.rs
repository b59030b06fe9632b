//! The built-in meshes.

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use rekindle_api::prelude::*;

use super::{Geometry, Vertex};

/// The sides of what is round.
const SEGMENTS: u32 = 32;

pub fn cube() -> Geometry {
    let sides = [Vec3::X, Vec3::NEG_X, Vec3::Z, Vec3::NEG_Z].map(|normal| (normal, Vec3::Y));
    squares(&[&sides[..], &[(Vec3::Y, Vec3::NEG_Z), (Vec3::NEG_Y, Vec3::Z)]].concat(), 0.5)
}

pub fn plane() -> Geometry {
    squares(&[(Vec3::Y, Vec3::NEG_Z)], 0.0)
}

pub fn quad() -> Geometry {
    squares(&[(Vec3::Z, Vec3::Y)], 0.0)
}

pub fn sphere() -> Geometry {
    lathe(&arc(Vec2::ZERO, 0.5, FRAC_PI_2, -PI, 16))
}

pub fn capsule() -> Geometry {
    let end = |y, from| arc(vec2(0.0, y), 0.5, from, -FRAC_PI_2, 8);
    lathe(&[end(0.5, FRAC_PI_2), end(-0.5, 0.0)].concat())
}

pub fn torus() -> Geometry {
    lathe(&arc(vec2(0.4, 0.0), 0.1, PI, -TAU, 12))
}

pub fn cylinder() -> Geometry {
    lathe(&edges(&[vec2(0.0, 0.5), vec2(0.5, 0.5), vec2(0.5, -0.5), vec2(0.0, -0.5)]))
}

pub fn cone() -> Geometry {
    lathe(&edges(&[vec2(0.0, 0.5), vec2(0.5, -0.5), vec2(0.0, -0.5)]))
}

/// A square for each normal and upward direction, so far from the origin.
fn squares(faces: &[(Vec3, Vec3)], distance: f32) -> Geometry {
    let (mut vertices, mut indices) = (Vec::new(), Vec::new());
    for &(normal, up) in faces {
        indices.extend([0, 2, 1, 1, 2, 3].map(|corner| corner + vertices.len() as u32));
        vertices.extend([Vec2::ZERO, Vec2::X, Vec2::Y, Vec2::ONE].map(|uv| {
            let aside = up.cross(normal) * (uv.x - 0.5) + up * (0.5 - uv.y);
            Vertex::new(normal * distance + aside, normal, uv)
        }));
    }
    Geometry::plain(vertices, indices)
}

/// A point of an outline, as its distance from the axis and its height, and its normal.
type Point = (Vec2, Vec2);

fn arc(centre: Vec2, radius: f32, from: f32, sweep: f32, steps: u32) -> Vec<Point> {
    let normals = (0..=steps).map(|at| Vec2::from_angle(from + sweep * at as f32 / steps as f32));
    normals.map(|normal| (centre + normal * radius, normal)).collect()
}

/// An outline with sharp corners.
fn edges(corners: &[Vec2]) -> Vec<Point> {
    let edge =
        |ends: &[Vec2]| [0, 1].map(|end| (ends[end], (ends[1] - ends[0]).perp().normalize()));
    corners.windows(2).flat_map(edge).collect()
}

/// Turns an outline, which runs from top to bottom, about Y. The texture's seam is at the back.
fn lathe(outline: &[Point]) -> Geometry {
    let length: f32 = outline.windows(2).map(|pair| pair[0].0.distance(pair[1].0)).sum();
    let (mut vertices, mut indices, mut along) = (Vec::new(), Vec::new(), 0.0);
    for (ring, &(point, normal)) in outline.iter().enumerate() {
        let step = point.distance(outline[ring.saturating_sub(1)].0);
        along += step;
        for segment in 0..=SEGMENTS {
            if step > 0.0 && segment < SEGMENTS {
                let below = vertices.len() as u32;
                let above = below - SEGMENTS - 1;
                indices.extend([above, below, above + 1, above + 1, below, below + 1]);
            }
            let u = segment as f32 / SEGMENTS as f32;
            let (sin, cos) = (TAU * (u - 0.5)).sin_cos();
            let turned = |it: Vec2| vec3(it.x * sin, it.y, it.x * cos);
            vertices.push(Vertex::new(turned(point), turned(normal), vec2(u, along / length)));
        }
    }
    Geometry::plain(vertices, indices)
}

#[cfg(test)]
mod tests {
    use super::super::Asset;
    use super::*;

    #[test]
    fn each_shape_has_its_stated_size_and_faces_outwards() {
        for (handle, make) in Mesh::BUILT_IN {
            let shape = make();
            let size = match *handle {
                it if it == Mesh::CAPSULE => vec3(1.0, 2.0, 1.0),
                it if it == Mesh::TORUS => vec3(1.0, 0.2, 1.0),
                it if it == Mesh::PLANE => vec3(1.0, 0.0, 1.0),
                it if it == Mesh::QUAD => vec3(1.0, 1.0, 0.0),
                _ => Vec3::ONE,
            };
            let [min, max] = shape.bounds();
            assert!(max.abs_diff_eq(size / 2.0, 1e-5) && min.abs_diff_eq(-max, 1e-5), "{handle:?}");
            for triangle in shape.indices.as_chunks::<3>().0 {
                let corners = triangle.map(|index| shape.vertices[index as usize]);
                let [a, b, c] = corners.map(|vertex| Vec3::from(vertex.position));
                assert!((b - a).cross(c - a).dot(corners[0].normal.into()) > -1e-7, "{handle:?}");
            }
        }
    }
}
