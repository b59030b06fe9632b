//! Decodes a model's pictures, on several threads. They are most of the time that it takes to load.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};
use std::thread;

use rekindle_api::Error;
use rekindle_api::log::Level;

use super::source::Source;
use super::{Memory, Notes, limits};
use crate::{Bitmap, Picture};

/// What an image's pixels mean. One image may be read in several ways.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    Colors,
    ColorsAndOpacity,
    Numbers,
}

/// An image's number, and how it is read.
type PictureKey = (usize, Content);
type Pictures = BTreeMap<PictureKey, Arc<Picture>>;
/// The pictures of a model's last version that came from files, by the paths of those.
pub type LastGood = BTreeMap<(String, Content), Weak<Picture>>;

/// One that cannot be read stays as it was, or else is left out, since a mesh is still of use without it.
pub fn read<T>(
    source: &Source<'_>,
    keys: BTreeSet<PictureKey>,
    Memory { notes, last_good }: &mut Memory,
    meanwhile: impl FnOnce(&mut Notes) -> T,
) -> Result<(Pictures, T), Error> {
    let files: Vec<_> = keys.into_iter().map(|key| (key, source.image(key.0))).collect();
    let sizes = files.iter().filter_map(|(_, file)| Bitmap::pixels_of(file.as_ref().ok()?));
    limits::check_pixels(sizes.fold(0, u64::saturating_add))?;

    let next = AtomicUsize::new(0);
    let work = || {
        let turns = std::iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed)));
        Vec::from_iter(
            turns.map(|(key, file)| (*key, file.clone().and_then(|it| decode(it, key.1)))),
        )
    };
    let (other, decoded) = thread::scope(|scope| {
        let count = thread::available_parallelism().map_or(1, usize::from).min(files.len());
        // This thread does what is left, also where the system has no thread to spare.
        let workers: Vec<_> =
            (0..count).flat_map(|_| thread::Builder::new().spawn_scoped(scope, work)).collect();
        let (other, mut decoded) = (meanwhile(notes), work());
        for worker in workers {
            decoded.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        (other, decoded)
    });

    let mut pictures = Pictures::new();
    for (key, picture) in decoded {
        let file = source.image_path(key.0).map(|path| (path.to_owned(), key.1));
        let picture = picture.map(Arc::new).or_else(|error| {
            let former = file.as_ref().and_then(|file| last_good.get(file)?.upgrade());
            let name = file.as_ref().map_or(key.0.to_string(), |(path, _)| format!("`{path}`"));
            let outcome = if former.is_some() {
                "keeps the last good version of"
            } else {
                "is drawn without"
            };
            notes.insert((Level::Warn, format!("{outcome} its image {name}: {error}")));
            former.ok_or(())
        });
        if let Ok(picture) = picture {
            last_good.extend(file.map(|file| (file, Arc::downgrade(&picture))));
            pictures.insert(key, picture);
        }
    }
    last_good.retain(|_, picture| picture.strong_count() > 0);
    Ok((pictures, other))
}

fn decode(file: &[u8], content: Content) -> Result<Picture, Error> {
    let mut bitmap = Bitmap::read_as_stored(file)?;
    if content != Content::ColorsAndOpacity {
        bitmap.rgba.chunks_exact_mut(4).for_each(|pixel| pixel[3] = 255);
    }
    Ok(match content {
        Content::Numbers => Picture::of_numbers(bitmap),
        Content::Colors | Content::ColorsAndOpacity => Picture::new(bitmap),
    })
}
