//! Projects from `rekindle new`, for the tests of `new`, `dev` and `export`.
//!
//! All share one target folder, so that dependencies compile once. A package's name must therefore
//! be that of no other test's package.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::support::{Finished, Folder, Host};

/// Long enough for cold builds, those of other tests included.
const PATIENCE: Duration = Duration::from_secs(1200);

pub fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects").join(name)
}

/// Has any cargo below `command` use the shared target folder, and no network.
pub fn share_builds(command: &mut Command) -> &mut Command {
    // An export needs crates that nothing in this workspace's own build has fetched.
    static FETCHED: std::sync::Once = std::sync::Once::new();
    FETCHED.call_once(|| {
        let mut fetch = Command::new("cargo");
        fetch
            .args(["fetch", "--locked", "--target", "host-tuple"])
            .current_dir(env!("CARGO_MANIFEST_DIR"));
        // Without a network, only a test that lacks a crate is to fail.
        let _ = fetch.output();
    });
    // Optimising an export's host would take minutes.
    command.env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0").env("CARGO_PROFILE_RELEASE_LTO", "off");
    command.env("CARGO_TARGET_DIR", shared("target")).env("CARGO_NET_OFFLINE", "true")
}

/// Dates a project's copy of Rekindle like the binary that it came from. To cargo, it is then the
/// one that it has already compiled.
pub fn backdate_sdk(project: &Path) {
    let built = fs::metadata(env!("CARGO_BIN_EXE_rekindle")).unwrap().modified().unwrap();
    for file in rekindle::loader::scan(&[project.join(".rekindle")], true, |_| true) {
        File::options().append(true).open(file).unwrap().set_modified(built).unwrap();
    }
}

/// An empty folder that always has the same path, for as long as the file is kept. Cargo compiles
/// an export's host anew for each path that it is at.
pub fn export_site() -> (PathBuf, File) {
    let site = shared("site");
    fs::create_dir_all(shared("")).unwrap();
    let turn = File::create(shared("site.lock")).unwrap();
    turn.lock().unwrap();
    let _ = fs::remove_dir_all(&site);
    fs::create_dir(&site).unwrap();
    (site, turn)
}

pub fn spawn(folder: &Folder, command: Command) -> Host {
    let mut host = Host::spawn(folder, command);
    host.set_patience(PATIENCE);
    host
}

/// A plugin's source, with these items and this body of `build`.
pub fn module(name: &str, items: &str, build: &str) -> String {
    format!(
        "use rekindle_api::prelude::*;\n{items}\npub struct This;\nimpl Module for This {{\n\
         fn name(&self) -> &'static str {{ {name:?} }}\n\
         fn build(&self, app: &mut App) {{ let _ = &app; {build} }}\n}}\nexport_module!(This);\n"
    )
}

pub struct Project {
    pub folder: Folder,
    pub dir: PathBuf,
}

impl Project {
    /// In a temporary folder, at a path with a space in it.
    pub fn new(name: &str) -> Self {
        let folder = Folder::new();
        Self::at(folder.path("my game"), folder, name)
    }

    pub fn at(dir: PathBuf, folder: Folder, name: &str) -> Self {
        folder.rekindle(&["new", dir.to_str().unwrap(), "--name", name]).success();
        backdate_sdk(&dir);
        Self { folder, dir }
    }

    pub fn path(&self, file: &str) -> PathBuf {
        self.dir.join(file)
    }

    pub fn read(&self, file: &str) -> String {
        fs::read_to_string(self.path(file)).unwrap()
    }

    pub fn write(&self, file: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(file).parent().unwrap()).unwrap();
        fs::write(self.path(file), content).unwrap();
    }

    #[track_caller]
    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.read(file);
        assert!(text.contains(old), "{file} has no `{old}`");
        self.write(file, text.replacen(old, new, 1));
    }

    /// Runs `rekindle` in the project's folder.
    #[track_caller]
    pub fn rekindle(&self, args: &[&str]) -> Finished {
        Finished::run(share_builds(&mut self.folder.command(args)).current_dir(&self.dir))
    }

    #[track_caller]
    pub fn cargo(&self, args: &[&str]) -> Finished {
        Finished::run(share_builds(&mut Command::new("cargo")).args(args).current_dir(&self.dir))
    }

    /// `rekindle dev`, run from outside the project.
    pub fn dev_command(&self, args: &[&str]) -> Command {
        let mut command = self.folder.host_command("dev", args);
        share_builds(&mut command).arg(&self.dir);
        command
    }

    /// Starts `rekindle dev`, and waits for nothing.
    pub fn dev(&self, args: &[&str]) -> Host {
        spawn(&self.folder, self.dev_command(args))
    }
}
