//! Finds the plugins that take a real share of the time.
//!
//! Timing each system would show in the game, and would cost in every frame. So the loop only adds up how long
//! its frames take. While that is a real share, a thread looks now and then at whose code is running.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rekindle::Activity;

/// The share of all time from which a plugin is worth optimising.
const REAL_SHARE: f64 = 0.05;
/// Frames that are quicker than this are no trouble, however many there are.
const QUICK_FRAME: Duration = Duration::from_micros(500);
/// How long frames are added up, and so how long the author must have left the code alone.
const SPAN: Duration = Duration::from_secs(1);
const SAMPLES: u32 = 400;
/// It is no part of any usual frame's length.
const BETWEEN_SAMPLES: Duration = Duration::from_micros(1130);

pub struct Load {
    activity: Activity,
    since: Instant,
    busy: Duration,
    frames: u32,
    sampler: Option<JoinHandle<Vec<PathBuf>>>,
}

impl Load {
    pub fn new(activity: Activity) -> Self {
        Self { activity, since: Instant::now(), busy: Duration::ZERO, frames: 0, sampler: None }
    }

    /// Forgets the frames so far.
    pub fn restart(&mut self) {
        *self = Self::new(self.activity.clone());
    }

    /// Notes a frame. Now and then it gives the files of the heavy plugins, the heaviest first.
    pub fn note_frame(&mut self, took: Duration) -> Option<Vec<PathBuf>> {
        if let Some(sampler) = self.sampler.take_if(|sampler| sampler.is_finished()) {
            self.restart();
            return sampler.join().ok();
        }
        (self.busy, self.frames) = (self.busy + took, self.frames + 1);
        let span = self.since.elapsed();
        if span >= SPAN && self.sampler.is_none() {
            let is_heavy = self.busy >= span.mul_f64(REAL_SHARE).max(QUICK_FRAME * self.frames);
            self.restart();
            if is_heavy {
                let activity = self.activity.clone();
                let thread = std::thread::Builder::new().name("rekindle-sample".into());
                self.sampler = thread.spawn(move || sample(&activity)).ok();
            }
        }
        None
    }
}

fn sample(activity: &Activity) -> Vec<PathBuf> {
    let mut counts = BTreeMap::<&Path, u32>::new();
    for _ in 0..SAMPLES {
        if let Some(path) = activity.current().and_then(|site| site.path.as_deref()) {
            *counts.entry(path).or_default() += 1;
        }
        std::thread::sleep(BETWEEN_SAMPLES);
    }
    let mut heavy = Vec::from_iter(counts);
    heavy.retain(|&(_, count)| f64::from(count) >= f64::from(SAMPLES) * REAL_SHARE);
    heavy.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    heavy.into_iter().map(|(path, _)| path.into()).collect()
}
