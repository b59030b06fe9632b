//! Reads what the loader needs to know from a library's file.

use std::ffi::OsStr;
use std::fs::File;
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

use object::elf::{self, Dyn64, Sym64};
use object::read::elf::{Dyn, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, ReadCache};

use super::elf_bounds::{Tables, string};
use super::hooks::hook_for;
use crate::FileError;
use crate::sys::unix::Links;
use crate::sys::verdicts::{ENTRY_BYTES, damaged, not_shared, only_entry};

/// Imports that start threads from within another library, where they cannot be counted.
const HIDDEN_SPAWNS: &[&[u8]] = &[b"thrd_create", b"_ZNSt6thread15_M_start_thread"];

/// Imports through which the system may be left with a pointer to a function, unseen by any hook.
const HIDDEN_CALLBACKS: [&str; 7] =
    ["dlopen", "dlmopen", "timer_create", "mq_notify", "on_exit", "fopencookie", "sigset"];
/// How the names of the C and C++ runtime's libraries begin. What those keep is followed.
const RUNTIME: [&str; 9] = [
    "libc.so",
    "libm.so",
    "libdl.so",
    "librt.so",
    "libutil.so",
    "libpthread.so",
    "libgcc_s.so",
    "libstdc++.so",
    "ld-linux",
];

/// A validated library. Addresses are as the file states them.
#[derive(Debug)]
pub struct Contents {
    pub entry_name: String,
    pub entry_bytes: Vec<u8>,
    pub(super) entry: usize,
    pub(in crate::sys) links: Links,
    /// The words that the system's loader fills with the address of a function, and their hooks.
    pub(super) imports: Vec<(usize, usize)>,
    /// What the system's loader makes read-only after filling it.
    pub(super) relro: Range<usize>,
    /// The segments that hold constants.
    pub(super) read_only: Vec<Range<usize>>,
    pub(super) constructors: Option<Constructors>,
    pub(super) no_delete: bool,
    /// Why closing the library could crash the process, if it could.
    pub(super) unsafe_to_close: Option<String>,
}

/// The library's `.init_array`.
#[derive(Debug)]
pub(super) struct Constructors {
    pub address: usize,
    pub size: u64,
    /// Where in the file `size` is written.
    pub size_offset: u64,
}

impl Contents {
    pub fn needed(&self) -> &[String] {
        &self.links.needed
    }

    /// The first library that it links besides the runtime's.
    pub(super) fn foreign_library(&self) -> Option<&str> {
        foreign_library(&self.links)
    }
}

fn foreign_library(links: &Links) -> Option<&str> {
    let mut names = links.needed.iter().map(String::as_str);
    names.find(|name| !RUNTIME.iter().any(|start| name.starts_with(start)))
}

/// Validates a plugin and finds its entry.
pub fn inspect(file: &File, entry_prefix: &str) -> Result<Contents, FileError> {
    let cache = ReadCache::new(file);
    let tables = Tables::read(&cache)?;
    let dynamic = Dynamic::read(&tables)?;
    let flags = dynamic.value(elf::DT_FLAGS_1).unwrap_or(0);
    if flags & elf::DF_1_PIE.0 != 0 {
        return Err(not_shared());
    }
    let symbols = Symbols::read(&tables)?;
    let (entry_name, entry) = only_entry(&symbols.exported_data(), entry_prefix)?;
    let (address, size) = (entry.st_value(LE), entry.st_size(LE).min(ENTRY_BYTES));
    tables.segment_at(address, size).ok_or_else(|| damaged("entry"))?;
    // An entry that is all zeros takes no room in the file.
    let entry_bytes = tables.bytes_at(address, size).map_or(vec![0; size as usize], <[u8]>::to_vec);

    let links = dynamic.links();
    let imports = symbols.hooked_imports(&tables)?;
    let unsafe_to_close = if links.needed.iter().any(|name| name.starts_with("libstd-")) {
        let way_out = "build it without `-C prefer-dynamic` and `dylib` dependencies";
        Some(format!("it links Rust's standard library dynamically; {way_out}"))
    } else if symbols.starts_hidden_threads() {
        Some("it starts threads that cannot be followed; start them with `pthread_create`".into())
    } else if imports.is_none() {
        Some("it has text relocations; compile all its code with `-fPIC`".into())
    } else if let Some(name) = foreign_library(&links) {
        Some(format!("it links {name}, which may have kept a callback; link that statically"))
    } else {
        let way_out = "leave that to a plugin that you seldom edit";
        let import = HIDDEN_CALLBACKS.into_iter().find(|name| symbols.imports(name));
        import
            .map(|name| format!("it uses `{name}`, and may have left a callback behind; {way_out}"))
    };

    let ranges = |kind, keep: fn(elf::ProgramFlags) -> bool| {
        let segments = tables.segments.iter();
        segments.filter(move |it| it.p_type(LE) == kind && keep(it.p_flags(LE))).map(|it| {
            it.p_vaddr(LE) as usize..it.p_vaddr(LE).saturating_add(it.p_memsz(LE)) as usize
        })
    };
    let is_constant =
        |flags: elf::ProgramFlags| flags.0 & (elf::PF_R.0 | elf::PF_W.0) == elf::PF_R.0;
    Ok(Contents {
        entry_name: String::from_utf8_lossy(entry_name).into_owned(),
        entry_bytes,
        entry: address as usize,
        links,
        imports: imports.unwrap_or_default(),
        relro: ranges(elf::PT_GNU_RELRO, |_| true).next().unwrap_or(0..0),
        read_only: ranges(elf::PT_LOAD, is_constant).collect(),
        constructors: dynamic.constructors(&tables)?,
        no_delete: flags & elf::DF_1_NODELETE.0 != 0,
        unsafe_to_close,
    })
}

/// Validates a library that a plugin needs.
pub(in crate::sys) fn inspect_neighbour(file: &File) -> Result<Links, FileError> {
    let cache = ReadCache::new(file);
    Ok(Dynamic::read(&Tables::read(&cache)?)?.links())
}

struct Dynamic<'a> {
    file_offset: u64,
    entries: &'a [Dyn64<LE>],
    strings: &'a [u8],
}

impl<'a> Dynamic<'a> {
    fn read(tables: &Tables<'a>) -> Result<Self, FileError> {
        let segment = tables.segments.iter().find(|it| it.p_type(LE) == elf::PT_DYNAMIC);
        let segment = segment.ok_or_else(not_shared)?;
        let broken = || damaged("dynamic section");
        let entries = segment.dynamic(LE, tables.data).ok().flatten().ok_or_else(broken)?;
        let count =
            entries.iter().position(|it| it.d_tag(LE) == elf::DT_NULL).ok_or_else(broken)?;
        let mut dynamic =
            Self { file_offset: segment.p_offset(LE), entries: &entries[..count], strings: &[] };
        let table = dynamic.value(elf::DT_STRTAB).zip(dynamic.value(elf::DT_STRSZ));
        dynamic.strings =
            table.and_then(|(at, size)| tables.bytes_at(at, size)).ok_or_else(broken)?;
        Ok(dynamic)
    }

    fn values(&self, tag: elf::DynamicTag) -> impl Iterator<Item = u64> {
        self.entries.iter().filter(move |it| it.d_tag(LE) == tag).map(|it| it.d_val(LE))
    }

    fn value(&self, tag: elf::DynamicTag) -> Option<u64> {
        self.values(tag).next()
    }

    fn links(&self) -> Links {
        let text = |offset| string(self.strings, offset);
        let needed = self.values(elf::DT_NEEDED).map(|at| String::from_utf8_lossy(text(at)).into());
        let search = self.value(elf::DT_RUNPATH).or_else(|| self.value(elf::DT_RPATH));
        let search = search.into_iter().flat_map(|at| text(at).split(|&byte| byte == b':'));
        Links {
            needed: needed.collect(),
            search: search.map(|dir| OsStr::from_bytes(dir).to_owned()).collect(),
        }
    }

    fn constructors(&self, tables: &Tables<'_>) -> Result<Option<Constructors>, FileError> {
        let index = self.entries.iter().position(|it| it.d_tag(LE) == elf::DT_INIT_ARRAYSZ);
        let Some((index, address)) = index.zip(self.value(elf::DT_INIT_ARRAY)) else {
            return Ok(None);
        };
        let size = self.entries[index].d_val(LE);
        tables.segment_at(address, size).ok_or_else(|| damaged("list of constructors"))?;
        let within = index * size_of::<Dyn64<LE>>() + std::mem::offset_of!(Dyn64<LE>, d_val);
        let size_offset = self.file_offset + within as u64;
        Ok(Some(Constructors { address: address as usize, size, size_offset }))
    }
}

/// The dynamic symbol table: exports and imports.
struct Symbols<'a> {
    section: usize,
    symbols: &'a [Sym64<LE>],
    names: &'a [u8],
}

impl<'a> Symbols<'a> {
    fn read(tables: &Tables<'a>) -> Result<Self, FileError> {
        let section = tables.sections.iter().position(|it| it.sh_type(LE) == elf::SHT_DYNSYM);
        let section = section.ok_or_else(|| {
            FileError::Invalid(
                "the file has no section table, so it cannot be checked; \
                 use plain `strip`, which keeps that table"
                    .into(),
            )
        })?;
        let header = &tables.sections[section];
        let symbols = header.data_as_array(LE, tables.data).map_err(|_| damaged("symbol table"))?;
        Ok(Self { section, symbols, names: tables.section_data(header.sh_link(LE))? })
    }

    fn name(&self, symbol: &Sym64<LE>) -> &'a [u8] {
        string(self.names, symbol.st_name(LE).into())
    }

    fn exported_data(&self) -> Vec<(&'a [u8], &'a Sym64<LE>)> {
        let data = self.symbols.iter().filter(|symbol| {
            symbol.st_type() == elf::STT_OBJECT && !symbol.is_undefined(LE) && !symbol.is_local()
        });
        data.map(|symbol| (self.name(symbol), symbol)).collect()
    }

    fn imports(&self, name: &str) -> bool {
        self.symbols.iter().any(|it| it.is_undefined(LE) && self.name(it) == name.as_bytes())
    }

    fn starts_hidden_threads(&self) -> bool {
        let mut imports = self.symbols.iter().filter(|it| it.is_undefined(LE));
        imports.any(|it| HIDDEN_SPAWNS.iter().any(|name| self.name(it).starts_with(name)))
    }

    /// `None` if one of them is not a plain pointer in writable memory.
    fn hooked_imports(
        &self,
        tables: &Tables<'_>,
    ) -> Result<Option<Vec<(usize, usize)>>, FileError> {
        let hook = |it: &Sym64<LE>| hook_for(self.name(it)).filter(|_| it.is_undefined(LE));
        let hooks: Vec<_> = self.symbols.iter().map(hook).collect();
        let mut imports = Vec::new();
        for section in tables.sections {
            if section.sh_link(LE) as usize != self.section {
                continue;
            }
            let list = section.rela(LE, tables.data).map_err(|_| damaged("relocation table"))?;
            for relocation in list.map_or(&[][..], |(relocations, _)| relocations) {
                let Some(&Some(hook)) = hooks.get(relocation.r_sym(LE, false) as usize) else {
                    continue;
                };
                let address = relocation.r_offset(LE);
                let segment = tables.segment_at(address, 8);
                let writable = segment.is_some_and(|it| it.p_flags(LE).0 & elf::PF_W.0 != 0);
                if !writable || !address.is_multiple_of(8) || relocation.r_addend(LE) != 0 {
                    return Ok(None);
                }
                imports.push((address as usize, hook));
            }
        }
        Ok(Some(imports))
    }
}
