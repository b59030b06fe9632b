//! How a character gets from one place to the next: over the ground, or through the air.

use rapier3d::math::Vector;

use super::surroundings::{Hit, Surroundings};

/// The least share of a normal that points up, for a round shape to balance on an edge.
const ON_EDGE: f32 = 0.2;
/// The least share of a normal that points down, for its surface to end a jump.
const CEILING: f32 = 0.7;

pub struct Legs<'a> {
    pub around: &'a Surroundings,
    pub up: Vector,
    /// In radians.
    pub max_slope: f32,
    /// In metres.
    pub max_step: f32,
}

/// A place that a character has reached.
pub struct Stance {
    pub at: Vector,
    pub ground: Option<Hit>,
    /// All else that it has met on its way.
    pub hits: Vec<Hit>,
}

impl Legs<'_> {
    fn is_walkable(&self, normal: Vector) -> bool {
        normal.dot(self.up) >= self.max_slope.cos() - 1e-4
    }

    pub fn is_ceiling(&self, normal: Vector) -> bool {
        normal.dot(self.up) < -CEILING
    }

    /// The level part of a wall's normal. Ground and ceilings have none.
    pub fn wall(&self, normal: Vector) -> Option<Vector> {
        let is_wall = !self.is_walkable(normal) && !self.is_ceiling(normal);
        normal.reject_from_normalized(self.up).try_normalize().filter(|_| is_wall)
    }

    /// Where the character would stand if it went down by at most `drop`, and on what.
    pub fn settle(&self, from: Vector, drop: f32) -> Option<(Vector, Hit)> {
        let (skin, up) = (self.around.skin, self.up);
        let (distance, mut ground) = self.around.probe(from, -up, drop + skin / ON_EDGE)?;
        let upright = ground.normal.dot(up);
        let distance = distance - skin / upright;
        if upright < ON_EDGE.min(self.max_slope.cos()) || distance > drop + skin / 10.0 {
            return None;
        }
        let at = from - up * distance;
        if !self.is_walkable(ground.normal) {
            // A round foot on a stair's edge has a steep normal, so the stair's own top decides.
            let inwards = -ground.normal.reject_from_normalized(up).normalize_or_zero();
            let above = ground.point + (inwards + up * 3.0) * skin;
            let top = self.around.surface(above, -up, 6.0 * skin)?;
            let height = (ground.point - at).dot(up) + self.around.radius(-up);
            if !self.is_walkable(top) || height > self.max_step + skin {
                return None;
            }
            ground.normal = top;
        }
        Some((at, ground))
    }

    /// Walks a level `way` from a place on the `ground`, up a stair if that gets it farther.
    pub fn walk(&self, from: Vector, ground: Hit, way: Vector) -> Stance {
        let Some(heading) = way.try_normalize() else {
            return Stance { at: from, ground: Some(ground), hits: Vec::new() };
        };
        let skin = self.around.skin;
        let uphill = (-ground.normal.dot(way) / ground.normal.dot(self.up)).max(0.0);
        // Lifted a little, it does not scrape over the seams of its floor.
        let level = self.stride(from, uphill + skin / 2.0, way);
        if self.max_step == 0.0 || level.hits.iter().all(|hit| self.wall(hit.normal).is_none()) {
            return level;
        }
        // The core has to get over the stair's edge, however slow the character is.
        let stair = self.stride(
            from,
            uphill + self.max_step + skin / 2.0,
            way.clamp_length_min(1.5 * skin),
        );
        let is_low = |top: Hit| {
            (top.point - ground.point).dot(self.up) <= uphill + self.max_step + skin / 2.0
        };
        let gain = (stair.at - level.at).dot(heading);
        let has_risen = (stair.at - level.at).dot(self.up) > 0.0;
        if gain > skin / 10.0 && has_risen && stair.ground.is_some_and(is_low) {
            stair
        } else {
            level
        }
    }

    /// Goes up, along the `way`, and down again to the ground if that is near.
    fn stride(&self, from: Vector, lift: f32, way: Vector) -> Stance {
        let (skin, up, mut hits) = (self.around.skin, self.up, Vec::new());
        let lift = match self.around.probe(from, up, lift + skin) {
            Some((headroom, _)) => (headroom - skin).max(0.0),
            None => lift,
        };
        let moved = self.around.slide(from + up * lift, way, None, &mut hits);
        let downhill = self.max_step.max(way.length() * self.max_slope.tan() + skin);
        let mut rest = self.settle(moved, (moved - from).dot(up).max(0.0) + downhill);
        let mut at = moved;
        if rest.is_none() {
            at = self.around.slide(moved, -up * lift, None, &mut Vec::new());
            rest = self.settle(at, skin);
        }
        Stance { at: rest.map_or(at, |(at, _)| at), ground: rest.map(|(_, ground)| ground), hits }
    }

    /// Goes along a level `way` through the air, and up or down by `rise`.
    pub fn fly(&self, from: Vector, way: Vector, rise: f32) -> Stance {
        let (up, mut hits) = (self.up, Vec::new());
        let at = self.around.slide(from, up * rise.max(0.0), None, &mut hits);
        // On its way up it may brush a wall, which is not to run into one.
        hits.retain(|hit| self.is_ceiling(hit.normal));
        let at = self.around.slide(at, way, None, &mut hits);
        if rise > 0.0 {
            return Stance { at, ground: None, hits };
        }
        if let Some((at, ground)) = self.settle(at, -rise) {
            return Stance { at, ground: Some(ground), hits };
        }
        let mut slopes = Vec::new();
        let end = self.around.slide(at, up * rise, None, &mut slopes);
        if slopes.is_empty() {
            return Stance { at: end, ground: None, hits };
        }
        if let Some((at, ground)) = self.settle(end, 0.0) {
            return Stance { at, ground: Some(ground), hits };
        }
        // Between two steep slopes it gets no farther down, so it stands there and can jump out.
        let level = |hit: &Hit| hit.normal.reject_from_normalized(up);
        let is_wedged = (at - end).dot(up) < -rise / 2.0
            && slopes.iter().any(|hit| level(hit).dot(level(&slopes[0])) < -0.01);
        if is_wedged {
            return Stance { at: end, ground: Some(Hit { normal: up, ..slopes[0] }), hits };
        }
        Stance { at: end, ground: None, hits }
    }
}
