//! Names the statics of which each plugin has a copy, where an export will have only one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::Duration;

use crossbeam_channel::{RecvTimeoutError, Sender, unbounded};

use super::statics;

/// How long after a build its libraries are read, so that this takes nothing from their loading.
const REST: Duration = Duration::from_millis(500);

/// The libraries of a build, and the crates whose sources the user has.
type Build = (Vec<PathBuf>, BTreeSet<String>);

/// Its thread ends with it.
pub struct CopiedStatics(Sender<Build>);

impl CopiedStatics {
    pub fn start() -> std::io::Result<Self> {
        let (sender, builds) = unbounded::<Build>();
        std::thread::Builder::new().name("rekindle-statics".into()).spawn(move || {
            let mut told = BTreeSet::new();
            while let Ok(mut build) = builds.recv() {
                loop {
                    match builds.recv_timeout(REST) {
                        Ok(later) => build = later,
                        Err(RecvTimeoutError::Timeout) => break,
                        Err(RecvTimeoutError::Disconnected) => return,
                    }
                }
                tell(&build, &mut told);
            }
        })?;
        Ok(Self(sender))
    }

    pub fn note_build(&self, libraries: &[PathBuf], local_crates: BTreeSet<String>) {
        if libraries.len() > 1 {
            let _ = self.0.send((libraries.to_vec(), local_crates));
        }
    }
}

/// The statics of other people's crates are mostly caches, and are passed over.
fn tell((libraries, local_crates): &Build, told: &mut BTreeSet<String>) {
    let mut holders = BTreeMap::<String, Vec<_>>::new();
    for library in libraries {
        let file = library.file_name().unwrap_or_default().to_string_lossy();
        for name in statics::of(library).unwrap_or_default() {
            holders.entry(name).or_default().push(file.clone());
        }
    }
    for (name, files) in holders {
        let is_local = local_crates.contains(statics::crate_of(&name));
        if files.len() > 1 && is_local && told.insert(name.clone()) {
            log::warn!(
                "{} each have their own `{name}`, and an export will have only one; \
                 keep what plugins share in a resource",
                files.join(" and ")
            );
        }
    }
}
