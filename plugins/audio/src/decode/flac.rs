//! FLAC files.

use rekindle_audio_types::Sound;
use symphonia::default::formats::FlacReader;

use super::CUT_SHORT;
use super::stream::{Stream, cause, source};

pub fn decode(file: &[u8]) -> Result<Sound, String> {
    let reader = FlacReader::try_new(source(file), Default::default()).map_err(cause)?;
    let stream = Stream::read(reader)?;
    // The reader drops a block whose checksum is wrong, which leaves a gap in the times.
    let has_gap = stream.packets.windows(2).any(|pair| {
        pair[0].pts.checked_add(pair[0].block_dur()).is_none_or(|end| end < pair[1].pts)
    });
    if has_gap {
        return Err("it is damaged (a block has a wrong checksum)".into());
    }
    let is_whole = match stream.track.num_frames {
        Some(announced) => stream.frames >= announced,
        // An encoder that writes to a pipe cannot go back to fill in the length.
        None => stream.packets.last().is_none_or(|last| file.ends_with(&last.data)),
    };
    if !is_whole {
        return Err(format!("{CUT_SHORT}, or damaged at one end"));
    }
    stream.decode(Default::default())
}
