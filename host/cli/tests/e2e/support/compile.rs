//! Calls rustc directly, against one build of `rekindle-api`, and keeps the results by content.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use xxhash_rust::xxh3::xxh3_64;

use super::{Finished, Json};

/// The crates that every test crate can name.
const EXTERNS: [&str; 4] = ["rekindle_api", "serde", "abi_stable", "tracing"];

struct Api {
    /// What rustc needs to find it.
    flags: Vec<String>,
    /// Holds what has been compiled against this very build of it.
    cache: PathBuf,
}

static API: LazyLock<Api> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("e2e");
    // In a target folder of its own, no other build can replace it while the tests run.
    let mut cargo = cargo();
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).env("CARGO_INCREMENTAL", "0");
    cargo.args(["build", "--offline", "--package=rekindle-api", "--message-format=json"]);
    cargo.arg("--features=layouts");
    let built = Finished::run(cargo.arg("--target-dir").arg(root.join("api"))).success();

    let rlibs = EXTERNS.map(|name| rlib_of(name, &built));
    // They differ if it is built for another system, whose macros are still this one's.
    let mut deps = vec![root.join("api/debug/deps"), Path::new(&rlibs[1]).with_file_name("")];
    deps.dedup();
    let mut flags: Vec<_> =
        deps.iter().map(|it| format!("-Ldependency={}", it.display())).collect();
    flags.extend(EXTERNS.iter().zip(&rlibs).map(|(name, rlib)| format!("--extern={name}={rlib}")));
    for message in built.lines().filter_map(|line| line.parse::<Json>().ok()) {
        let native = message["linked_paths"].as_array().into_iter().flatten();
        flags.extend(native.filter_map(|path| Some(format!("-L{}", path.as_str()?))));
    }

    let caches = root.join("crates");
    let cache = caches.join(format!("{:016x}", xxh3_64(&fs::read(&rlibs[0]).unwrap())));
    fs::create_dir_all(&cache).unwrap();
    clear_unused(&caches, &cache);
    Api { flags, cache }
});

pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or(env!("CARGO").into()))
}

/// What rustc needs to find the crates in [`EXTERNS`].
pub fn api_flags() -> &'static [String] {
    &API.flags
}

fn rlib_of(name: &str, cargo_messages: &str) -> String {
    let messages = cargo_messages.lines().filter_map(|line| line.parse::<Json>().ok());
    messages
        .filter(|message| message["target"]["name"] == name)
        .filter_map(|message| Some(message["filenames"][0].as_str()?.to_owned()))
        .find(|file| file.ends_with(".rlib"))
        .unwrap_or_else(|| panic!("cargo built no rlib of `{name}`"))
}

/// Deletes the caches of other builds of the API, once no run can still be using them.
fn clear_unused(caches: &Path, current: &Path) {
    for entry in fs::read_dir(caches).unwrap().flatten() {
        let age = entry.metadata().and_then(|it| it.modified()).map(|time| time.elapsed());
        if entry.path() != current && matches!(age, Ok(Ok(age)) if age > Duration::from_secs(3600))
        {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum CrateType {
    Bin,
    Cdylib,
    Rlib,
}

impl CrateType {
    pub fn file_name(self, name: &str) -> String {
        match self {
            Self::Bin => format!("{name}{EXE_SUFFIX}"),
            Self::Cdylib => format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"),
            Self::Rlib => format!("lib{name}.rlib"),
        }
    }
}

/// Compiles `source` as `src/lib.rs` of the crate `name`. The file that it returns is shared
/// between tests, and must not be changed.
#[track_caller]
pub fn compile(name: &str, kind: CrateType, source: &str, flags: &[String]) -> PathBuf {
    let key = xxh3_64(format!("{kind:?} {flags:?} {source}").as_bytes());
    let folder = API.cache.join(format!("{name}-{key:016x}"));
    fs::create_dir_all(folder.join("src")).unwrap();
    let turn = File::create(folder.join("lock")).unwrap();
    turn.lock().unwrap();

    let (file, done) = (folder.join(kind.file_name(name)), folder.join("done"));
    if !done.exists() {
        fs::write(folder.join("src/lib.rs"), source).unwrap();
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.current_dir(&folder).args(["src/lib.rs", "--edition=2024", "--cap-lints=allow"]);
        rustc.args(["--crate-name", name, "--crate-type", &format!("{kind:?}").to_lowercase()]);
        let compiled = Finished::run(rustc.arg("-Ccodegen-units=1").args(&API.flags).args(flags));
        assert_eq!(compiled.code, Some(0), "{}\n{}", folder.display(), compiled.stderr);
        File::create(done).unwrap();
    }
    file
}
