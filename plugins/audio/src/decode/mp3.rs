//! MP3 files, without the silence that an encoder adds at both ends.

use rekindle_audio_types::Sound;
use symphonia::core::codecs::audio::AudioDecoderOptions;
use symphonia::core::formats::FormatReader;
use symphonia::default::formats::MpaReader;

use super::CUT_SHORT;
use super::stream::{Stream, cause, source};

/// Several of the largest frames, in bytes.
const BEGINNING: usize = 8192;

/// Whether frames of MP3 begin at the start of `file`, or within a frame's length of it.
pub fn begins_soon(file: &[u8]) -> bool {
    if matches!(file, [0xff, 0xe2 | 0xe3 | 0xf2 | 0xf3 | 0xfa | 0xfb, ..]) {
        return true;
    }
    let beginning = &file[..file.len().min(BEGINNING)];
    let Ok(mut reader) = MpaReader::try_new(source(beginning), Default::default()) else {
        return false;
    };
    // Any bytes have a few stretches that look like frames, but not three in a row.
    let frames: Vec<_> = std::iter::from_fn(|| reader.next_packet().ok()?).take(3).collect();
    let row: Vec<u8> = frames.iter().flat_map(|frame| frame.data.iter().copied()).collect();
    frames.len() == 3 && beginning.windows(row.len()).any(|it| it == row)
}

pub fn decode(file: &[u8]) -> Result<Sound, String> {
    let reader = MpaReader::try_new(source(file), Default::default()).map_err(cause)?;
    let stream = Stream::read(reader)?;
    let [delay, padding] = [stream.track.delay, stream.track.padding].map(|it| it.unwrap_or(0));
    let [delay, padding] = [delay, padding].map(u64::from);
    // `stream.frames` will not do: this reader counts a packet's trimmed part twice.
    let block = if stream.sample_rate >= 32_000 { 1152 } else { 576 };
    let found = stream.packets.len() as u64 * block;
    let announced = stream.track.num_frames.filter(|&frames| frames > 0);
    let end = match announced.map(|frames| delay + frames + padding) {
        Some(whole) if found == whole => whole - padding,
        // Some encoders count the frame of their header too.
        Some(whole) if found + block < whole => {
            return Err(format!("{CUT_SHORT}, or damaged"));
        }
        _ if ends_inside_a_frame(file, &stream) => return Err(CUT_SHORT.into()),
        // The header is absent, or is that of the first of several files that were joined.
        _ => found,
    };
    // Symphonia's own trimming would drop all that follows the announced end.
    let mut sound = stream.decode(AudioDecoderOptions::default().gapless(false))?;
    sound.frames.truncate(end as usize);
    sound.frames.drain(..sound.frames.len().min(delay as usize));
    Ok(sound)
}

/// Whether the last whole frame is followed by the beginning of another.
fn ends_inside_a_frame(file: &[u8], stream: &Stream) -> bool {
    let Some(last) = stream.packets.last().map(|packet| &*packet.data) else { return true };
    let start = file.windows(last.len()).rposition(|it| it == last);
    start
        .is_some_and(|start| matches!(file[start + last.len()..], [0xff] | [0xff, 0xe0..=0xff, ..]))
}
