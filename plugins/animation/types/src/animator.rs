//! The clips that a model plays.

use rekindle_api::prelude::*;

/// Plays clips on the nodes of the entity's [`ModelInstance`].
///
/// Asking for what already plays changes nothing, so a system can say in every frame what is to play.
#[derive(Reflect, Clone, Debug, PartialEq)]
pub struct Animator {
    /// What plays. Where the weights add up to less than 1, the model's rest pose has the remainder.
    pub clips: Vec<Playing>,
    /// Multiplies the speed of every clip. At 0, they stand still.
    pub speed: f32,
    /// The seconds until each clip has the weight of its `goal`.
    pub fade: f32,
    /// The moments at which a [`MarkerReached`](crate::MarkerReached) is sent.
    pub markers: Vec<Marker>,
}

/// One clip of an [`Animator`].
#[derive(Reflect, Clone, Copy, Debug, PartialEq)]
pub struct Playing {
    /// The animation.
    pub clip: Handle<Animation>,
    /// How far it has got, in seconds.
    pub time: f32,
    /// Below 0, it runs backwards.
    pub speed: f32,
    /// Its share in the pose now.
    pub weight: f32,
    /// The weight that it fades to. Without one it fades out, and then leaves the list.
    pub goal: Option<f32>,
    /// Whether it starts again at its end. Otherwise it holds its last pose.
    pub looping: bool,
}

/// A named moment of a clip, such as a footstep.
#[derive(Reflect, Clone, Debug, Default, PartialEq)]
pub struct Marker {
    /// The animation.
    pub clip: Handle<Animation>,
    /// In seconds.
    pub time: f32,
    /// What the event calls it.
    pub name: String,
}

impl Animator {
    /// Loops one clip.
    pub fn new(clip: Handle<Animation>) -> Self {
        Self { clips: vec![Playing { clip, ..Playing::default() }], ..Self::default() }
    }

    /// The same, with one more marker.
    #[must_use]
    pub fn with_marker(mut self, clip: Handle<Animation>, time: f32, name: &str) -> Self {
        self.markers.push(Marker { clip, time, name: name.into() });
        self
    }

    /// Plays this clip alone, at once.
    pub fn play(&mut self, clip: Handle<Animation>) -> &mut Playing {
        self.fade_to(clip, 0.0)
    }

    /// Fades this clip in and all others out, over so many seconds.
    pub fn fade_to(&mut self, clip: Handle<Animation>, seconds: f32) -> &mut Playing {
        let at = self.position(clip);
        for (other, playing) in self.clips.iter_mut().enumerate() {
            let goal = (other == at).then_some(1.0);
            if std::mem::replace(&mut playing.goal, goal) != goal {
                self.fade = seconds;
            }
        }
        &mut self.clips[at]
    }

    /// Plays this clip beside the others, with this weight from now on.
    pub fn blend(&mut self, clip: Handle<Animation>, weight: f32) -> &mut Playing {
        let at = self.position(clip);
        let playing = &mut self.clips[at];
        (playing.weight, playing.goal) = (weight, Some(weight));
        playing
    }

    /// Fades to the rest pose, over so many seconds.
    pub fn stop(&mut self, seconds: f32) {
        for playing in &mut self.clips {
            if playing.goal.take().is_some() {
                self.fade = seconds;
            }
        }
    }

    /// A clip that plays, and is not fading out.
    pub fn get(&self, clip: Handle<Animation>) -> Option<&Playing> {
        self.clips.iter().find(|playing| playing.clip == clip && playing.goal.is_some())
    }

    /// Adds the clip if it is not there. A loop that is still fading out goes on from where it is.
    fn position(&mut self, clip: Handle<Animation>) -> usize {
        let Some(at) = self.clips.iter().position(|playing| playing.clip == clip) else {
            self.clips.push(Playing { clip, weight: 0.0, goal: None, ..Playing::default() });
            return self.clips.len() - 1;
        };
        let playing = &mut self.clips[at];
        if playing.goal.is_none() && !playing.looping {
            playing.time = 0.0;
        }
        at
    }
}

impl Default for Animator {
    fn default() -> Self {
        Self { clips: Vec::new(), speed: 1.0, fade: 0.0, markers: Vec::new() }
    }
}

impl Playing {
    /// Has it stop at its end, and send an [`AnimationEnded`](crate::AnimationEnded).
    pub fn once(&mut self) -> &mut Self {
        self.looping = false;
        self
    }
}

impl Default for Playing {
    fn default() -> Self {
        Self {
            clip: Handle::NONE,
            time: 0.0,
            speed: 1.0,
            weight: 1.0,
            goal: Some(1.0),
            looping: true,
        }
    }
}
