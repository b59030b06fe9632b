//! Data that a loader in the host's own program keeps outside its value, as those of meshes do.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;

/// Any such data.
pub type Attachment = Arc<dyn Any + Send + Sync>;

thread_local!(static LATEST: Cell<Option<Attachment>> = const { Cell::new(None) });

/// Has the host hold `data` for as long as it has the value that the running loader makes.
pub fn attach_to_asset(data: Attachment) {
    LATEST.set(Some(data));
}

/// What the loader that has just run on this thread has attached.
pub fn take_attachment() -> Option<Attachment> {
    LATEST.take()
}
