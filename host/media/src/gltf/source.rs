//! A model's JSON, and the bytes that it refers to: in its `.glb`, in its URIs or in further files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;
use rekindle_api::{AssetFiles, Error};
use xxhash_rust::xxh3::xxh3_64;

use super::json::{self, invalid, item};
use super::{extensions, limits::Budget, nodes};

/// What a URI leads to. A failure counts only once the bytes are needed.
type Fetched = Result<Rc<Vec<u8>>, Error>;

pub struct Source<'a> {
    pub json: json::Root,
    pub budget: Budget,
    file: &'a [u8],
    /// The binary chunk of a `.glb`.
    chunk: Option<&'a [u8]>,
    /// For each buffer and each image, unless it has no URI.
    buffers: Vec<Option<Fetched>>,
    images: Vec<Option<Fetched>>,
    image_paths: Vec<Option<String>>,
    /// By their paths.
    further_files: BTreeMap<String, Fetched>,
}

impl<'a> Source<'a> {
    pub fn open(file: &'a [u8], files: &AssetFiles) -> Result<Self, Error> {
        let (mut json, chunk) = json_and_chunk(file)?;
        let (budget, mut further_files) = (Budget::default(), BTreeMap::new());
        let mut fetch = |uri: String| match uri.strip_prefix("data:") {
            Some(data) => embedded(data).map(Rc::new),
            None => {
                let entry = further_files.entry(path_of(&uri)?).or_insert_with_key(|path| {
                    // This fails at once if earlier files have used the budget up.
                    budget.spend(0, 0)?;
                    let bytes = files.read(path)?;
                    budget.spend(bytes.len(), 1).map(|()| Rc::new(bytes))
                });
                entry.clone()
            }
        };
        let path = |image: &json::Image| {
            path_of(image.uri.as_ref().filter(|uri| !uri.starts_with("data:"))?).ok()
        };
        let image_paths = json.images.iter().map(path).collect();
        let buffers = json.buffers.iter_mut().map(|it| it.uri.take().map(&mut fetch)).collect();
        let images = json.images.iter_mut().map(|it| it.uri.take().map(&mut fetch)).collect();
        Ok(Self { json, budget, file, chunk, buffers, images, image_paths, further_files })
    }

    /// Bytes that are equal for two sources only if all their files are.
    pub fn identity(&self) -> Cow<'a, [u8]> {
        if self.further_files.is_empty() {
            return self.file.into();
        }
        let hashes = self.further_files.values().map(|file| match file {
            Ok(bytes) => xxh3_64(bytes),
            Err(error) => !xxh3_64(error.message().as_bytes()),
        });
        hashes.chain([xxh3_64(self.file)]).flat_map(u64::to_le_bytes).collect()
    }

    /// So many bytes of a buffer, from an offset.
    pub fn bytes(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8], Error> {
        let all = match (item(&self.buffers, buffer, "buffer")?, self.chunk) {
            (Some(fetched), _) => fetched.as_ref().map_err(Error::clone)?.as_slice(),
            (None, Some(chunk)) => chunk,
            (None, None) => return Err(invalid(format!("its buffer {buffer} has no data"))),
        };
        all.get(offset..).and_then(|rest| rest.get(..length)).ok_or_else(too_short)
    }

    /// The bytes of an image's file.
    pub fn image(&self, image: usize) -> Result<&[u8], Error> {
        match (item(&self.images, image, "image")?, self.json.images[image].buffer_view) {
            (Some(fetched), _) => Ok(fetched.as_ref().map_err(Error::clone)?),
            (None, Some(view)) => {
                let view = item(&self.json.buffer_views, view, "buffer view")?;
                self.bytes(view.buffer, view.byte_offset, view.byte_length)
            }
            (None, None) => Err(invalid("it has no data")),
        }
    }

    /// There is none for an image within the model.
    pub fn image_path(&self, image: usize) -> Option<&str> {
        self.image_paths.get(image)?.as_deref()
    }
}

/// The JSON alone, for which no further file is read.
pub fn json_of(file: &[u8]) -> Result<json::Root, Error> {
    json_and_chunk(file).map(|(json, _)| json)
}

fn json_and_chunk(file: &[u8]) -> Result<(json::Root, Option<&[u8]>), Error> {
    let (text, chunk) = if file.starts_with(b"glTF") { chunks(file)? } else { (file, None) };
    let mut json = parse(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text))?;
    nodes::add_missing_scene(&mut json);
    extensions::check_required(&json).map(|()| (json, chunk))
}

pub fn too_short() -> Error {
    invalid("its data is shorter than it says")
}

/// The JSON and the binary chunk of a `.glb`.
fn chunks(file: &[u8]) -> Result<(&[u8], Option<&[u8]>), Error> {
    let word = |at: usize| {
        let bytes = file.get(at..).and_then(<[u8]>::first_chunk).ok_or_else(too_short)?;
        Ok::<_, Error>(u32::from_le_bytes(*bytes) as usize)
    };
    if word(4)? != 2 {
        return Err(other_version(&word(4)?.to_string()));
    }
    let (end, mut at, mut text, mut binary) = (word(8)?.min(file.len()), 12, None, None);
    while at + 8 <= end {
        let content = file[at + 8..].get(..word(at)?).ok_or_else(too_short)?;
        // The specification has chunks of any other kind ignored.
        match &file[at + 4..at + 8] {
            b"JSON" => text = text.or(Some(content)),
            b"BIN\0" => binary = binary.or(Some(content)),
            _ => {}
        }
        at += 8 + content.len();
    }
    // Some exporters pad the text with zeros.
    let text = text.ok_or_else(too_short)?;
    let length = text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    Ok((&text[..length], binary))
}

fn parse(text: &[u8]) -> Result<json::Root, Error> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::new(format!("it is no glTF 2.0 file that can be read: {cause}; export it as one"))
    };
    match serde_json::from_slice(text).or_else(|error| with_plain_integers(text).ok_or(error)) {
        Ok(root) => {
            check_version(root.asset.as_ref().ok_or_else(|| unreadable(&"it has no `asset`"))?)?;
            Ok(root)
        }
        Err(error) => {
            if let Ok(json::Header { asset }) = serde_json::from_slice(text) {
                check_version(&asset)?;
            }
            Err(unreadable(&error))
        }
    }
}

/// Reads a file that writes integers as `3.0` or `3e0`, which the specification allows.
fn with_plain_integers(text: &[u8]) -> Option<json::Root> {
    use serde_json::Value;

    let mut all: Value = serde_json::from_slice(text).ok()?;
    let mut pending = vec![&mut all];
    while let Some(value) = pending.pop() {
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(fields) => pending.extend(fields.values_mut()),
            _ => {
                if let Some(number) = value.as_f64().filter(|&it| f64::from(it as u32) == it) {
                    *value = (number as u32).into();
                }
            }
        }
    }
    serde_json::from_value(all).ok()
}

fn check_version(asset: &json::Asset) -> Result<(), Error> {
    match &asset.min_version {
        Some(least) if least != "2.0" => Err(other_version(least)),
        _ if asset.version.split('.').next() != Some("2") => Err(other_version(&asset.version)),
        _ => Ok(()),
    }
}

fn other_version(version: &str) -> Error {
    Error::new(format!("it is in glTF {version:.20}; export it as glTF 2.0"))
}

/// The bytes of a URI, from what follows its `data:`.
fn embedded(data: &str) -> Result<Vec<u8>, Error> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    const BASE64: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);

    let damaged =
        |cause: &dyn std::fmt::Display| invalid(format!("its embedded data is damaged: {cause}"));
    let (kind, text) = data.split_once(',').ok_or_else(|| damaged(&"it has no comma"))?;
    let bytes = if text.contains('%') {
        percent_decode_str(text).into()
    } else {
        Cow::from(text.as_bytes())
    };
    if kind.ends_with(";base64") {
        BASE64.decode(bytes).map_err(|error| damaged(&error))
    } else {
        Ok(bytes.into_owned())
    }
}

/// The path that a relative URI stands for.
fn path_of(uri: &str) -> Result<String, Error> {
    if uri.contains(":/") || uri.contains(":\\") {
        return Err(Error::new(format!(
            "it refers to `{uri:.200}`, which is not in the asset folder; put that file beside the \
             model, and export it with relative paths"
        )));
    }
    Ok(percent_decode_str(uri).decode_utf8_lossy().into_owned())
}
