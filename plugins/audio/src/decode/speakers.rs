//! Mixes any number of channels to stereo.

use std::f32::consts::FRAC_1_SQRT_2;

use symphonia::core::audio::Position;

/// How much of each channel goes to the left and to the right.
pub struct Downmix(Vec<[f32; 2]>);

impl Downmix {
    /// The channels are for `speakers`, from the lowest bit up. If that names too few, they are
    /// taken to be in the usual order for their number.
    pub fn new(channels: usize, speakers: Position) -> Result<Self, String> {
        let speakers = match channels {
            1 => return Ok(Self(vec![[1.0, 1.0]])),
            2 => return Ok(Self(vec![[1.0, 0.0], [0.0, 1.0]])),
            3.. if speakers.bits().count_ones() as usize >= channels => speakers,
            _ => usual_speakers(channels).ok_or_else(|| {
                format!("it has {channels} channels, and does not say which speakers they are for")
            })?,
        };
        let each = (0..u64::BITS).map(|bit| Position::from_bits_retain(1 << bit));
        Ok(Self(each.filter(|&it| speakers.contains(it)).take(channels).map(gains).collect()))
    }

    /// Adds interleaved samples to `frames`.
    pub fn append(&self, samples: &[f32], frames: &mut Vec<[f32; 2]>) {
        match self.0.len() {
            1 => frames.extend(samples.iter().map(|&sample| [sample; 2])),
            2 => frames.extend_from_slice(samples.as_chunks().0),
            channels => frames.extend(samples.chunks_exact(channels).map(|it| self.mix(it))),
        }
    }

    fn mix(&self, frame: &[f32]) -> [f32; 2] {
        let mut sum = [0.0; 2];
        for (sample, [left, right]) in frame.iter().zip(&self.0) {
            sum = [sum[0] + sample * left, sum[1] + sample * right];
        }
        sum
    }

    /// Turns a whole sound down, if adding up its channels has made it too loud anywhere.
    pub fn prevent_clipping(&self, frames: &mut [[f32; 2]]) {
        if self.0.len() <= 2 {
            return;
        }
        let samples = frames.as_flattened_mut();
        let levels = samples.iter().map(|sample| sample.abs()).filter(|it| it.is_finite());
        let peak = levels.fold(1.0, f32::max);
        for sample in samples {
            *sample /= peak;
        }
    }
}

/// The layouts that FLAC prescribes, which tools assume for WAV too.
fn usual_speakers(channels: usize) -> Option<Position> {
    let front = Position::FRONT_LEFT | Position::FRONT_RIGHT;
    let rear = Position::REAR_LEFT | Position::REAR_RIGHT;
    let side = Position::SIDE_LEFT | Position::SIDE_RIGHT;
    let (centre, bass) = (Position::FRONT_CENTER, Position::LFE1);
    Some(match channels {
        3 => front | centre,
        4 => front | rear,
        5 => front | centre | rear,
        6 => front | centre | bass | rear,
        7 => front | centre | bass | Position::REAR_CENTER | side,
        8 => front | centre | bass | rear | side,
        _ => return None,
    })
}

/// The usual downmix: the centre and the surrounds 3 dB down, and no low-frequency effects.
fn gains(speaker: Position) -> [f32; 2] {
    match speaker {
        Position::FRONT_LEFT | Position::FRONT_LEFT_CENTER => [1.0, 0.0],
        Position::FRONT_RIGHT | Position::FRONT_RIGHT_CENTER => [0.0, 1.0],
        Position::FRONT_CENTER => [FRAC_1_SQRT_2; 2],
        Position::LFE1 | Position::LFE2 => [0.0; 2],
        Position::REAR_LEFT
        | Position::SIDE_LEFT
        | Position::TOP_FRONT_LEFT
        | Position::TOP_REAR_LEFT => [FRAC_1_SQRT_2, 0.0],
        Position::REAR_RIGHT
        | Position::SIDE_RIGHT
        | Position::TOP_FRONT_RIGHT
        | Position::TOP_REAR_RIGHT => [0.0, FRAC_1_SQRT_2],
        _ => [0.5; 2],
    }
}
