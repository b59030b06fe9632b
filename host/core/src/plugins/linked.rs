//! Brings in an exported game's modules.
//!
//! Linked and compiled ones arrive together, and rank as plugins do. So they build, spawn and start
//! in the order that they had in development.

use std::path::{Path, PathBuf};

use rekindle_api::__host::linked_module;
use rekindle_api::Error;

use super::output::Output;
use crate::boundary::Instance;
use crate::game::Game;
use crate::modules::Rank;
use crate::notice::Notice;
use crate::reload::{Arrival, Refusal, Request, Verdict};

/// Where a module comes from: a crate of the program, or a file.
struct Source {
    path: PathBuf,
    make: Box<dyn Fn() -> Result<Instance, String>>,
}

/// Loads the modules of these crates, and the libraries in these folders. It says whether every
/// library came in, and fails if a crate's module did not.
pub fn load(
    game: &Game,
    crates: &[&'static str],
    dirs: &[PathBuf],
    output: &'static Output,
) -> Result<bool, Error> {
    let mut refused = Vec::new();
    let mut pending: Vec<_> = crates.iter().map(|name| linked(name, output)).collect();
    pending.extend(compiled(dirs, &mut refused)?);
    loop {
        let (mut tried, before) = (Vec::new(), pending.len());
        for source in pending.drain(..) {
            match (source.make)() {
                Ok(instance) => tried.push((source, arrival(instance))),
                Err(reason) => refused.push((source.path, Refusal::new(Verdict::Rejected, reason))),
            }
        }
        tried.sort_by(|(_, a), (_, b)| a.rank.cmp(&b.rank));
        let (sources, arrivals): (Vec<_>, _) = tried.into_iter().unzip();
        let outcome = game.transact(Request { arrivals, ..Request::default() });
        outcome.error.map_or(Ok(()), Err)?;

        let left = sources.into_iter().zip(outcome.refusals).filter_map(|(s, r)| Some((s, r?)));
        let (rejected, held): (Vec<_>, Vec<_>) =
            left.partition(|it| it.1.verdict == Verdict::Rejected);
        refused.extend(rejected.into_iter().map(|(source, refusal)| (source.path, refusal)));
        if held.is_empty() || held.len() == before {
            refused.extend(held.into_iter().map(|(source, refusal)| (source.path, refusal)));
            break;
        }
        pending.extend(held.into_iter().map(|(source, _)| source));
    }

    let whole = refused.is_empty();
    for (path, Refusal { verdict, reason, .. }) in refused {
        if crates.iter().any(|name| path == Path::new(name)) {
            return Err(Error::new(format!("`{}` cannot run: {reason}", path.display())));
        }
        game.notify(&match verdict {
            Verdict::Waiting => Notice::Waiting { path, reason },
            _ => Notice::Rejected { path, reason },
        });
    }
    Ok(whole)
}

fn arrival(instance: Instance) -> Arrival {
    let rank = Rank::plugin(&instance.origin.module);
    Arrival { instance, rank, ancestors: Vec::new(), replaces: None }
}

fn linked(name: &'static str, output: &'static Output) -> Source {
    let make = move || {
        let module = linked_module(name).ok_or("it exports no module; add `export_module!`")?;
        output.name(name, module.name());
        Ok(Instance::boxed(module))
    };
    Source { path: name.into(), make: Box::new(make) }
}

#[cfg(feature = "plugins")]
fn compiled(dirs: &[PathBuf], refused: &mut Vec<(PathBuf, Refusal)>) -> Result<Vec<Source>, Error> {
    use rekindle_loader::{FileError, LibraryFile, PrivateDir, scan_plugins};

    let private = PrivateDir::new().map_err(|error| Error::new(error.to_string()))?;
    let mut sources = Vec::new();
    for path in scan_plugins(dirs) {
        let opened = match LibraryFile::stage(&private, &path, rekindle_abi::ENTRY_PREFIX) {
            // A plugin may link to it.
            Err(FileError::NotAPlugin { .. }) => continue,
            staged => staged.map_err(|it| it.to_string()).and_then(crate::boundary::Library::open),
        };
        match opened {
            Ok(library) => {
                let make = move || library.instantiate().map_err(|failure| failure.to_string());
                sources.push(Source { path, make: Box::new(make) });
            }
            Err(reason) => refused.push((path, Refusal::new(Verdict::Rejected, reason))),
        }
    }
    Ok(sources)
}

#[cfg(not(feature = "plugins"))]
fn compiled(dirs: &[PathBuf], _: &mut Vec<(PathBuf, Refusal)>) -> Result<Vec<Source>, Error> {
    if !dirs.is_empty() {
        log::warn!("`plugins` is ignored, since the game was exported without compiled plugins");
    }
    Ok(Vec::new())
}
