//! Reads what the loader needs to know from a library's file.

use std::fs::File;
use std::ops::Range;

use object::pe::{self, ImageNtHeaders64, ImageSectionHeader};
use object::read::pe::Import;
use object::{LittleEndian as LE, ReadCache};

use super::hooks::{dummy_for, hook_for};
use super::pdb::Pdb;
use super::pe_bounds::Tables;
use crate::FileError;
use crate::sys::verdicts::{ENTRY_BYTES, damaged, only_entry};

/// Imports that start threads from within another library, where they cannot be counted.
const HIDDEN_SPAWNS: &[&[u8]] =
    &[b"_beginthread", b"pthread_create", b"thrd_create", b"_ZNSt6thread15_M_start_thread"];

/// A validated library. Addresses count from its start.
#[derive(Debug)]
pub struct Contents {
    pub entry_name: String,
    pub entry_bytes: Vec<u8>,
    pub(super) entry: usize,
    pub(super) size: usize,
    needed: Vec<String>,
    /// The words that the system's loader fills with the address of a function, and their hooks.
    pub(super) hooks: Vec<(usize, usize)>,
    /// The same for the functions that use slots, and what takes their place once those are freed.
    pub(super) dummies: Vec<(usize, usize)>,
    pub(super) code: Vec<Range<usize>>,
    /// The directory that lists the functions to call when a thread starts or ends.
    pub(super) thread_directory: Option<usize>,
    pub(super) pdb: Option<Pdb>,
    /// Why closing the library could crash the process, if it could.
    pub(super) unsafe_to_close: Option<&'static str>,
}

impl Contents {
    pub fn needed(&self) -> &[String] {
        &self.needed
    }
}

/// Validates a plugin and finds its entry.
pub fn inspect(file: &File, entry_prefix: &str) -> Result<Contents, FileError> {
    let cache = ReadCache::new(file);
    let tables = Tables::read(&cache)?;
    let size = tables.headers.optional_header.size_of_image.get(LE) as usize;
    let mapped = |address: usize, length: usize, what: &str| match address + length <= size {
        true => Ok(address),
        false => Err(damaged(what)),
    };

    let exports = exported_data(&tables).map_err(|_| damaged("export table"))?;
    let (entry_name, entry) = only_entry(&exports, entry_prefix)?;
    // An entry that is all zeros takes no room in the file.
    let entry_bytes = tables.sections.pe_data_at(tables.data, entry).unwrap_or_default();

    let Imports { needed, functions } = Imports::read(&tables)?;
    let unsafe_to_close = if needed.iter().any(|name| name.starts_with("std-")) {
        Some("it links Rust's standard library dynamically; build it without `-C prefer-dynamic`")
    } else if functions.iter().any(|(name, _)| is_hidden_spawn(name)) {
        Some("it starts threads that cannot be followed; start them with `CreateThread`")
    } else {
        None
    };
    let redirects = |stand_in: fn(&[u8]) -> Option<usize>| -> Result<Vec<_>, FileError> {
        let found = functions.iter().filter_map(|(name, word)| Some((*word, stand_in(name)?)));
        found.map(|(word, function)| Ok((mapped(word, 8, "import table")?, function))).collect()
    };
    let code = tables.sections.iter().filter(|it| is_code(it)).map(|section| {
        let (start, length) = section.pe_address_range();
        let start = mapped(start as usize, length as usize, "section table")?;
        Ok(start..start + length as usize)
    });
    let thread_directory = tables.directories.get(pe::IMAGE_DIRECTORY_ENTRY_TLS).map(|it| {
        let length = size_of::<pe::ImageTlsDirectory64>();
        mapped(it.address_range().0 as usize, length, "thread-local directory")
    });
    Ok(Contents {
        entry_name: String::from_utf8_lossy(entry_name).into_owned(),
        entry_bytes: entry_bytes.iter().copied().take(ENTRY_BYTES as usize).collect(),
        entry: mapped(entry as usize, 1, "entry")?,
        size,
        needed,
        hooks: redirects(hook_for)?,
        dummies: redirects(dummy_for)?,
        code: code.collect::<Result<_, _>>()?,
        thread_directory: thread_directory.transpose()?,
        pdb: Pdb::read(&tables),
        unsafe_to_close,
    })
}

/// Validates a library that a plugin needs, and gives the names of those that it needs in turn.
pub(super) fn inspect_neighbour(file: &File) -> Result<Vec<String>, FileError> {
    let cache = ReadCache::new(file);
    Ok(Imports::read(&Tables::read(&cache)?)?.needed)
}

fn is_hidden_spawn(import: &[u8]) -> bool {
    hook_for(import).is_none() && HIDDEN_SPAWNS.iter().any(|it| import.starts_with(it))
}

fn is_code(section: &ImageSectionHeader) -> bool {
    section.characteristics.get(LE).0 & pe::IMAGE_SCN_MEM_EXECUTE.0 != 0
}

fn exported_data<'a>(tables: &Tables<'a>) -> object::Result<Vec<(&'a [u8], u32)>> {
    let Some(table) = tables.directories.export_table(tables.data, &tables.sections)? else {
        return Ok(Vec::new());
    };
    let mut exports = Vec::new();
    for (name, index) in table.name_iter() {
        let address = table.address_by_index(index)?;
        let section = tables.sections.section_containing(address);
        if !table.is_forward(address) && section.is_some_and(|it| !is_code(it)) {
            exports.push((table.name_from_pointer(name)?, address));
        }
    }
    Ok(exports)
}

#[derive(Default)]
struct Imports<'a> {
    needed: Vec<String>,
    /// Each name, and the word that gets its address.
    functions: Vec<(&'a [u8], usize)>,
}

impl<'a> Imports<'a> {
    fn read(tables: &Tables<'a>) -> Result<Self, FileError> {
        let mut imports = Self::default();
        imports.fill(tables).map_err(|_| damaged("import table"))?;
        Ok(imports)
    }

    fn fill(&mut self, tables: &Tables<'a>) -> object::Result<()> {
        let Some(table) = tables.directories.import_table(tables.data, &tables.sections)? else {
            return Ok(());
        };
        let mut descriptors = table.descriptors()?;
        while let Some(descriptor) = descriptors.next()? {
            let library = String::from_utf8_lossy(table.name(descriptor.name.get(LE))?);
            if !self.needed.iter().any(|known| known.eq_ignore_ascii_case(&library)) {
                self.needed.push(library.into_owned());
            }
            let words = descriptor.first_thunk.get(LE);
            let names = Some(descriptor.original_first_thunk.get(LE)).filter(|at| *at != 0);
            let (mut thunks, mut word) = (table.thunks(names.unwrap_or(words))?, words as usize);
            while let Some(thunk) = thunks.next::<ImageNtHeaders64>()? {
                if let Import::Name(_, name) = table.import::<ImageNtHeaders64>(thunk)? {
                    self.functions.push((name, word));
                }
                word += size_of::<u64>();
            }
        }
        Ok(())
    }
}
