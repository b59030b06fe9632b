//! Lets in all the modules that wait to come, in as few transactions as can be.
//!
//! Libraries and linked crates arrive together, and rank by their modules' names. So an exported game
//! builds, spawns and starts in the order that it had in development.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Instant;

use crate::code::logging::say;
use crate::game::{Exclusive, Request};
use crate::modules::{Arrival, Build, Refusal};

/// A source of modules that are not in the game yet. Each is known by a path.
pub trait Applicants {
    /// A new instance of each that is worth trying.
    fn arrivals(&mut self, game: &Exclusive<'_>) -> Vec<(PathBuf, Arrival)>;

    /// The running builds that have lost their source. They go as the arrivals come.
    fn departures(&self, _: &Exclusive<'_>) -> Vec<Rc<Build>> {
        Vec::new()
    }

    /// Notes that one was refused, or else that it has come in.
    fn note_verdict(&mut self, path: &Path, refusal: Option<Refusal>);
}

/// Tries all applicants together, for as long as that lets any in. The first transaction's pause
/// counts from `since`.
pub fn admit(
    game: &Exclusive<'_>,
    sources: &mut [&mut dyn Applicants],
    force: bool,
    mut since: Instant,
) {
    loop {
        let mut tried = Vec::new();
        for (source, applicants) in sources.iter_mut().enumerate() {
            let arrivals = applicants.arrivals(game).into_iter();
            tried.extend(arrivals.map(|(path, arrival)| ((source, path), arrival)));
        }
        if tried.is_empty() {
            return;
        }
        // Of two files with one module, the one that has it already goes first.
        tried.sort_by(|(_, a), (_, b)| {
            (&a.rank, a.replaces.is_none()).cmp(&(&b.rank, b.replaces.is_none()))
        });
        let (origins, arrivals): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
        let mut departures: Vec<_> = sources.iter().flat_map(|it| it.departures(game)).collect();
        let replaced = || arrivals.iter().flat_map(|arrival| &arrival.replaces);
        departures.retain(|old| replaced().all(|other| other.id != old.id));
        let request =
            Request { arrivals, departures, force, since: Some(since), ..Request::default() };
        let outcome = game.transact(request);
        if let Some(error) = outcome.error {
            say!(error, target: "rekindle", "{error}");
        }
        let has_let_any_in = outcome.refusals.iter().any(Option::is_none);
        for ((source, path), refusal) in origins.into_iter().zip(outcome.refusals) {
            sources[source].note_verdict(&path, refusal);
        }
        if !has_let_any_in {
            return;
        }
        since = Instant::now();
    }
}
