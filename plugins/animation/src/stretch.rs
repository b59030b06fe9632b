//! The stretch of an animation that one frame plays.

pub struct Stretch {
    from: f32,
    /// Below 0 if it runs backwards.
    step: f32,
    length: f32,
    looping: bool,
}

impl Stretch {
    /// A start that is beyond the ends, as after an edit of the file, counts as within them.
    pub fn new(from: f32, step: f32, length: f32, looping: bool) -> Self {
        let [from, step] = [from, step].map(|it| if it.is_finite() { it } else { 0.0 });
        let mut stretch = Self { from, step, length, looping: looping && length > 0.0 };
        stretch.from = stretch.within(from);
        stretch
    }

    fn within(&self, time: f32) -> f32 {
        if self.looping { time.rem_euclid(self.length) } else { time.clamp(0.0, self.length) }
    }

    /// Where it gets to.
    pub fn end(&self) -> f32 {
        self.within(self.from + self.step)
    }

    /// Whether it reaches the end of what does not loop.
    pub fn finishes(&self) -> bool {
        let last = if self.step > 0.0 { self.length } else { 0.0 };
        !self.looping && self.from != last && self.end() == last
    }

    /// Whether it passes a moment. Its own start counts and its end does not, so that each passing counts once.
    pub fn passes(&self, moment: f32) -> bool {
        let moment = if self.looping { self.within(moment) } else { moment };
        let (from, end) = (self.from, self.end());
        let [is_after_start, is_before_end] = match self.step > 0.0 {
            true => [moment >= from, moment < end],
            false => [moment <= from, moment > end],
        };
        let has_wrapped = self.looping && !(0.0..self.length).contains(&(from + self.step));
        if has_wrapped {
            is_after_start || is_before_end || self.step.abs() >= self.length
        } else {
            is_after_start && (is_before_end || (moment == end && self.finishes()))
        }
    }
}
