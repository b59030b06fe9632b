//! Ogg files, with Vorbis or FLAC in them.

use rekindle_audio_types::Sound;
use symphonia::core::checksum::Crc32;
use symphonia::core::codecs::audio::well_known::CODEC_ID_VORBIS;
use symphonia::core::io::Monitor;
use symphonia::default::formats::OggReader;

use super::stream::{Stream, cause, source};
use super::{CUT_SHORT, check_length};

/// The bytes of a page before its table of segments.
const HEADER: usize = 27;
const BEGINS_STREAM: u8 = 2;
const ENDS_STREAM: u8 = 4;

pub fn decode(file: &[u8]) -> Result<Sound, String> {
    let (mut streams, mut frames) = (Vec::new(), 0);
    for link in links(file)? {
        let reader = OggReader::try_new(source(link), Default::default()).map_err(cause)?;
        let stream = Stream::read(reader)?;
        // Symphonia 0.6.1 mixes such channels up: it undoes their couplings in the wrong order.
        if stream.codec.codec == CODEC_ID_VORBIS && stream.channels() > 2 {
            return Err("Vorbis must be mono or stereo; save surround sound as FLAC or WAV".into());
        }
        frames += stream.frames;
        check_length(frames, stream.sample_rate)?;
        streams.push(stream);
    }
    let mut sounds = streams.into_iter().map(|stream| stream.decode(Default::default()));
    let mut whole = sounds.next().ok_or(CUT_SHORT)??;
    for sound in sounds {
        let mut sound = sound?;
        if sound.sample_rate != whole.sample_rate {
            return Err("its sample rate changes on the way".into());
        }
        whole.frames.append(&mut sound.frames);
    }
    Ok(whole)
}

/// Splits a chain of Ogg files that were joined, which is mostly a chain of one. It checks each
/// page on the way, since Symphonia skips a damaged one.
fn links(file: &[u8]) -> Result<Vec<&[u8]>, String> {
    let (mut links, mut start, mut at, mut open_streams) = (Vec::new(), 0, 0, 0);
    // Tags may follow the last page.
    while open_streams > 0 || file[at..].starts_with(b"OggS") {
        let page = first_page(&file[at..]).ok_or(CUT_SHORT)?;
        if !has_right_checksum(page) {
            return Err(format!("it is damaged (the page at byte {at} has a wrong checksum)"));
        }
        at += page.len();
        open_streams += i64::from(page[5] & BEGINS_STREAM != 0);
        open_streams -= i64::from(page[5] & ENDS_STREAM != 0);
        if open_streams <= 0 {
            links.push(&file[start..at]);
            (start, open_streams) = (at, 0);
        }
    }
    Ok(links)
}

fn first_page(bytes: &[u8]) -> Option<&[u8]> {
    let segments = bytes.get(HEADER..HEADER + usize::from(*bytes.get(HEADER - 1)?))?;
    let body: usize = segments.iter().copied().map(usize::from).sum();
    bytes.get(..HEADER + segments.len() + body)
}

fn has_right_checksum(page: &[u8]) -> bool {
    let mut checksum = Crc32::new(0);
    for part in [&page[..22], &[0; 4], &page[26..]] {
        checksum.process_buf_bytes(part);
    }
    checksum.crc().to_le_bytes() == page[22..26]
}
