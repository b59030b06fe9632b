//! The temporary folder that a test works in.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use tempfile::TempDir;

use super::{Finished, Host, Plugin, eventually, wrapper};

const BINARY: &str = env!("CARGO_BIN_EXE_rekindle");

/// The binary's working directory, with an empty `plugins` in it. It goes with its last clone.
#[derive(Clone)]
pub struct Folder(Arc<TempDir>);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(Arc::new(tempfile::Builder::new().prefix("e2e-").tempdir().unwrap()));
        fs::create_dir(folder.path("plugins")).unwrap();
        folder
    }

    /// A folder with these plugins installed.
    #[track_caller]
    pub fn with(plugins: &[&Plugin]) -> Self {
        let folder = Self::new();
        for plugin in plugins {
            folder.install(plugin);
        }
        folder
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.root().join(relative)
    }

    /// The binary's `REKINDLE_RUNTIME_DIR`.
    pub fn runtime_dir(&self) -> PathBuf {
        self.path("runtime")
    }

    /// The path for `--control`.
    pub fn control(&self) -> PathBuf {
        self.path("control")
    }

    /// Where [`install`](Self::install) puts a plugin.
    pub fn path_of(&self, plugin: &Plugin) -> PathBuf {
        self.path("plugins").join(plugin.file_name())
    }

    /// Puts a file in place in one step, with any folders that it needs.
    pub fn write(&self, relative: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let (path, draft) = (self.path(relative), self.path(".draft"));
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&draft, content).unwrap();
        eventually("a rename", || match fs::rename(&draft, &path) {
            // Wine replaces no file while the host is reading it.
            Err(error) if cfg!(windows) && error.kind() == ErrorKind::PermissionDenied => false,
            renamed => renamed.map(|()| true).unwrap(),
        });
        path
    }

    /// Deletes a folder with all that is in it.
    pub fn remove_dir(&self, relative: impl AsRef<Path>) {
        const SHARING_VIOLATION: i32 = 32;

        eventually("a folder to go", || match fs::remove_dir_all(self.path(&relative)) {
            // Wine deletes no folder while the host is listing it.
            Err(error) if cfg!(windows) && error.raw_os_error() == Some(SHARING_VIOLATION) => false,
            removed => removed.map(|()| true).unwrap(),
        });
    }

    /// Puts a plugin in `plugins`, in place of any former build.
    #[track_caller]
    pub fn install(&self, plugin: &Plugin) -> PathBuf {
        self.write(self.path_of(plugin), plugin.bytes())
    }

    pub fn uninstall(&self, plugin: &Plugin) {
        fs::remove_file(self.path_of(plugin)).unwrap();
    }

    /// The binary with exactly these arguments, kept apart from the user's hosts and settings.
    pub fn command(&self, args: &[&str]) -> Command {
        self.isolate(Command::new(BINARY), args)
    }

    /// Runs [`command`](Self::command) to its end.
    #[track_caller]
    pub fn rekindle(&self, args: &[&str]) -> Finished {
        Finished::run(&mut self.command(args))
    }

    /// `rekindle SUBCOMMAND --headless --json --control PATH ARGS`, under any wrapper. It is for
    /// [`Host::spawn`].
    pub fn host_command(&self, subcommand: &str, args: &[&str]) -> Command {
        let fixed = [subcommand, "--headless", "--json", "--control"];
        let mut command = match wrapper().split_first() {
            None => self.command(&fixed),
            Some((program, flags)) => {
                let mut command = Command::new(program);
                command.args(flags).arg(BINARY).env("REKINDLE_SYSTEM_ALLOCATOR", "1");
                self.isolate(command, &fixed)
            }
        };
        command.arg(self.control()).args(args);
        if !wrapper().is_empty() && !args.contains(&"--hang-timeout") {
            command.args(["--hang-timeout", "0"]);
        }
        command
    }

    /// Starts `rekindle run` with these further arguments, and waits until it is ready.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> Host {
        let mut host = Host::spawn(self, self.host_command("run", args));
        host.wait("ready");
        host
    }

    /// Runs `rekindle run` with these further arguments, such as `--frames`, to its end.
    #[track_caller]
    pub fn run_to_end(&self, args: &[&str]) -> Finished {
        Host::spawn(self, self.host_command("run", args)).finish()
    }

    fn isolate(&self, mut command: Command, args: &[&str]) -> Command {
        for name in ["RUST_LOG", "RUST_BACKTRACE", "NO_COLOR", "CLICOLOR_FORCE"] {
            command.env_remove(name);
        }
        // A test that wants a window brings a display of its own.
        command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET");
        command.env("REKINDLE_RUNTIME_DIR", self.runtime_dir());
        command.env("REKINDLE_DATA_DIR", self.path("data"));
        command.args(args).current_dir(self.root()).stdin(Stdio::null());
        command
    }
}
