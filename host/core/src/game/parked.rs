//! Listing and dropping the state that waits for code which is gone.

use rekindle_api::{Error, ErrorKind};

use super::Exclusive;
use super::transaction::Request;
use crate::nearest;
use crate::state::ModuleId;
use crate::state::types::Parked;

impl Exclusive<'_> {
    pub(super) fn parked_modules(&self) -> Vec<ModuleId> {
        let builds = self.modules.builds();
        self.own_state().parked_modules(|id| builds.iter().any(|build| build.id == id))
    }

    pub(super) fn parked(&self) -> Vec<Parked> {
        let modules = self.parked_modules();
        self.own_state().parked(&modules)
    }

    /// Discards what goes by a name, with or without its crate's, or everything.
    pub(super) fn discard_parked(&self, name: Option<&str>) -> Result<usize, Error> {
        let chosen = |full: &str| {
            name.is_none_or(|name| {
                full.strip_suffix(name).is_some_and(|s| s.is_empty() || s.ends_with("::"))
            })
        };
        let all = self.parked();
        let count = all.iter().filter(|parked| chosen(&parked.name)).count();
        if let (0, Some(name)) = (count, name) {
            let others = nearest(name, all.iter().map(|parked| &parked.name));
            return Err(Error::of(
                ErrorKind::NotFound,
                format!("nothing called `{name}` is parked{others}"),
            ));
        }
        let mut forget = self.parked_modules();
        forget.retain(|&id| chosen(&self.own_state().records[id].name));
        self.own_state().discard_parked(chosen);
        self.transact(Request { forget, ..Request::default() }).into_result().map(|()| count)
    }
}
