//! Finding places in a timeline.

use super::{Frame, Segment, Timeline};

impl Timeline {
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn is_empty(&self) -> bool {
        self.segments.is_empty()
    }

    pub fn first(&self) -> u64 {
        self.segments.front().map_or(self.position, |segment| segment.label.start)
    }

    pub fn last(&self) -> u64 {
        self.segments.back().map_or(self.position, Segment::end)
    }

    pub fn is_in_past(&self) -> bool {
        self.position < self.last()
    }

    pub fn bytes(&self) -> usize {
        self.meter.bytes()
    }

    pub fn budget(&self) -> usize {
        self.budget
    }

    /// Whether a segment's frames would run now as they did.
    pub fn is_exact(&self, segment: &Segment) -> bool {
        segment.label.era == self.marks.era
    }

    /// The first position from which all can be reached exactly.
    pub fn exact_from(&self) -> u64 {
        self.reach_back(self.last(), |segment| self.is_exact(segment))
    }

    /// The first position from which frames lead to `end` with no gap, through segments that `fit`.
    pub fn reach_back(&self, mut end: u64, fit: impl Fn(&Segment) -> bool) -> u64 {
        for segment in self.segments.range(..self.count_up_to(end)).rev() {
            if segment.end() < end || !fit(segment) {
                break;
            }
            end = segment.label.start;
        }
        end
    }

    /// How many segments start at or before a position.
    fn count_up_to(&self, position: u64) -> usize {
        self.segments.partition_point(|segment| segment.label.start <= position)
    }

    /// The segment with the shortest way to a position.
    pub fn holder(&self, position: u64) -> Option<&Segment> {
        let segment = &self.segments[self.count_up_to(position).checked_sub(1)?];
        (position <= segment.end()).then_some(segment)
    }

    /// All segments that have a position, in order: any that ends there, and those that start there.
    pub fn meeting_at(&self, position: u64) -> impl Iterator<Item = &Segment> {
        let first = self.segments.partition_point(|segment| segment.end() < position);
        self.segments.range(first..self.count_up_to(position))
    }

    pub fn frame_after(&self, position: u64) -> Option<&Frame> {
        self.holder(position)?.frame_after(position)
    }

    /// Where a seek ends: at the target if that can be reached exactly, and else at the nearest
    /// snapshot, which lies before `limit` if any does.
    pub fn landing(&self, target: u64, limit: u64) -> u64 {
        let target = target.clamp(self.first(), self.last());
        if self.holder(target).is_some_and(|segment| self.is_exact(segment)) {
            return target;
        }
        let starts = self.segments.iter().map(|segment| segment.label.start);
        starts.min_by_key(|&start| (start >= limit, start.abs_diff(target))).unwrap_or(target)
    }

    /// How long the frames after a position last.
    pub fn seconds_after(&self, position: u64) -> f64 {
        let later = self.segments.iter().rev().take_while(|segment| segment.end() > position);
        later.fold(0.0, |sum, segment| sum + segment.seconds_after(position))
    }

    /// The position that is nearest to so many seconds of play ago.
    pub fn seconds_ago(&self, mut seconds: f64) -> u64 {
        let mut position = self.position;
        for segment in self.segments.range(..self.count_up_to(position)).rev() {
            for earlier in (segment.label.start..segment.end().min(position)).rev() {
                let delta = segment.frame_after(earlier).map_or(0.0, |it| f64::from(it.delta));
                if seconds <= delta / 2.0 {
                    return position;
                }
                (position, seconds) = (earlier, seconds - delta);
            }
        }
        position
    }
}
