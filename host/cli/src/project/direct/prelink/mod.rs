//! Links a plugin without going through std and its dependencies again.
//!
//! Half of a link is the search of archives that no edit touches. So rustc is given this program as its linker,
//! and it links in two steps:
//!
//! ```text
//! libstd.rlib, libglam.rlib, ...  --what the plugin's own objects use-->  the prelink
//! the plugin's own objects, the prelink  ------------------------------>  libgame.so
//! ```
//!
//! The first step is made again only when an archive or the set of used symbols changes. The library depends on
//! nothing but the inputs, so the same source still gives the same bytes. On any doubt or failure, the link is
//! made as rustc has asked for it.

mod arguments;
mod symbols;
mod unwinding;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::project::workspace::Workspace;
use arguments::Arguments;

/// The variable with the [`Prelinker`].
const VARIABLE: &str = "REKINDLE_PRELINKER";
/// What rustc would have run.
pub const LINKER: &str = "cc";
/// How many prelinks a plugin keeps. The second serves an undo.
const KEPT: usize = 2;

/// The linker's time grows with the number of sections, and each function has its own. Statics keep theirs, so that
/// those which nothing uses are still dropped. Only the tables for [`unwinding`] refer to what is marked `KEEP`.
const SECTIONS: &str = "SECTIONS {
    .text : { *(.text .text.*) }
    .rodata : { INPUT_SECTION_FLAGS(!SHF_MERGE) *(.rodata .rodata.*) }
    .data.rel.ro : { *(.data.rel.ro .data.rel.ro.*) }
    .gcc_except_table : { KEEP(*(.gcc_except_table .gcc_except_table.*)) }
    .data.personalities : { KEEP(*(.data*.DW.ref.*)) }
    /DISCARD/ : { *(.llvmbc .llvmcmd) }
}";

#[derive(Serialize, Deserialize)]
pub struct Prelinker {
    folder: PathBuf,
    /// The workspace's own crates, which edits are expected to change.
    edited_crates: Vec<String>,
}

impl Prelinker {
    /// Has the links of this cargo find it.
    pub fn offer(cargo: &mut Command, workspace: &Workspace) {
        let targets = workspace.members().iter().flat_map(|member| &member.targets);
        let prelinker = Self {
            folder: workspace.target_dir().join("rekindle-prelinked"),
            edited_crates: targets.map(|target| target.name.replace('-', "_")).collect(),
        };
        cargo.envs(serde_json::to_string(&prelinker).map(|text| (VARIABLE, text)));
    }

    /// Makes the link that `words` ask for, unless it gives `None`.
    pub fn link(words: &[OsString]) -> Option<()> {
        let prelinker: Self = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
        let words: Vec<_> = words.iter().map(|word| word.to_str()).collect::<Option<_>>()?;
        let arguments = Arguments::read(&words, &prelinker.edited_crates)?;
        let prelink = prelinker.prelink(&arguments)?;
        // A prelink is kept whole, with what only the plugin's dead code uses. That may lack a symbol.
        run(Command::new(LINKER).args(arguments.with_prelink(prelink.to_str()?)).arg("-Wl,-z,defs"))
    }

    /// Finds the prelink for a link, or makes it.
    fn prelink(&self, arguments: &Arguments<'_>) -> Option<PathBuf> {
        let script = script_keeping(&symbols::wanted_by(&arguments.own_files)?)?;
        let stamp = |file: &&str| {
            let metadata = fs::metadata(file).ok()?;
            Some((metadata.len(), metadata.modified().ok()?))
        };
        let stamps: Vec<_> = arguments.archives.iter().map(stamp).collect::<Option<_>>()?;
        let key = xxh3_64(&serde_json::to_vec(&(&arguments.archives, stamps, &script)).ok()?);
        let folder = self.folder.join(Path::new(arguments.output).file_stem()?);
        let prelink = folder.join(format!("{key:016x}.o"));
        if prelink.is_file() {
            return Some(prelink);
        }

        fs::create_dir_all(&folder).ok()?;
        make_room(&folder);
        let temporary = || Some(tempfile::NamedTempFile::new_in(&folder).ok()?.into_temp_path());
        let (script_file, output) = (temporary()?, temporary()?);
        fs::write(&script_file, script).ok()?;
        let copies = self.folder.join("archives");
        let copy = |archive: &&str| unwinding::marked_copy(archive.as_ref(), &copies);
        let archives: Vec<_> = arguments.archives.iter().map(copy).collect::<Option<_>>()?;

        let mut linker = Command::new(LINKER);
        linker.args(["-r", "-nostdlib", "-Wl,--gc-sections,--force-group-allocation,-O0"]);
        linker.args(arguments.choosing_the_linker()).args(archives);
        run(linker.arg("-T").arg(&script_file).arg("-o").arg(&output))?;
        unwinding::restore(&output)?;
        output.persist(&prelink).ok()?;
        Some(prelink)
    }
}

/// A linker script that keeps these symbols and all that they need.
fn script_keeping(symbols: &BTreeSet<String>) -> Option<String> {
    let line = |name: &String| (!name.contains('"')).then(|| format!("EXTERN(\"{name}\")\n"));
    Some(symbols.iter().map(line).collect::<Option<String>>()? + SECTIONS)
}

/// Deletes the older files of a folder, so that it has room for one more prelink.
fn make_room(folder: &Path) {
    let mut files = Vec::from_iter(folder.read_dir().into_iter().flatten().flatten());
    files.sort_by_cached_key(|file| file.metadata().and_then(|it| it.modified()).ok());
    for file in files.iter().rev().skip(KEPT - 1) {
        let _ = fs::remove_file(file.path());
    }
}

/// Runs the linker. If it has anything to say, the plain link is to say that.
fn run(linker: &mut Command) -> Option<()> {
    let output = linker.stdin(Stdio::null()).output().ok()?;
    (output.status.success() && output.stderr.is_empty()).then_some(())
}
