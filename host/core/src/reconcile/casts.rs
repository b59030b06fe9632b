//! Which entities a module's earlier declarations had, so that going back to one is never guesswork.

use std::rc::Rc;

use rekindle_abi::Entity;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::sketch::Sketch;
use crate::state::{Cast, Declared};

/// The oldest make way beyond so many declarations, or so many ids in all.
const MAX_DECLARATIONS: usize = 64;
const MAX_IDS: usize = 1 << 17;

/// Equal for two declarations of the same entities, whatever their ids.
pub fn digest(all: &[Sketch]) -> u64 {
    all.iter().fold(0, |hash, sketch| {
        let named = xxh3_64_with_seed(sketch.key.as_bytes(), hash ^ sketch.content());
        sketch.context.iter().fold(named, |hash, mark| xxh3_64_with_seed(&mark.to_le_bytes(), hash))
    })
}

/// The ids of the latest declaration with this digest.
pub fn find(casts: &[Cast], digest: u64) -> Option<&[Entity]> {
    casts.iter().rfind(|cast| cast.digests.contains(&digest)).map(|cast| &*cast.ids)
}

/// Whether one entity has been declared in the place of an earlier one, and never beside it.
pub fn replaced(casts: &[Cast], earlier: Entity, later: Entity) -> bool {
    let first_with = |id| casts.iter().position(|cast| cast.ids.contains(&id));
    let has_both = |cast: &Cast| cast.ids.contains(&earlier) && cast.ids.contains(&later);
    first_with(earlier).zip(first_with(later)).is_some_and(|(earlier, later)| earlier < later)
        && !casts.iter().any(has_both)
}

/// The casts, with that of a declaration which is being replaced.
pub fn with_replaced(casts: &[Cast], old: &Declared) -> Vec<Cast> {
    let mut casts = casts.to_vec();
    if !(1..=MAX_IDS).contains(&old.entities.len()) {
        return casts;
    }
    let ids: Rc<[Entity]> = old.entities.iter().map(|entity| entity.id).collect();
    let digest = digest(&Sketch::all(old));
    casts.iter_mut().for_each(|cast| cast.digests.retain(|&other| other != digest));
    let mut cast =
        casts.pop_if(|last| last.ids == ids).unwrap_or(Cast { digests: Vec::new(), ids });
    cast.digests.push(digest);
    casts.push(cast);

    let (mut room, mut ids) = (MAX_DECLARATIONS, 0);
    for cast in casts.iter_mut().rev() {
        ids += cast.ids.len();
        let kept = if ids > MAX_IDS { 0 } else { room.min(cast.digests.len()) };
        cast.digests.drain(..cast.digests.len() - kept);
        room -= kept;
    }
    casts.retain(|cast| !cast.digests.is_empty());
    casts
}
