//! Adds a section to a linked Windows program.

use anyhow::{Context, Result, anyhow, bail};
use object::LittleEndian as LE;
use object::pe::{self, ImageDataDirectory, ImageNtHeaders64, ImageSectionHeader};
use object::pod::{self, Pod};
use object::read::pe::PeFile64;

/// The program with a new last section as its resources. `contents` gets that section's address.
///
/// MinGW's linker puts the symbols, which backtraces read, after the sections. They move back.
pub fn append_resources(program: &[u8], contents: impl FnOnce(u32) -> Vec<u8>) -> Result<Vec<u8>> {
    let file = PeFile64::parse(program)?;
    file.data_directories()
        .iter()
        .nth(pe::IMAGE_DIRECTORY_ENTRY_RESOURCE)
        .context("its header has no entry for resources")?;
    let (headers, count) = (file.nt_headers(), file.section_table().len());
    let optional = &headers.optional_header;
    let (memory_unit, file_unit) =
        (optional.section_alignment.get(LE), optional.file_alignment.get(LE));

    let headers_at = file.dos_header().nt_headers_offset() as usize;
    let directories_at = headers_at + size_of::<ImageNtHeaders64>();
    let table_at = directories_at - size_of_val(optional)
        + usize::from(headers.file_header.size_of_optional_header.get(LE));
    let entry_at = table_at + count * size_of::<ImageSectionHeader>();
    let room = program.get(entry_at..optional.size_of_headers.get(LE) as usize);
    if !room.is_some_and(|room| room.starts_with(&[0; size_of::<ImageSectionHeader>()])) {
        bail!(
            "its linker left no room for another section; try a profile with other debug information"
        );
    }

    let address = optional.size_of_image.get(LE).next_multiple_of(memory_unit);
    let symbols_at = headers.file_header.pointer_to_symbol_table.get(LE) as usize;
    let split = program.split_at_checked(if symbols_at == 0 { program.len() } else { symbols_at });
    let (sections, symbols) = split.context("its symbols are cut short")?;
    let offset = u32::try_from(sections.len())?.next_multiple_of(file_unit);
    let contents = contents(address);
    let size = u32::try_from(contents.len())?;
    let padded_size = size.next_multiple_of(file_unit);
    let mut program = sections.to_vec();
    program.resize(offset as usize, 0);
    program.extend(contents);
    program.resize(offset as usize + padded_size as usize, 0);
    program.extend(symbols);

    let section: &mut ImageSectionHeader = at(&mut program, entry_at)?;
    section.name = *b".rsrc\0\0\0";
    section.virtual_address.set(LE, address);
    section.virtual_size.set(LE, size);
    section.pointer_to_raw_data.set(LE, offset);
    section.size_of_raw_data.set(LE, padded_size);
    section.characteristics.set(LE, pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_MEM_READ);

    let directory_at =
        directories_at + pe::IMAGE_DIRECTORY_ENTRY_RESOURCE * size_of::<ImageDataDirectory>();
    let directory: &mut ImageDataDirectory = at(&mut program, directory_at)?;
    directory.virtual_address.set(LE, address);
    directory.size.set(LE, size);

    let headers: &mut ImageNtHeaders64 = at(&mut program, headers_at)?;
    headers.file_header.number_of_sections.set(LE, u16::try_from(count + 1)?);
    if !symbols.is_empty() {
        headers.file_header.pointer_to_symbol_table.set(LE, offset + padded_size);
    }
    headers.optional_header.size_of_image.set(LE, (address + size).next_multiple_of(memory_unit));
    // Zero stands for no checksum, which only drivers need.
    headers.optional_header.check_sum.set(LE, 0);
    Ok(program)
}

pub fn at<T: Pod>(program: &mut [u8], offset: usize) -> Result<&mut T> {
    let found = program.get_mut(offset..).and_then(|rest| pod::from_bytes_mut(rest).ok());
    found.map(|(value, _)| value).ok_or_else(|| anyhow!("its headers are cut short"))
}
