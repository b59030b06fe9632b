//! The variables that a game's process has beyond its user's, as `cargo run` would give them.
//!
//! Only a new process can have others: the system's loader reads its own at the start, and changing
//! them under running threads is unsound.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::process::Command;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::sys;

/// The variable that holds a [`Receipt`].
const RECEIPT: &str = "REKINDLE_ENVIRONMENT";
/// Before a name, the variable with the value that the user had given it.
const FORMER: &str = "REKINDLE_FORMER_";

static GIVEN: LazyLock<Option<Receipt>> =
    LazyLock::new(|| serde_json::from_str(&env::var(RECEIPT).ok()?).ok());

#[derive(Serialize, Deserialize, Default, Debug)]
pub struct Environment {
    pub variables: BTreeMap<String, OsString>,
    /// Those that may have another value after each build, as a time does. That is worth no new process.
    pub unsteady: BTreeMap<String, OsString>,
}

/// What a process has been given.
#[derive(Serialize, Deserialize, PartialEq)]
struct Receipt {
    names: Vec<String>,
    /// A hash of the steady values.
    values: u64,
}

impl Environment {
    fn receipt(&self) -> Receipt {
        let names = self.variables.keys().chain(self.unsteady.keys()).cloned().collect();
        Receipt { names, values: xxh3_64(format!("{:?}", self.variables).as_bytes()) }
    }

    /// Whether this process has it.
    pub fn is_in_force(&self) -> bool {
        match &*GIVEN {
            Some(given) => *given == self.receipt(),
            None => self.variables.is_empty() && self.unsteady.is_empty(),
        }
    }

    /// Has a process for a game start with it.
    pub fn give_to(&self, command: &mut Command) {
        take_from(command);
        sys::make_room_for_thread_locals(command);
        for (name, value) in self.unsteady.iter().chain(&self.variables) {
            command
                .env(name, value)
                .envs(users(name).map(|former| (format!("{FORMER}{name}"), former)));
        }
        command.env(RECEIPT, serde_json::json!(self.receipt()).to_string());
    }
}

/// Whether this process was started with an [`Environment`].
pub fn is_given() -> bool {
    GIVEN.is_some()
}

fn given_names() -> impl Iterator<Item = &'static String> {
    GIVEN.iter().flat_map(|given| &given.names)
}

/// A variable as the user had it.
pub fn users(name: &str) -> Option<OsString> {
    match given_names().find(|given| *given == name) {
        Some(name) => env::var_os(format!("{FORMER}{name}")),
        None => env::var_os(name),
    }
}

/// Has a process start with the user's own variables. Cargo would build anew for others.
pub fn take_from(command: &mut Command) {
    command.env_remove(RECEIPT);
    for name in given_names() {
        command.env_remove(format!("{FORMER}{name}")).env_remove(name);
        command.envs(users(name).map(|former| (name, former)));
    }
}
