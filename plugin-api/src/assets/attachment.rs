//! Data that a loader in the host's own program keeps outside its value, as those of meshes do.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

/// Any such data.
pub trait Attached: Send + Sync {
    /// The packed contents that a plugin can read of it, if there are any.
    fn contents(&self) -> Option<Vec<u8>> {
        None
    }
}

/// The host's hold on such data.
pub type Attachment = Arc<dyn Attached>;

thread_local! {
    static LATEST: Cell<Option<Attachment>> = const { Cell::new(None) };
    static SHARED: RefCell<Vec<Rc<dyn Any>>> = const { RefCell::new(Vec::new()) };
}

/// Has the host hold `data` for as long as it has the value that the running loader makes.
pub fn attach_to_asset(data: Attachment) {
    LATEST.set(Some(data));
}

/// What the loader that has just run on this thread has attached.
pub fn take_attachment() -> Option<Attachment> {
    LATEST.take()
}

/// Runs `make` once for all the parts of a file that are loaded together, so that a model with a thousand
/// meshes is not read a thousand times.
pub fn share_between_parts<T: 'static>(make: impl FnOnce() -> T) -> Rc<T> {
    let known = SHARED.with_borrow(|all| all.iter().find_map(|it| Rc::clone(it).downcast().ok()));
    known.unwrap_or_else(|| {
        let made = Rc::new(make());
        SHARED.with_borrow_mut(|all| all.push(made.clone()));
        made
    })
}

/// Drops what the parts of the last file have shared.
pub fn end_sharing() {
    SHARED.take();
}
