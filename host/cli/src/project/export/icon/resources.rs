//! The resources of a Windows program: a tree by type, name and language.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use object::pe::{IMAGE_RESOURCE_DATA_IS_DIRECTORY, IMAGE_RESOURCE_NAME_IS_STRING};
use object::read::pe::{
    PeFile64, ResourceDirectory, ResourceDirectoryEntryData, ResourceDirectoryTable,
    ResourceNameOrId, SectionTable,
};
use object::{FileKind, LittleEndian as LE};

const NEUTRAL_LANGUAGE: Name = Name::Id(0);
const LEVELS: usize = 3;

/// In the order that Windows searches them.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Name {
    Text(Vec<u16>),
    Id(u16),
}

/// The bytes of each resource, by its type, name and language.
#[derive(Default)]
pub struct Resources(pub BTreeMap<Vec<Name>, Vec<u8>>);

impl Resources {
    /// Those that a program has already, such as the manifest that some linkers add.
    pub fn of(program: &[u8]) -> Result<Self> {
        if FileKind::parse(program)? != FileKind::Pe64 {
            bail!("it is not a 64-bit program");
        }
        let (file, mut resources) = (PeFile64::parse(program)?, Self::default());
        let sections = file.section_table();
        if let Some(directory) = file.data_directories().resource_directory(program, &sections)? {
            let reader = Reader { program, sections, directory };
            reader.read(&directory.root()?, &[], &mut resources)?;
        }
        Ok(resources)
    }

    pub fn insert(&mut self, kind: u16, name: Name, bytes: Vec<u8>) {
        self.0.insert(vec![Name::Id(kind), name, NEUTRAL_LANGUAGE], bytes);
    }

    /// Takes out all of one type.
    pub fn remove(&mut self, kind: u16) {
        self.0.retain(|path, _| path[0] != Name::Id(kind));
    }

    /// The contents of a section that is loaded at `address`.
    pub fn to_section(&self, address: u32) -> Vec<u8> {
        let mut writer = Writer { section: Vec::new(), address };
        writer.table(&Vec::from_iter(self.0.iter().map(|(path, bytes)| (&path[..], &bytes[..]))));
        writer.section
    }
}

struct Reader<'a> {
    program: &'a [u8],
    sections: SectionTable<'a>,
    directory: ResourceDirectory<'a>,
}

impl Reader<'_> {
    fn read(
        &self,
        table: &ResourceDirectoryTable<'_>,
        above: &[Name],
        into: &mut Resources,
    ) -> Result<()> {
        for entry in table.entries {
            let name = match entry.name_or_id() {
                ResourceNameOrId::Id(id) => Name::Id(id),
                ResourceNameOrId::Name(text) => {
                    Name::Text(text.data(self.directory)?.iter().map(|it| it.get(LE)).collect())
                }
            };
            let path = [above, &[name]].concat();
            match (entry.data(self.directory)?, path.len() == LEVELS) {
                (ResourceDirectoryEntryData::Table(table), false) => {
                    self.read(&table, &path, into)?
                }
                (ResourceDirectoryEntryData::Data(data), true) => {
                    let rest = self.sections.pe_data_at(self.program, data.offset_to_data.get(LE));
                    let bytes = rest.and_then(|rest| rest.get(..data.size.get(LE) as usize));
                    into.0.insert(path, bytes.context("a resource lies outside it")?.into());
                }
                _ => bail!("its resources are not sorted by type, name and language"),
            }
        }
        Ok(())
    }
}

/// Each method appends one item, and gives the word that refers to it.
struct Writer {
    section: Vec<u8>,
    address: u32,
}

impl Writer {
    /// An `IMAGE_RESOURCE_DIRECTORY` for resources with the rest of their paths, and all below it.
    fn table(&mut self, resources: &[(&[Name], &[u8])]) -> u32 {
        let entries = Vec::from_iter(resources.chunk_by(|one, next| one.0[0] == next.0[0]));
        let named = entries.iter().filter(|it| matches!(it[0].0[0], Name::Text(_))).count();
        let counts = named as u32 | ((entries.len() - named) as u32) << 16;
        let table = self.append([0, 0, 0, counts].map(u32::to_le_bytes).as_flattened());
        let first_entry = self.append(&vec![0; entries.len() * 8]) as usize;
        for (at, below) in entries.into_iter().enumerate() {
            let name = self.name(&below[0].0[0]);
            let target = match below {
                [([_], bytes)] => self.data(bytes),
                _ => self.table(&Vec::from_iter(below.iter().map(|it| (&it.0[1..], it.1)))),
            };
            let entry = [name, target].map(u32::to_le_bytes);
            self.section[first_entry + at * 8..][..8].copy_from_slice(entry.as_flattened());
        }
        table | IMAGE_RESOURCE_DATA_IS_DIRECTORY
    }

    fn name(&mut self, name: &Name) -> u32 {
        match name {
            Name::Id(id) => u32::from(*id),
            Name::Text(text) => {
                let counted = [text.len() as u16].into_iter().chain(text.iter().copied());
                let bytes = Vec::from_iter(counted.flat_map(u16::to_le_bytes));
                self.append(&bytes) | IMAGE_RESOURCE_NAME_IS_STRING
            }
        }
    }

    /// The bytes, and their `IMAGE_RESOURCE_DATA_ENTRY`.
    fn data(&mut self, bytes: &[u8]) -> u32 {
        let address = self.address + self.append(bytes);
        self.append([address, bytes.len() as u32, 0, 0].map(u32::to_le_bytes).as_flattened())
    }

    fn append(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.section.len().next_multiple_of(8);
        self.section.resize(offset, 0);
        self.section.extend(bytes);
        offset as u32
    }
}
