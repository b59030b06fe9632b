//! What each camera sees of a frame, in the order of drawing.

use std::ops::Range;

use rekindle_api::prelude::*;

use super::batches::{Batch, Sorted, sort};
use super::cameras::{Pixels, Shot};
use super::culling::Frustum;
use super::gather::Frame;
use super::views::{ViewUniform, Viewer};

/// Instances that follow each other in an order and have one batch.
pub type InstanceRun = (u32, Range<u32>);

/// What one camera draws.
pub struct View<'a> {
    pub shot: &'a Shot,
    /// Its large pixels, if it has drawn those already. It then draws nothing else.
    pub enlarged: Option<wgpu::BindGroup>,
    /// Its top left pixel and its size.
    pub viewport: [Vec2; 2],
    pub uniform: ViewUniform,
    /// Absent if it has no shadows.
    pub casters: Option<Vec<InstanceRun>>,
    pub solid: Vec<InstanceRun>,
    pub blended: Vec<InstanceRun>,
}

impl<'a> View<'a> {
    /// For a target of so many pixels, unless the camera has none of them. Its instances are added to `ordered`.
    pub fn new(
        frame: &Frame,
        shot: &'a Shot,
        (size, scale): (Vec2, f32),
        ordered: &mut Vec<u32>,
    ) -> Option<Self> {
        let viewer = &shot.viewer;
        let viewport = pixels(viewer.camera.viewport, size)?;
        let mut uniform = viewer.uniform(&frame.lamps, viewport[1], scale);
        (uniform.corner, uniform.time) = (viewport[0].into(), frame.time);
        let mut layers = viewer.camera.layers;
        match shot.pixels {
            Pixels::Plain => {}
            Pixels::Enlarged(_) => layers = LayerMask::NONE,
            Pixels::Snapped(pixel) => uniform.grid = pixel,
        }
        let frustum = uniform.frustum();
        let is_seen = |batch: &Batch| layers.contains(batch.layer);
        let casts = |batch: &Batch| is_seen(batch) && batch.casts_shadows;
        Some(Self {
            shot,
            enlarged: None,
            viewport,
            casters: uniform
                .shadow_frustum()
                .filter(|_| layers != LayerMask::NONE)
                .map(|frustum| solid_runs(frame, &frustum, casts, ordered)),
            solid: solid_runs(frame, &frustum, is_seen, ordered),
            blended: runs(&back_to_front(frame, viewer, layers, &frustum), ordered),
            uniform,
        })
    }
}

/// The corner and size of the whole pixels that a region has of a target, if it has any.
pub fn pixels(region: Region, size: Vec2) -> Option<[Vec2; 2]> {
    let corners = [region.corner, region.corner + region.size];
    let [from, to] = corners.map(|it| (it.clamp(Vec2::ZERO, Vec2::ONE) * size).round());
    (corners[1].is_finite() && to.cmpgt(from).all()).then_some([from, to - from])
}

/// Adds to `ordered` the solid instances that may show, and gives a run for each batch that has any.
fn solid_runs(
    frame: &Frame,
    frustum: &Frustum,
    is_wanted: impl Fn(&Batch) -> bool,
    ordered: &mut Vec<u32>,
) -> Vec<InstanceRun> {
    let mut by_batch = vec![Vec::new(); frame.batches.all.len()];
    for (number, run) in &frame.solid {
        let batch = &frame.batches.all[*number as usize];
        if is_wanted(batch) {
            let shows = |&at: &u32| batch.may_show(frustum, frame.extents[at as usize]);
            by_batch[*number as usize].extend(run.clone().filter(shows));
        }
    }
    let run = |(batch, instances): (u32, Vec<u32>)| {
        let start = ordered.len() as u32;
        ordered.extend(instances);
        (batch, start..ordered.len() as u32)
    };
    (0..).zip(by_batch).filter(|(_, instances)| !instances.is_empty()).map(run).collect()
}

fn back_to_front(
    frame: &Frame,
    viewer: &Viewer,
    layers: LayerMask,
    frustum: &Frustum,
) -> Vec<Sorted> {
    let front = viewer.place.z_axis.truncate();
    let mut seen = frame.blended.clone();
    seen.retain(|it| {
        let batch = &frame.batches.all[it.batch as usize];
        layers.contains(batch.layer) && batch.may_show(frustum, frame.extents[it.instance as usize])
    });
    sort(&mut seen, front);
    seen
}

/// Adds the instances to `ordered`, and gives the runs that they make there.
pub fn runs(sorted: &[Sorted], ordered: &mut Vec<u32>) -> Vec<InstanceRun> {
    let run = |alike: &[Sorted]| {
        let start = ordered.len() as u32;
        ordered.extend(alike.iter().map(|it| it.instance));
        (alike[0].batch, start..ordered.len() as u32)
    };
    sorted.chunk_by(|a, b| a.batch == b.batch).map(run).collect()
}
