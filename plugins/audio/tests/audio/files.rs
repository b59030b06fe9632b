//! Small sound files, written by hand so that each can have the oddity that a test is about.

use symphonia::core::checksum::{Crc8Ccitt, Crc16Ansi};
use symphonia::core::io::Monitor;

pub const PCM: u16 = 1;

/// The first 16 bytes of a `fmt` chunk, at 8000 Hz.
pub fn wav_format(codec: u16, channels: u16, block: u16, bits: u16) -> Vec<u8> {
    let words = [codec, channels, 8000, 0, 0, 0, block, bits];
    words.into_iter().flat_map(u16::to_le_bytes).collect()
}

/// An extensible `fmt` chunk.
pub fn extensible(codec: u16, channels: u16, bits: u16, valid_bits: u16, mask: u16) -> Vec<u8> {
    let mut chunk = wav_format(0xfffe, channels, channels * bits / 8, bits);
    chunk.extend([22, valid_bits, mask, 0, codec].into_iter().flat_map(u16::to_le_bytes));
    chunk.extend([0, 0, 0, 0, 0x10, 0, 0x80, 0, 0, 0xaa, 0, 0x38, 0x9b, 0x71]);
    chunk
}

pub fn riff(chunks: &[(&str, &[u8])]) -> Vec<u8> {
    let mut body = b"WAVE".to_vec();
    for (name, content) in chunks {
        body.extend([name.as_bytes(), &(content.len() as u32).to_le_bytes(), content].concat());
        body.resize(body.len().next_multiple_of(2), 0);
    }
    [b"RIFF", &(body.len() as u32).to_le_bytes()[..], &body].concat()
}

pub fn pcm16(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| ((sample * 32768.0) as i16).to_le_bytes()).collect()
}

/// Packs numbers of so many bits each, the highest bit first.
fn pack(fields: &[(u32, u64)]) -> Vec<u8> {
    let bits = fields.iter().flat_map(|&(width, it)| (0..width).rev().map(move |at| it >> at & 1));
    let byte =
        |bits: &[u64]| bits.iter().zip((0..8).rev()).map(|(bit, at)| (bit << at) as u8).sum();
    bits.collect::<Vec<_>>().chunks(8).map(byte).collect()
}

pub const FLAC_BLOCK: usize = 192;

/// A mono file at 8000 Hz with one block at each level. An `announced` length of 0 is unknown.
pub fn flac(levels: &[f32], announced: u64) -> Vec<u8> {
    let block = FLAC_BLOCK as u64;
    let info = [(16, block), (16, block), (48, 0), (20, 8000), (3, 0), (5, 15), (36, announced)];
    let mut file = [b"fLaC\x80\0\0\x22", &pack(&info)[..], &[0; 16]].concat();
    for (number, level) in levels.iter().enumerate() {
        let mut frame = vec![0xff, 0xf8, 0x14, 0x08, number as u8];
        let (mut header_sum, mut frame_sum) = (Crc8Ccitt::new(0), Crc16Ansi::new(0));
        header_sum.process_buf_bytes(&frame);
        // The 2 says that the samples follow as they are.
        frame.extend([header_sum.crc(), 2]);
        frame.extend(((level * 32768.0) as i16).to_be_bytes().repeat(FLAC_BLOCK));
        frame_sum.process_buf_bytes(&frame);
        file.extend(frame);
        file.extend(frame_sum.crc().to_be_bytes());
    }
    file
}

pub const MP3_BLOCK: usize = 1152;
pub const MP3_FRAME_BYTES: usize = 384;

/// A mono frame of 128 kbit/s at 48 kHz.
fn mp3_frame(content: &[u8]) -> Vec<u8> {
    let mut frame = [&[0xff, 0xfb, 0x94, 0xc0], content].concat();
    frame.resize(MP3_FRAME_BYTES, 0);
    frame
}

/// Frames of a hum that grows louder: each granule has only its lowest spectral line.
pub fn mp3_frames(count: u64) -> Vec<u8> {
    let frame = |number| {
        let granule = [(12, 5), (9, 0), (8, 190 + number), (29, 0), (1, 1)];
        let lines = [(5, 0b01110); 2];
        mp3_frame(&pack(&[&[(18, 0)], &granule[..], &granule, &lines].concat()))
    };
    (0..count).flat_map(frame).collect()
}

/// The frame that announces `count` more, and how many samples the encoder added at each end.
pub fn mp3_header(count: u32, delay: u64, padding: u64) -> Vec<u8> {
    let gaps = pack(&[(12, delay), (12, padding)]);
    let (counted, encoder) = (b"Info\0\0\0\x01", b"Lavf58.76");
    mp3_frame(&[&[0; 17][..], counted, &count.to_be_bytes(), encoder, &[0; 12], &gaps].concat())
}

/// An ID3v2 tag around any bytes.
pub fn id3(content: &[u8]) -> Vec<u8> {
    let size = [21, 14, 7, 0].map(|shift| (content.len() >> shift) as u8 & 0x7f);
    [b"ID3\x04\0\0", &size[..], content].concat()
}
