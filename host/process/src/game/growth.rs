//! Notices a module whose every reload costs memory, as when its statics own some.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

use rekindle_tools::units::size;

use crate::sys;

/// The least growth that counts, in bytes.
const MARKED: u64 = 1 << 20;
/// How many reloads of a module in a row must each show it.
const STREAK: usize = 5;

/// What the process grows by between two builds' arrivals is put down to the first of them.
#[derive(Default)]
pub struct Growth {
    arrival: Arrival,
    /// The memory in use before the latest reload, and the modules that it swapped.
    latest: Option<(u64, Vec<String>)>,
    streaks: HashMap<String, Vec<u64>>,
}

/// The memory that was in use when a build last arrived, before its `build` ran.
#[derive(Default, Clone)]
pub struct Arrival {
    memory: Arc<Mutex<Option<u64>>>,
    excused: Arc<AtomicU64>,
}

impl Arrival {
    pub fn note(&self) {
        let excused = self.excused.load(Relaxed);
        self.replace(sys::private_memory().map(|bytes| bytes.saturating_sub(excused)));
    }

    fn replace(&self, memory: Option<u64>) -> Option<u64> {
        std::mem::replace(&mut self.memory.lock().unwrap_or_else(PoisonError::into_inner), memory)
    }
}

impl Growth {
    pub fn arrival(&self) -> Arrival {
        self.arrival.clone()
    }

    /// Leaves out what the host itself holds by now.
    pub fn excuse(&self, bytes: u64) {
        self.arrival.excused.store(bytes, Relaxed);
    }

    pub fn note_reload(&mut self, module: String) {
        // Without a new arrival, it was swapped together with the one before.
        if let Some(memory) = self.arrival.replace(None) {
            let (before, modules) = self.latest.replace((memory, Vec::new())).unwrap_or_default();
            for module in modules {
                self.charge(module, memory.saturating_sub(before));
            }
        }
        if let Some((_, modules)) = self.latest.as_mut().filter(|it| !it.1.contains(&module)) {
            modules.push(module);
        }
    }

    /// What the modules that cost memory at each reload have cost so far.
    pub fn lost(&self) -> u64 {
        self.streaks.values().filter(|streak| streak.len() >= STREAK).flatten().sum()
    }

    fn charge(&mut self, module: String, bytes: u64) {
        let streak = self.streaks.entry(module.clone()).or_default();
        if bytes >= MARKED {
            streak.push(bytes);
        } else if streak.len() < STREAK {
            streak.clear();
        }
        if streak.len() == STREAK && rekindle::loader::take_warning(&module) {
            streak.sort_unstable();
            log::warn!(
                "the process grows by about {} with each reload of `{module}`; statics are never \
                 dropped, and nor is a `#[global_allocator]`'s memory, so keep what they own in a \
                 `Transient` resource, or free it in `suspend`",
                size(streak[STREAK / 2])
            );
        }
    }
}
