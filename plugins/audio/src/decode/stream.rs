//! The steps that all formats share: reading a track's packets, and decoding them.

use std::io::{Cursor, ErrorKind};

use rekindle_audio_types::Sound;
use symphonia::core::audio::{Channels, Position};
use symphonia::core::codecs::CodecParameters;
use symphonia::core::codecs::audio::{AudioCodecParameters, AudioDecoderOptions};
use symphonia::core::errors::Error;
use symphonia::core::formats::{FormatReader, Track, TrackType};
use symphonia::core::io::{MediaSourceStream, ReadOnlySource};
use symphonia::core::packet::Packet;

use super::speakers::Downmix;
use super::{CUT_SHORT, check_length, check_rate};

/// A file for one of Symphonia's readers. It cannot seek, or the MP3 reader would guess a length
/// from the first frames.
pub fn source(file: &[u8]) -> MediaSourceStream<'_> {
    MediaSourceStream::new(Box::new(ReadOnlySource::new(Cursor::new(file))), Default::default())
}

/// Words one of Symphonia's errors.
pub fn cause(error: Error) -> String {
    match error {
        Error::IoError(error) if error.kind() == ErrorKind::UnexpectedEof => CUT_SHORT.into(),
        Error::IoError(error) => format!("it is damaged ({error})"),
        Error::DecodeError(detail) => format!("it is damaged ({detail})"),
        other => other.to_string(),
    }
}

/// A track that has been read but not decoded. Reading is quick, so a file that is too long or
/// incomplete is refused before the slow part, and before its samples take any memory.
pub struct Stream {
    pub track: Track,
    pub packets: Vec<Packet>,
    /// The frames in all packets, with any that the encoder added at the ends.
    pub frames: u64,
    pub codec: AudioCodecParameters,
    pub sample_rate: u32,
    /// What the channels are for, from the lowest bit up. Empty if that is not known.
    pub speakers: Position,
}

impl Stream {
    pub fn read(mut reader: impl FormatReader) -> Result<Self, String> {
        let track = reader.default_track(TrackType::Audio).ok_or("it has no sound")?.clone();
        let Some(CodecParameters::Audio(codec)) = track.codec_params.clone() else {
            return Err("it has no sound".into());
        };
        let sample_rate = codec.sample_rate.unwrap_or(0);
        check_rate(sample_rate)?;
        check_length(track.num_frames.unwrap_or(0), sample_rate)?;
        let (mut packets, mut frames) = (Vec::new(), 0);
        while let Some(packet) = reader.next_packet().map_err(cause)? {
            if packet.track_id == track.id {
                frames += packet.block_dur().get();
                check_length(frames, sample_rate)?;
                packets.push(packet);
            }
        }
        let speakers = tagged_speakers(&mut reader).unwrap_or(match codec.channels {
            Some(Channels::Positioned(speakers)) => speakers,
            _ => Position::empty(),
        });
        Ok(Self { track, packets, frames, codec, sample_rate, speakers })
    }

    pub fn channels(&self) -> usize {
        self.codec.channels.as_ref().map_or(0, Channels::count)
    }

    /// Decodes the track to stereo.
    pub fn decode(self, options: AudioDecoderOptions) -> Result<Sound, String> {
        let codecs = symphonia::default::get_codecs();
        let mut decoder = codecs.make_audio_decoder(&self.codec, &options).map_err(cause)?;
        let channels = self.channels();
        let downmix = Downmix::new(channels, self.speakers)?;
        let (mut frames, mut samples) = (Vec::with_capacity(self.frames as usize), Vec::new());
        for packet in self.packets {
            let block = decoder.decode(&packet).map_err(cause)?;
            if (block.num_planes(), block.spec().rate()) != (channels, self.sample_rate) {
                return Err("its channels or its sample rate change on the way".into());
            }
            block.copy_to_vec_interleaved(&mut samples);
            downmix.append(&samples, &mut frames);
        }
        downmix.prevent_clipping(&mut frames);
        Ok(Sound { sample_rate: self.sample_rate, frames })
    }
}

/// FLAC has a tag for speakers that are not the usual ones.
fn tagged_speakers(reader: &mut impl FormatReader) -> Option<Position> {
    const KEY: &str = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK";
    let mut metadata = reader.metadata();
    let tags = &metadata.skip_to_latest()?.media.tags;
    let mask = tags.iter().find(|tag| tag.raw.key.eq_ignore_ascii_case(KEY))?.raw.value.to_string();
    Position::from_wave_channel_mask(u32::from_str_radix(mask.get(2..)?, 16).ok()?)
}
