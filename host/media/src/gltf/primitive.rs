//! A piece of a mesh with one material, before it is posed.

use rekindle_api::Error;

use super::accessors::Accessors;
use super::json::{self, invalid};
use super::limits::check_size;
use crate::Topology;

pub struct Primitive {
    pub topology: Topology,
    /// Strips, fans and loops have become lists. There is at least one index.
    pub indices: Vec<u32>,
    pub attributes: Attributes,
    /// What each morph target adds at a weight of 1.
    pub targets: Vec<Attributes>,
    pub influences: Vec<Influences>,
    pub material: Option<usize>,
}

/// Each list has an item for each vertex, or is empty.
#[derive(Default, Clone)]
pub struct Attributes {
    pub positions: Vec<[f32; 3]>,
    pub normals: Vec<[f32; 3]>,
    pub tangents: Vec<[f32; 4]>,
    pub uvs: [Vec<[f32; 2]>; 2],
    pub colors: Vec<[f32; 4]>,
}

/// For each vertex, four of the joints that move it, and their weights.
pub struct Influences {
    pub joints: Vec<[u16; 4]>,
    pub weights: Vec<[f32; 4]>,
}

/// Which of a primitive's data is of use.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    /// The `n` of the `TEXCOORD_n` for each of a vertex's two pairs.
    pub uv_sets: [Option<u32>; 2],
    /// Whether each morph target ever has a weight.
    pub targets: &'a [bool],
}

impl Primitive {
    /// There is none if it has no positions, or too few for one line or triangle.
    pub fn read(
        primitive: &json::Primitive,
        wanted: Wanted<'_>,
        accessors: &Accessors<'_>,
    ) -> Result<Option<Self>, Error> {
        let Some(&positions) = primitive.attributes.get("POSITION") else { return Ok(None) };
        let positions = accessors.floats(positions, "POSITION")?;
        let count = positions.len();
        let reader = |names| Reader { names, count, accessors };

        let indices = match primitive.indices {
            Some(accessor) => accessors.indices(accessor)?,
            None => (0..count as u32).collect(),
        };
        if let Some(index) = indices.iter().find(|&&index| index as usize >= count) {
            return Err(invalid(format!("a mesh has the vertex {index}, of only {count}")));
        }
        let (topology, indices) = as_list(primitive.mode.unwrap_or(4), indices)?;
        check_size(0, indices.len())?;
        if indices.is_empty() {
            return Ok(None);
        }

        let own = reader(&primitive.attributes);
        let attributes = own.attributes(positions, wanted.uv_sets, 1.0)?;
        let mut targets = Vec::new();
        for (names, &is_wanted) in primitive.targets.iter().zip(wanted.targets) {
            let target = reader(names);
            targets.push(match is_wanted {
                true => target.attributes(target.read("POSITION", None)?, wanted.uv_sets, 0.0)?,
                false => Attributes::default(),
            });
        }
        let (influences, material) = (own.influences()?, primitive.material);
        Ok(Some(Self { topology, indices, attributes, targets, influences, material }))
    }
}

/// Reads the attributes of `count` vertices.
struct Reader<'a> {
    names: &'a json::Attributes,
    count: usize,
    accessors: &'a Accessors<'a>,
}

impl Reader<'_> {
    /// It is empty if there is no such attribute.
    fn read<const N: usize>(
        &self,
        name: &str,
        padding: Option<f32>,
    ) -> Result<Vec<[f32; N]>, Error> {
        let Some(&accessor) = self.names.get(name) else { return Ok(Vec::new()) };
        let mut values = self.accessors.padded(accessor, name, padding)?;
        if values.len() < self.count {
            let (has, count) = (values.len(), self.count);
            return Err(invalid(format!("a mesh has {name} data for {has} of {count} vertices")));
        }
        values.truncate(self.count);
        Ok(values)
    }

    /// `padding` is the fourth number of a tangent or a colour that has three.
    fn attributes(
        &self,
        positions: Vec<[f32; 3]>,
        uv_sets: [Option<u32>; 2],
        padding: f32,
    ) -> Result<Attributes, Error> {
        let [first, second] = uv_sets.map(|set| match set {
            Some(set) => self.read(&format!("TEXCOORD_{set}"), None),
            None => Ok(Vec::new()),
        });
        Ok(Attributes {
            positions,
            normals: self.read("NORMAL", None)?,
            tangents: self.read("TANGENT", Some(padding))?,
            uvs: [first?, second?],
            colors: self.read("COLOR_0", Some(padding))?,
        })
    }

    fn influences(&self) -> Result<Vec<Influences>, Error> {
        let mut all = Vec::new();
        loop {
            let joints = self.read::<4>(&format!("JOINTS_{}", all.len()), None)?;
            let weights = self.read(&format!("WEIGHTS_{}", all.len()), None)?;
            if joints.is_empty() != weights.is_empty() {
                return Err(invalid(
                    "a mesh has joints without weights, or weights without joints",
                ));
            }
            if joints.is_empty() {
                return Ok(all);
            }
            let joints = joints.iter().map(|four| four.map(|joint| joint as u16)).collect();
            all.push(Influences { joints, weights });
        }
    }
}

/// The indices of a primitive's mode, as separate points, lines or triangles.
fn as_list(mode: u32, mut indices: Vec<u32>) -> Result<(Topology, Vec<u32>), Error> {
    const POINTS: u32 = 0;
    const LINES: u32 = 1;
    const LINE_LOOP: u32 = 2;
    const LINE_STRIP: u32 = 3;
    const TRIANGLES: u32 = 4;
    const TRIANGLE_STRIP: u32 = 5;
    const TRIANGLE_FAN: u32 = 6;

    match mode {
        LINES => indices.truncate(indices.len() / 2 * 2),
        TRIANGLES => indices.truncate(indices.len() / 3 * 3),
        LINE_LOOP if indices.len() > 2 => indices.push(indices[0]),
        _ => {}
    }
    let strip = |(at, run): (usize, &[u32])| [run[0], run[1 + at % 2], run[2 - at % 2]];
    let fan = |run: &[u32]| [indices[0], run[1], run[2]];
    Ok(match mode {
        POINTS => (Topology::Points, indices),
        LINES => (Topology::Lines, indices),
        LINE_LOOP | LINE_STRIP => {
            (Topology::Lines, indices.windows(2).flatten().copied().collect())
        }
        TRIANGLES => (Topology::Triangles, indices),
        TRIANGLE_STRIP => {
            (Topology::Triangles, indices.windows(3).enumerate().flat_map(strip).collect())
        }
        TRIANGLE_FAN => (Topology::Triangles, indices.windows(3).flat_map(fan).collect()),
        _ => return Err(invalid(format!("a mesh has the mode {mode}, which glTF 2.0 has not"))),
    })
}
