//! From the bytes of a sound file to its samples, with Symphonia.
//!
//! Symphonia is stricter than players are about headers, and skips damage without a word. Each
//! format's file here makes up for both.

mod flac;
mod format;
mod mp3;
mod ogg;
mod speakers;
mod stream;
mod wav;

use rekindle_audio_types::Sound;

use format::Format;

/// The endings that the loader is registered for. The content decides how a file is read.
pub const ENDINGS: &[&str] = &["wav", "ogg", "mp3", "flac"];

const MAX_SAMPLE_RATE: u32 = 768_000;
/// A sound of this many frames takes 1 GB, and the mixer's copy as much again.
const MAX_FRAMES: u64 = 1 << 27;

const CUT_SHORT: &str = "it is cut short";

/// The sound in a file, or why there is none.
pub fn decode(file: &[u8]) -> Result<Sound, String> {
    let (format, content) = Format::of(file)?;
    // With overflow checks on, some damaged samples make Symphonia panic.
    let outcome = std::panic::catch_unwind(|| match format {
        Format::Wav => wav::decode(content),
        Format::Ogg => ogg::decode(content),
        Format::Mp3 => mp3::decode(content),
        Format::Flac => flac::decode(content),
    });
    let sound = outcome.unwrap_or_else(|_| Err("it is damaged".into()));
    let sound = sound.map_err(|cause| format!("this {format} file cannot be used: {cause}"))?;
    check(&sound)?;
    Ok(sound)
}

/// The mixer would never get to the end of a loop that fails this.
pub fn check(sound: &Sound) -> Result<(), String> {
    if sound.frames.is_empty() {
        return Err("it has no samples".into());
    }
    check_rate(sound.sample_rate)
}

fn check_rate(rate: u32) -> Result<(), String> {
    match rate {
        1..=MAX_SAMPLE_RATE => Ok(()),
        _ => Err(format!("its sample rate is {rate}, and must be from 1 to {MAX_SAMPLE_RATE}")),
    }
}

/// `rate` has passed [`check_rate`].
fn check_length(frames: u64, rate: u32) -> Result<(), String> {
    if frames <= MAX_FRAMES {
        return Ok(());
    }
    let minutes = MAX_FRAMES / u64::from(rate) / 60;
    Err(format!("it is too long: at {rate} Hz the limit is {minutes} minutes"))
}
