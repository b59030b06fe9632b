//! The file of debug information that Microsoft's linker writes beside a library.
//!
//! A debugger locks that file, and finds it by a path in the library. So the private copy of a
//! library has only the file's name there, and a copy of the file beside it.

use std::fs::File;
use std::io;
use std::os::windows::fs::FileExt;
use std::path::{Path, PathBuf};

use object::{LittleEndian as LE, ReadCache, ReadRef, pe, pod};
use pdb_addr2line::pdb::PDB;
use pdb_addr2line::{ContextPdbData, TypeFormatterFlags};

use super::pe::Contents;
use super::pe_bounds::Tables;
use crate::sys::Line;

/// What comes before the path in a CodeView record: `RSDS`, a GUID and an age.
const RECORD_HEAD: usize = 24;

/// A library's reference to its debug information.
#[derive(Debug)]
pub(super) struct Pdb {
    path: String,
    /// Where in the file the path is written, unless a signature forbids changing it.
    offset: Option<u64>,
}

impl Pdb {
    pub fn read(tables: &Tables<'_>) -> Option<Self> {
        let directory = tables.directories.get(pe::IMAGE_DIRECTORY_ENTRY_DEBUG)?;
        let entries = directory.data(tables.data, &tables.sections).ok()?;
        let entries: &[pe::ImageDebugDirectory] = pod::slice_from_all_bytes(entries).ok()?;
        let entry = entries.iter().find(|it| it.typ.get(LE) == pe::IMAGE_DEBUG_TYPE_CODEVIEW)?;
        let offset = u64::from(entry.pointer_to_raw_data.get(LE));
        let record = tables.data.read_bytes_at(offset, entry.size_of_data.get(LE).into()).ok()?;
        let path = record.get(RECORD_HEAD..).filter(|_| record.starts_with(b"RSDS"))?;
        let path = std::ffi::CStr::from_bytes_until_nul(path).ok()?.to_str().ok()?.to_owned();
        let signed = tables.directories.get(pe::IMAGE_DIRECTORY_ENTRY_SECURITY).is_some();
        let pdb = Self { path, offset: (!signed).then_some(offset + RECORD_HEAD as u64) };
        pdb.name().to_ascii_lowercase().ends_with(".pdb").then_some(pdb)
    }

    fn name(&self) -> &str {
        self.path.rsplit(['\\', '/', ':']).next().unwrap_or_default()
    }

    /// The newest of the files that may be this one, for a library in `folder`.
    pub fn find(&self, folder: &Path) -> Option<PathBuf> {
        // Looking at a path on another machine would send it the user's credentials.
        let stated =
            matches!(self.path.as_bytes(), [_, b':', ..]).then(|| self.path.clone().into());
        // Cargo links it out of `deps` only after the library.
        let near = [folder.join(self.name()), folder.join("deps").join(self.name())];
        let dated = |path: PathBuf| Some((path.metadata().ok()?.modified().ok()?, path));
        near.into_iter().chain(stated).filter_map(dated).max().map(|(_, path)| path)
    }
}

/// Takes the folder out of a private copy's reference, and says whether that changed the copy.
pub fn adapt_copy(copy: &File, contents: &Contents) -> io::Result<bool> {
    let Some(pdb @ Pdb { path, offset: Some(offset) }) = &contents.pdb else { return Ok(false) };
    if pdb.name() == path {
        return Ok(false);
    }
    let mut name = pdb.name().as_bytes().to_vec();
    name.resize(path.len(), 0);
    match copy.seek_write(&name, *offset)? == name.len() {
        true => Ok(true),
        false => Err(io::ErrorKind::WriteZero.into()),
    }
}

/// The functions at an address of a library that keeps its debug information apart.
pub fn look_up_elsewhere(library: &Path, address: u64) -> Option<Vec<Line>> {
    let file = File::open(library).ok()?;
    let pdb = Pdb::read(&Tables::read(&ReadCache::new(&file)).ok()?)?;
    let pdb = PDB::open(File::open(pdb.find(library.parent()?)?).ok()?).ok()?;
    let data = ContextPdbData::try_from_pdb(pdb).ok()?;
    let names_alone = TypeFormatterFlags::default() | TypeFormatterFlags::NO_ARGUMENTS;
    let context = data.make_context_with_formatter_flags(names_alone).ok()?;
    let frames = context.find_frames(address.try_into().ok()?).ok()??.frames;
    let line = |frame: pdb_addr2line::Frame<'_>| Line {
        function: match frame.function {
            Some(name) => addr2line::demangle_auto(name.into(), None).into_owned(),
            None => "<unknown>".into(),
        },
        source: frame.file.map(|file| match frame.line {
            Some(line) => format!("{file}:{line}"),
            None => file.into_owned(),
        }),
    };
    Some(frames.into_iter().map(line).collect())
}
