//! Takes the tables for unwinding through a prelink.
//!
//! Each object has one such table, `.eh_frame`, which refers to all its functions. A partial link does not look into
//! it: lld either drops the table, or keeps it with every one of those functions. Debug information gets what is
//! wanted here, since it is not loaded at run time: it is kept, and keeps nothing. So the prelink is made from copies
//! of the archives whose tables are marked as not loaded, and its own table is then marked as loaded again. The
//! final link drops the entries whose functions are gone.

use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::mem::offset_of;
use std::path::{Path, PathBuf};

use object::LittleEndian;
use object::elf::SectionHeader64;
use object::read::archive::ArchiveFile;
use object::read::elf::{ElfFile64, FileHeader};
use object::{Object, ObjectSection};

/// `SHF_ALLOC`, in the lowest byte of a section's flags.
const LOADED: u8 = 2;

/// Finds or makes the copy of an archive in `folder`.
pub fn marked_copy(archive: &Path, folder: &Path) -> Option<PathBuf> {
    let modified = |file: &Path| file.metadata().and_then(|it| it.modified()).ok();
    let (copy, time) = (folder.join(archive.file_name()?), modified(archive)?);
    if modified(&copy) == Some(time) {
        return Some(copy);
    }
    let mut bytes = fs::read(archive).ok()?;
    let members = ArchiveFile::parse(&*bytes).ok()?.members();
    let ranges: Vec<_> = members.map(|it| Some(it.ok()?.file_range())).collect::<Option<_>>()?;
    for (start, length) in ranges {
        let object = bytes.get_mut(start as usize..(start + length) as usize)?;
        flags_of_tables(object)?.into_iter().for_each(|at| object[at] &= !LOADED);
    }
    fs::create_dir_all(folder).ok()?;
    let mut file = tempfile::NamedTempFile::new_in(folder).ok()?;
    file.write_all(&bytes).and_then(|()| file.as_file().set_modified(time)).ok()?;
    file.persist(&copy).ok()?;
    Some(copy)
}

/// Marks the table of a prelink as loaded.
pub fn restore(prelink: &Path) -> Option<()> {
    let bytes = fs::read(prelink).ok()?;
    let mut file = File::options().write(true).open(prelink).ok()?;
    for at in flags_of_tables(&bytes)? {
        file.seek(SeekFrom::Start(at as u64)).ok()?;
        file.write_all(&[bytes[at] | LOADED]).ok()?;
    }
    Some(())
}

/// Where an object has the flags of its tables.
fn flags_of_tables(object: &[u8]) -> Option<Vec<usize>> {
    type Header = SectionHeader64<LittleEndian>;
    let file = ElfFile64::<LittleEndian>::parse(object).ok()?;
    let first = file.elf_header().e_shoff(LittleEndian) as usize + offset_of!(Header, sh_flags);
    let tables = file.sections().filter(|section| section.name() == Ok(".eh_frame"));
    Some(tables.map(|table| first + table.index().0 * size_of::<Header>()).collect())
}
