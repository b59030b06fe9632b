//! From the mixer's stereo to a device's channels.

/// The most frames that are mixed at once.
const BLOCK: usize = 512;

/// Fills interleaved `samples` from `render`. One channel gets the mean of left and right. Of more
/// than two, the first two are the front speakers, and the others are silent.
pub fn fill(samples: &mut [f32], channels: usize, mut render: impl FnMut(&mut [[f32; 2]])) {
    let mut stereo = [[0.0; 2]; BLOCK];
    samples.fill(0.0);
    for block in samples.chunks_mut(BLOCK * channels) {
        let stereo = &mut stereo[..block.len() / channels];
        render(stereo);
        for (frame, &[left, right]) in block.chunks_exact_mut(channels).zip(&*stereo) {
            match frame {
                [mono] => *mono = (left + right) / 2.0,
                _ => frame[..2].copy_from_slice(&[left, right]),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_frame_reaches_the_right_channels() {
        for weights in [&[2.0][..], &[1.0, 3.0], &[1.0, 3.0, 0.0, 0.0, 0.0, 0.0]] {
            let (frames, mut count) = (BLOCK * 2 + 7, 0.0);
            let mut samples = vec![f32::NAN; frames * weights.len()];
            fill(&mut samples, weights.len(), |stereo| {
                for frame in stereo {
                    count += 1.0;
                    *frame = [count, count * 3.0];
                }
            });
            let wanted = (1..=frames).flat_map(|at| weights.iter().map(move |it| it * at as f32));
            assert_eq!(samples, Vec::from_iter(wanted));
        }
    }
}
