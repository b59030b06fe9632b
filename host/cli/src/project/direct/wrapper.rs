//! Learns how cargo calls rustc, by standing between the two.
//!
//! Cargo is given this program as its `RUSTC_WRAPPER`, which is no part of what it counts as a crate's
//! inputs. Each call is written to a file, and the process then becomes the compiler. Rustc is given it as its linker,
//! too.

use std::env;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use rekindle::loader::PrivateDir;
use rekindle_process::sys;
use serde::{Deserialize, Serialize};

use super::prelink::{LINKER, Prelinker};
use crate::project::config::TARGET;
use crate::project::workspace::Workspace;

/// The variable with the folder for the calls.
const CALLS: &str = "REKINDLE_RUSTC_CALLS";
/// The variable with the user's own wrapper, such as sccache.
const USERS_WRAPPER: &str = "REKINDLE_RUSTC_WRAPPER";
/// Merging equal strings and hashing the file take a third of the linker's time.
pub const QUICK_LINK: &str = "-Wl,-O0,--build-id=none";

/// One call of the compiler, whole.
#[derive(Serialize, Deserialize)]
pub struct Call {
    pub dir: PathBuf,
    /// Any wrappers, the compiler, and its arguments.
    pub words: Vec<String>,
    variables: Vec<(OsString, OsString)>,
}

impl Call {
    pub fn variable(&self, name: &str) -> Option<&Path> {
        self.variables.iter().find(|(other, _)| other == name).map(|(_, value)| value.as_ref())
    }

    /// The values of an option that is given as two words.
    pub fn values(&self, option: &str) -> impl Iterator<Item = &str> {
        self.words.windows(2).filter(move |pair| pair[0] == option).map(|pair| pair[1].as_str())
    }

    /// The same call with other words.
    pub fn command(&self, words: &[String]) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.dir).stdin(Stdio::null());
        command.env_clear().envs(self.variables.iter().map(|(name, value)| (name, value)));
        // It names the job server of a cargo that has ended.
        command.env_remove("CARGO_MAKEFLAGS");
        command
    }
}

/// Collects the calls of one run of cargo. Its folder is private, since a call has all the user's variables.
pub struct Listener {
    folder: PathBuf,
    _around: Arc<PrivateDir>,
}

impl Listener {
    pub fn on(cargo: &mut Command, workspace: &Workspace) -> Option<Self> {
        let users_wrapper = workspace.config().rustc_wrapper().ok()?;
        let program = env::current_exe().ok().filter(|path| path.is_file())?;
        let around = PrivateDir::new().ok()?;
        let folder = around.path().join("calls");
        std::fs::create_dir(&folder).ok()?;
        cargo.env("RUSTC_WRAPPER", program).env(CALLS, &folder);
        cargo.envs(users_wrapper.map(|wrapper| (USERS_WRAPPER, wrapper)));
        Prelinker::offer(cargo, workspace);
        Some(Self { folder, _around: around })
    }

    /// All of the calls, or none if one of them could not be noted.
    pub fn calls(self) -> Option<Vec<Call>> {
        let files = self.folder.read_dir().ok()?;
        files
            .map(|file| serde_json::from_slice(&std::fs::read(file.ok()?.path()).ok()?).ok())
            .collect()
    }
}

/// If cargo or rustc has started this process as the compiler or the linker, does that work. It gives an error if
/// the real one cannot be run.
pub fn stand_in() -> Option<io::Result<()>> {
    let (folder, this_program) = (env::var_os(CALLS)?, env::var_os("RUSTC_WRAPPER")?);
    let mut arguments = env::args_os();
    if arguments.next()? != this_program {
        return None;
    }
    let arguments = Vec::from_iter(arguments);
    // The first word for a wrapper is the compiler. For a linker it is an option, or a file of options.
    let is_link = matches!(arguments.first()?.as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_link && Prelinker::link(&arguments).is_some() {
        return Some(Ok(()));
    }
    let words = if is_link {
        [LINKER.into()].into_iter().chain(arguments).collect()
    } else {
        compiler_call(arguments, folder.as_ref(), this_program.to_str())
    };
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    Some(Err(sys::become_command(command)))
}

/// Notes a call in `folder`, and gives the words to run for it.
fn compiler_call(arguments: Vec<OsString>, folder: &Path, linker: Option<&str>) -> Vec<OsString> {
    let mut words: Vec<_> = env::var_os(USERS_WRAPPER).into_iter().chain(arguments).collect();
    // Cargo and build scripts also put questions to the compiler. A call too long for the system has its
    // arguments in a file.
    let compiles = |word: &OsString| word == "--error-format=json";
    let is_hidden = words.iter().any(|word| word.as_encoded_bytes().starts_with(b"@"));
    if is_hidden || words.iter().any(compiles) {
        let mut readable: Option<Vec<_>> =
            words.iter().map(|it| Some(it.to_str()?.into())).collect();
        if let Some(readable) = &mut readable {
            add_link_options(readable, linker);
            words = readable.iter().map(OsString::from).collect();
        }
        // With one call missing, a crate could be left out of a later build. Nothing is known then.
        if note(readable.filter(|_| !is_hidden), folder).is_err() {
            let _ = std::fs::remove_dir_all(folder);
        }
    }
    words
}

fn note(words: Option<Vec<String>>, folder: &Path) -> io::Result<()> {
    let words = words.ok_or(io::ErrorKind::InvalidData)?;
    let call = Call { dir: env::current_dir()?, words, variables: env::vars_os().collect() };
    let (_, file) = tempfile::NamedTempFile::new_in(folder)?.keep()?;
    std::fs::write(file, serde_json::to_vec(&call)?)
}

/// Has a plugin's compiler say when it starts the linker, and has the linker do less.
///
/// Cargo's own calls get these too, so that the same source gives the same bytes either way. That is how the
/// host knows a build again after a crash.
fn add_link_options(words: &mut Vec<String>, linker: Option<&str>) {
    let is_plugin = words.windows(2).any(|pair| pair == ["--crate-type", "cdylib"]);
    let Some(start) = words.iter().position(|it| it == "--error-format=json") else { return };
    if !is_plugin {
        return;
    }
    let is_optimised = words.iter().any(|word| word.contains("opt-level="));
    let names_other_linker = |word: &String| {
        let is_c_compiler = word.ends_with("cc") || word.ends_with("clang");
        word.contains("linker-flavor=") || (word.contains("linker=") && !is_c_compiler)
    };
    let mut options = vec!["--print=link-args".to_owned()];
    // A build script may run a cargo of its own, for another system.
    let is_native = words.windows(2).all(|pair| pair[0] != "--target" || pair[1] == TARGET);
    if cfg!(target_os = "linux")
        && is_native
        && !is_optimised
        && !words.iter().any(names_other_linker)
    {
        // The user's own options come later, and so go before these.
        options.push(format!("-Clink-arg={QUICK_LINK}"));
        let names_linker = words.iter().any(|word| word.contains("linker="));
        options.extend(linker.filter(|_| !names_linker).map(|linker| format!("-Clinker={linker}")));
    }
    words.splice(start..start, options);
}
