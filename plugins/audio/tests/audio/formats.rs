//! Each format as tools write it, and what is said of a file that is not whole.

use std::f32::consts::FRAC_1_SQRT_2;

use symphonia::core::checksum::Crc32;
use symphonia::core::io::Monitor;

use crate::assets::OGG;
use crate::files::*;
use crate::support::*;

fn load(name: &str, content: &[u8]) -> Result<Samples, String> {
    let mut game = Game::new();
    let sound = game.load(name, content);
    match game.app.assets.state(sound) {
        LoadState::Failed(reason) => Err(reason),
        _ => Ok(game.app.assets.get(sound).unwrap().frames.clone()),
    }
}

#[track_caller]
fn assert_refused(name: &str, content: &[u8], cause: &str) {
    let reason = load(name, content).map(|frames| frames.len()).unwrap_err();
    assert!(reason.contains(cause), "{reason}");
}

fn with_u32(file: &[u8], at: usize, number: u32) -> Vec<u8> {
    [&file[..at], &number.to_le_bytes(), &file[at + 4..]].concat()
}

fn with_a_flipped_bit(file: &[u8], at: usize) -> Vec<u8> {
    [&file[..at], &[file[at] ^ 1], &file[at + 1..]].concat()
}

#[test]
fn a_wav_file_loads_whatever_its_header_looks_like() {
    let (format, data) = (wav_format(PCM, 2, 4, 16), pcm16(&[0.5, -0.25, 0.125, 0.0]));
    let with_format = |format: &[u8]| riff(&[("fmt ", format), ("data", &data)]);
    let plain = with_format(&format);
    let with_sizes = |riff, data| with_u32(&with_u32(&plain, 4, riff), 40, data);
    let floats = [0.5f32, -0.25, 0.125, 0.0].map(f32::to_le_bytes).concat();
    let wide = [1 << 30, -1 << 29, 1 << 28, 0].map(i32::to_le_bytes).concat();
    for (oddity, file) in [
        ("piped by ffmpeg", with_sizes(u32::MAX, u32::MAX)),
        ("piped by sox", with_sizes(0x7fff_f024, 0x7fff_f000)),
        ("sizes of zero", with_sizes(0, 0)),
        ("RIFF size 8 short", with_sizes(plain.len() as u32 - 16, 8)),
        ("RIFF size 8 long", with_sizes(plain.len() as u32, 8)),
        ("20-byte fmt", with_format(&[&format[..], &[2, 0, 0, 0]].concat())),
        ("12 bits", with_format(&wav_format(PCM, 2, 4, 12))),
        ("extensible", with_format(&extensible(PCM, 2, 16, 16, 3))),
        ("24 bits in 32", riff(&[("fmt ", &extensible(PCM, 2, 32, 24, 3)), ("data", &wide)])),
        ("extensible float", riff(&[("fmt ", &extensible(3, 2, 32, 32, 0)), ("data", &floats)])),
        ("odd chunks", riff(&[("LIST", b"x"), ("data", &data), ("fmt ", &format), ("id3 ", b"y")])),
    ] {
        assert_eq!(load("a.wav", &file), Ok(vec![[0.5, -0.25], [0.125, 0.0]]), "{oddity}");
    }
    assert_refused("a.wav", &plain[..50], "cut short: its `data` chunk has 6 of 8 bytes");
    assert_refused("a.wav", &plain[..38], "cut short");
    assert_refused("a.wav", &with_format(&wav_format(0x31, 1, 65, 0)), "codec 0x31");
    assert_refused("a.wav", &with_format(&wav_format(PCM, 0, 0, 16)), "0 channels");
}

#[test]
fn adpcm_ends_where_the_file_says_even_inside_a_block() {
    // Each block begins at a quarter of full scale, and has steps of nothing.
    let ima = (0x11, vec![0, 0x20, 0, 0, 0, 0, 0, 0], 9);
    let microsoft = (2, vec![0, 16, 0, 0, 0x20, 0, 0x20, 0, 0, 0, 0], 10);
    for (codec, block, frames) in [ima, microsoft] {
        let (format, data) = (wav_format(codec, 1, block.len() as u16, 4), block.repeat(2));
        let fact = (frames as u32 + 3).to_le_bytes();
        let stated = riff(&[("fmt ", &format), ("fact", &fact), ("data", &data)]);
        assert_eq!(load("a.wav", &stated), Ok(vec![[0.25; 2]; frames + 3]));
        let short = riff(&[("fmt ", &format), ("data", &data[..data.len() - 2])]);
        assert_eq!(load("a.wav", &short), Ok(vec![[0.25; 2]; 2 * frames - 4]));
    }
}

#[test]
#[cfg(debug_assertions)]
fn adpcm_whose_steps_overflow_is_called_damaged() {
    let block = [&[0, 0xff, 0x7f, 0, 0, 0, 0][..], &[0x88; 20]].concat();
    let file = riff(&[("fmt ", &wav_format(2, 1, 27, 4)), ("data", &block)]);
    assert_refused("a.wav", &file, "it is damaged");
}

#[test]
fn surround_sound_is_mixed_down_by_its_speakers_and_never_clips() {
    let half = FRAC_1_SQRT_2;
    let five_one = [[1.0, 0.0], [0.0, 1.0], [half, half], [0.0, 0.0], [half, 0.0], [0.0, half]];
    let quad = [[1.0, 0.0], [0.0, 1.0], [half, 0.0], [0.0, half]];
    for (format, gains) in [
        (extensible(PCM, 6, 16, 16, 0x3f), &five_one[..]),
        (extensible(PCM, 6, 16, 16, 0x60f), &five_one),
        (wav_format(PCM, 6, 12, 16), &five_one),
        (extensible(PCM, 4, 16, 16, 0xf), &five_one[..4]),
        (wav_format(PCM, 4, 8, 16), &quad),
    ] {
        // One channel sounds in each frame.
        let mut samples = vec![0.0; gains.len() * gains.len()];
        samples.iter_mut().step_by(gains.len() + 1).for_each(|sample| *sample = 0.5);
        let file = riff(&[("fmt ", &format), ("data", &pcm16(&samples))]);
        let expected = gains.iter().map(|gains| gains.map(|gain| gain * 0.5)).collect();
        assert_eq!(load("a.wav", &file), Ok(expected));
    }
    let loud = pcm16(&[[0.75; 6], [0.375; 6]].concat());
    let file = riff(&[("fmt ", &wav_format(PCM, 6, 12, 16)), ("data", &loud)]);
    assert_eq!(load("a.wav", &file), Ok(vec![[1.0; 2], [0.5; 2]]));
}

#[test]
fn a_flac_file_loads_exactly_or_not_at_all() {
    let levels = [0.5, -0.25, 0.125];
    let expected = levels.map(|level| vec![[level; 2]; FLAC_BLOCK]).concat();
    for announced in [3 * FLAC_BLOCK as u64, 0] {
        let file = flac(&levels, announced);
        assert_eq!(load("a.flac", &file).as_ref(), Ok(&expected));
        assert_eq!(load("a.flac", &[id3(b"tag"), file.clone()].concat()).as_ref(), Ok(&expected));
        assert_refused("a.flac", &file[..file.len() - 20], "cut short");
        assert_refused("a.flac", &with_a_flipped_bit(&file, file.len() / 2), "damaged");
    }
    assert_refused("a.flac", &flac(&levels, 4 * FLAC_BLOCK as u64), "cut short");
    assert_refused("a.flac", &flac(&levels, 1 << 35), "too long: at 8000 Hz the limit is 279");
}

#[test]
fn an_mp3_file_loses_its_tags_and_the_encoders_silence() {
    let frames = mp3_frames(6);
    let whole = load("a.mp3", &frames).unwrap();
    assert_eq!(whole.len(), 6 * MP3_BLOCK);
    assert!(whole.iter().any(|frame| frame[LEFT].abs() > 0.01));

    // A decoder is itself 529 samples late.
    let (gapless, heard) = ([mp3_header(6, 576, 1000), frames.clone()].concat(), 576 + 529..);
    let expected = &whole[..whole.len() - (1000 - 529)][heard.clone()];
    assert_eq!(load("a.mp3", &gapless).unwrap(), expected);
    let tagged = [&id3(&mp3_frames(3))[..], &[0; 9], &gapless, b"TAG", &[0xff; 125]].concat();
    assert_eq!(load("a.mp3", &tagged).unwrap(), expected);

    let joined = load("a.mp3", &gapless.repeat(2)).unwrap();
    assert_eq!(joined.len(), whole.len() + whole[heard].len());
    assert_eq!(load("a.mp3", &frames[100..]).unwrap().len(), 5 * MP3_BLOCK);

    assert_refused("a.mp3", &gapless[..4 * MP3_FRAME_BYTES], "cut short");
    assert_refused("a.mp3", &frames[..frames.len() - 100], "cut short");
    assert_refused("a.mp3", &tagged[..500], "inside its ID3 tag");
}

#[test]
fn an_ogg_file_may_be_a_chain_but_not_damaged() {
    let once = load("a.ogg", OGG).unwrap();
    assert_eq!(load("a.ogg", &OGG.repeat(2)), Ok(once.repeat(2)));
    assert_refused("a.ogg", &OGG[..OGG.len() - 1], "cut short");
    assert_refused("a.ogg", &with_a_flipped_bit(OGG, OGG.len() - 9), "wrong checksum");

    // The first page has 58 bytes, with its checksum at 22 and the number of channels at 39.
    let mut page = with_u32(&OGG[..58], 22, 0);
    page[39] = 6;
    let mut checksum = Crc32::new(0);
    checksum.process_buf_bytes(&page);
    let surround = [&with_u32(&page, 22, checksum.crc()), &OGG[58..]].concat();
    assert_refused("a.ogg", &surround, "must be mono or stereo");
}

#[test]
fn the_content_decides_the_format() {
    assert_eq!(load("a.wav", OGG).unwrap().len(), 11_025);
    assert_eq!(load("a.ogg", &mp3_frames(3)).unwrap().len(), 3 * MP3_BLOCK);
    assert_refused("a.mp3", b"\0\0\0\x20ftypM4A ", "it is MP4");
    assert_refused("a.ogg", &[b"OggS", &[0; 24][..], b"OpusHead"].concat(), "it is Opus");
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<_> = (0..20_000).map(|_| random.u8(..)).collect();
    assert_refused("a.mp3", &noise, "not a WAV, Ogg Vorbis, MP3 or FLAC file");
}
