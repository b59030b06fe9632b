//! Tells a sound file's format from its content, and takes off the tags around it.

use super::CUT_SHORT;

#[derive(Clone, Copy)]
pub enum Format {
    Wav,
    Ogg,
    Mp3,
    Flac,
}

impl Format {
    /// The format of a file, and the part of the file that is in that format.
    pub fn of(file: &[u8]) -> Result<(Self, &[u8]), String> {
        let content = after_id3(file).ok_or(format!("{CUT_SHORT}, inside its ID3 tag"))?;
        let other = |name| Err(format!("it is {name}, and not WAV, Ogg Vorbis, MP3 or FLAC"));
        let has = |at: usize, mark: &[u8]| content.get(at..at + mark.len()) == Some(mark);
        match content {
            [] => Err("it is empty".into()),
            _ if (has(0, b"RIFF") || has(0, b"RF64")) && has(8, b"WAVE") => {
                Ok((Self::Wav, content))
            }
            _ if has(0, b"OggS") && has(28, b"OpusHead") => other("Opus"),
            _ if has(0, b"OggS") => Ok((Self::Ogg, content)),
            _ if has(0, b"fLaC") => Ok((Self::Flac, before_end_tags(content))),
            _ if has(0, b"FORM") && has(8, b"AIF") => other("AIFF"),
            _ if has(4, b"ftyp") => other("MP4"),
            [0xff, 0xf0 | 0xf1 | 0xf8 | 0xf9, ..] => other("AAC"),
            [0xff, 0xf4 | 0xf5 | 0xfc | 0xfd, ..] => other("MP2"),
            // MP3 has no mark of its own, and may begin in the middle of a frame.
            _ if super::mp3::begins_soon(content) => Ok((Self::Mp3, before_end_tags(content))),
            _ => Err("it is not a WAV, Ogg Vorbis, MP3 or FLAC file".into()),
        }
    }
}

impl std::fmt::Display for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Wav => "WAV",
            Self::Ogg => "Ogg",
            Self::Mp3 => "MP3",
            Self::Flac => "FLAC",
        })
    }
}

/// What follows any ID3v2 tags and their padding, unless the file ends inside one. Tags are not
/// parsed, so that a flaw in one does not cost the sound.
fn after_id3(mut file: &[u8]) -> Option<&[u8]> {
    const HAS_FOOTER: u8 = 0x10;
    while let Some([b'I', b'D', b'3', _, _, flags, size @ ..]) = file.first_chunk::<10>() {
        let size = size.iter().fold(0, |size, byte| size << 7 | usize::from(byte & 0x7f));
        let frame = if flags & HAS_FOOTER == 0 { 10 } else { 20 };
        file = file.get(size + frame..)?;
        if file.get(4..8) != Some(b"ftyp") {
            file = &file[file.iter().take_while(|&&byte| byte == 0).count()..];
        }
    }
    Some(file)
}

/// What precedes any ID3v1 and APE tags. A picture in one has bytes that look like frames.
fn before_end_tags(mut file: &[u8]) -> &[u8] {
    if let Some((rest, [b'T', b'A', b'G', ..])) = file.split_last_chunk::<128>() {
        file = rest;
    }
    if let Some(footer) = file.last_chunk::<32>().filter(|it| it.starts_with(b"APETAGEX")) {
        let size = u32::from_le_bytes([footer[12], footer[13], footer[14], footer[15]]) as usize;
        let header = if footer[23] & 0x80 == 0 { 0 } else { 32 };
        file = &file[..file.len().saturating_sub(size.saturating_add(header))];
    }
    file
}
