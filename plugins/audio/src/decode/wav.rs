//! WAV files, as tools write them.
//!
//! Their sizes are often wrong or unknown, and their `fmt` chunks have many shapes, of which
//! Symphonia takes few. So it gets the samples under a new header of the plainest kind.

use rekindle_audio_types::Sound;
use symphonia::core::audio::Position;
use symphonia::default::formats::WavReader;

use super::stream::{Stream, cause, source};
use super::{CUT_SHORT, check_length, check_rate};

const PCM: u16 = 1;
const MS_ADPCM: u16 = 2;
const FLOAT: u16 = 3;
const A_LAW: u16 = 6;
const MU_LAW: u16 = 7;
const IMA_ADPCM: u16 = 0x11;
const EXTENSIBLE: u16 = 0xfffe;
/// What follows the codec's number in the GUID of an extensible format.
const GUID_END: [u8; 14] = [0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71];

/// As many as WAV has speakers for.
const MAX_CHANNELS: u16 = 18;
/// A tool that writes to a pipe gives a size of 0, or one of about 2 or 4 GB.
const UNKNOWN_SIZES_FROM: usize = 0x7fff_0000;

pub fn decode(file: &[u8]) -> Result<Sound, String> {
    let chunks = Chunks::find(file)?;
    let format = SampleFormat::parse(chunks.format)?;
    check_rate(format.rate)?;
    let mut frames = format.frames_in(chunks.data.len());
    // ADPCM fills up its last block, and `fact` says where the sound ends in it.
    let last_block = frames.saturating_sub(format.frames_in(format.block.into()))..frames;
    if let Some(stated) = chunks.frames.filter(|it| format.is_adpcm() && last_block.contains(it)) {
        frames = stated;
    }
    check_length(frames, format.rate)?;

    let plain = format.plain_file(chunks.data);
    let reader = WavReader::try_new(source(&plain), Default::default()).map_err(cause)?;
    let stream = Stream { speakers: format.speakers, ..Stream::read(reader)? };
    drop(plain);
    let mut sound = stream.decode(Default::default())?;
    sound.frames.truncate(frames as usize);
    Ok(sound)
}

fn u16_at(bytes: &[u8], at: usize) -> Option<u16> {
    bytes.get(at..)?.first_chunk().copied().map(u16::from_le_bytes)
}

fn u32_at(bytes: &[u8], at: usize) -> Option<u32> {
    bytes.get(at..)?.first_chunk().copied().map(u32::from_le_bytes)
}

/// The chunks that matter to the sound.
struct Chunks<'a> {
    format: &'a [u8],
    data: &'a [u8],
    /// From the `fact` chunk.
    frames: Option<u64>,
}

impl<'a> Chunks<'a> {
    fn find(file: &'a [u8]) -> Result<Self, String> {
        let has_right_size = u32_at(file, 4).is_some_and(|size| size as usize + 8 == file.len());
        let (mut format, mut data, mut frames, mut rf64_size) = (None, None, None, None);
        let mut rest = &file[12..];
        loop {
            if let (Some(format), Some(data)) = (format, data) {
                return Ok(Self { format, data, frames });
            }
            let Some(size) = u32_at(rest, 4) else {
                let missing = if data.is_none() { "data" } else { "fmt" };
                return Err(format!("{CUT_SHORT}, or has no `{missing}` chunk"));
            };
            let (name, body, mut size) = (&rest[..4], &rest[8..], size as usize);
            if name == b"data" {
                size = rf64_size.unwrap_or(size);
                if (size == 0 && !has_right_size) || size >= UNKNOWN_SIZES_FROM {
                    size = body.len();
                }
            }
            let Some(chunk) = body.get(..size) else {
                let (name, found) = (name.trim_ascii().escape_ascii(), body.len());
                return Err(format!("{CUT_SHORT}: its `{name}` chunk has {found} of {size} bytes"));
            };
            match name {
                b"fmt " => format = Some(chunk),
                b"data" => data = Some(chunk),
                b"fact" => frames = u32_at(chunk, 0).map(u64::from),
                b"ds64" => rf64_size = u32_at(chunk, 8).map(|size| size as usize),
                _ => {}
            }
            // A chunk of an odd size is followed by a zero, which some tools forget.
            let padding = usize::from(size % 2 == 1 && !body.get(size).is_some_and(is_in_a_name));
            rest = body.get(size + padding..).unwrap_or_default();
        }
    }
}

fn is_in_a_name(byte: &u8) -> bool {
    byte.is_ascii_alphabetic()
}

/// What a `fmt` chunk says.
struct SampleFormat {
    codec: u16,
    channels: u16,
    rate: u32,
    /// The bytes of one frame, or for ADPCM of one block of frames. It is not 0.
    block: u16,
    /// The bits that a sample takes up.
    bits: u16,
    /// Empty if the file does not say.
    speakers: Position,
}

impl SampleFormat {
    fn parse(chunk: &[u8]) -> Result<Self, String> {
        let mut format = Self::read(chunk).ok_or("it is damaged (its `fmt` chunk is too short)")?;
        let Self { codec, channels, block, bits, .. } = format;
        if !(1..=MAX_CHANNELS).contains(&channels) {
            return Err(format!("it has {channels} channels, and must have 1 to {MAX_CHANNELS}"));
        }
        format.bits = match (codec, bits) {
            (PCM, 24) if block == 4 * channels => 32,
            (PCM, 1..=32) => bits.next_multiple_of(8),
            (FLOAT, 32 | 64) | (A_LAW | MU_LAW, 8) | (MS_ADPCM | IMA_ADPCM, 4) => bits,
            _ => {
                return Err(format!(
                    "its samples are not PCM, float, A-law, µ-law or ADPCM \
                     (codec {codec:#x}, {bits} bits)"
                ));
            }
        };
        if !format.is_adpcm() {
            format.block = format.bits / 8 * channels;
        } else if format.frames_in(block.into()) == 0 {
            return Err(format!("it is damaged (its blocks have {block} bytes)"));
        }
        Ok(format)
    }

    fn read(chunk: &[u8]) -> Option<Self> {
        let (mut codec, mut speakers) = (u16_at(chunk, 0)?, 0);
        if codec == EXTENSIBLE && chunk.get(26..40)? == GUID_END {
            (codec, speakers) = (u16_at(chunk, 24)?, u32_at(chunk, 20)?);
        }
        Some(Self {
            codec,
            channels: u16_at(chunk, 2)?,
            rate: u32_at(chunk, 4)?,
            block: u16_at(chunk, 12)?,
            bits: u16_at(chunk, 14)?,
            speakers: Position::from_wave_channel_mask(speakers).unwrap_or_default(),
        })
    }

    fn is_adpcm(&self) -> bool {
        matches!(self.codec, MS_ADPCM | IMA_ADPCM)
    }

    /// How many frames so many bytes hold. The last block of ADPCM may be a short one.
    fn frames_in(&self, bytes: usize) -> u64 {
        let (bytes, block) = (bytes as u64, u64::from(self.block).max(1));
        let (header_bytes, header_frames) = match self.codec {
            MS_ADPCM => (7, 2),
            IMA_ADPCM => (4, 1),
            _ => return bytes / block,
        };
        let in_block = |bytes: u64| {
            let body = bytes.checked_sub(header_bytes * u64::from(self.channels));
            body.map_or(0, |body| header_frames + body * 2 / u64::from(self.channels))
        };
        bytes / block * in_block(block) + in_block(bytes % block)
    }

    /// A file of these samples, filled up to a whole block.
    fn plain_file(&self, data: &[u8]) -> Vec<u8> {
        // Symphonia insists on these lengths, and reads nothing of what they hold.
        let extension: &[u8] = match self.codec {
            MS_ADPCM => &[0; 32],
            IMA_ADPCM => &[0; 2],
            _ => &[],
        };
        let size = data.len().next_multiple_of(self.block.into());
        let unknown_size = u32::MAX.to_le_bytes();
        let parts: [&[u8]; 15] = [
            b"RIFF",
            &unknown_size,
            b"WAVEfmt ",
            &(18 + extension.len() as u32).to_le_bytes(),
            &self.codec.to_le_bytes(),
            &self.channels.to_le_bytes(),
            &self.rate.to_le_bytes(),
            &[0; 4],
            &self.block.to_le_bytes(),
            &self.bits.to_le_bytes(),
            &(extension.len() as u16).to_le_bytes(),
            extension,
            &[*b"data", u32::try_from(size).unwrap_or(u32::MAX).to_le_bytes()].concat(),
            data,
            &vec![0; size - data.len()],
        ];
        parts.concat()
    }
}
