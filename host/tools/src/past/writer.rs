//! Appends records to a file.

use std::fs::File;
use std::io::{BufWriter, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use rekindle::__host::pack;

use super::record::{
    MAGIC, MAX_FILE, MAX_RECORD, MAX_SNAPSHOT, Record, VERSION, checksum, record_head,
};

const BUFFER: usize = 64 << 10;

/// A place between two records.
#[derive(Clone, Copy)]
pub struct Place {
    pub offset: u64,
    /// That of the record before.
    pub checksum: u64,
}

impl Place {
    pub const FIRST: Self = Self { offset: (MAGIC.len() + size_of::<u32>()) as u64, checksum: 0 };

    /// The end of a record that starts here, with its head, its snapshot and its checksum.
    pub fn end_of(self, record: usize, snapshot: usize) -> u64 {
        self.offset + 12 + record as u64 + snapshot as u64 + 8
    }
}

pub struct Writer {
    file: BufWriter<File>,
    place: Place,
}

impl Writer {
    pub fn create(path: &Path) -> Result<Self> {
        let mut file = BufWriter::with_capacity(BUFFER, File::create(path)?);
        file.write_all(&MAGIC)?;
        file.write_all(&VERSION.to_le_bytes())?;
        Ok(Self { file, place: Place::FIRST })
    }

    /// Goes on in a file, in place of all that follows `place`.
    pub fn resume(path: &Path, place: Place) -> Result<Self> {
        let mut file = File::options().write(true).open(path)?;
        file.set_len(place.offset)?;
        file.seek(SeekFrom::Start(place.offset))?;
        Ok(Self { file: BufWriter::with_capacity(BUFFER, file), place })
    }

    /// Adds a record, with the parts of its snapshot if it has one.
    pub fn add(&mut self, record: &Record, snapshot: &[&[u8]]) -> Result<()> {
        let (record, size) = (pack(record), snapshot.iter().map(|part| part.len()).sum());
        ensure!(record.len() <= MAX_RECORD, "one of its records would be larger than 32 MiB");
        ensure!(size <= MAX_SNAPSHOT, "the game's snapshot is larger than 2 GiB");
        let offset = self.place.end_of(record.len(), size);
        ensure!(offset <= MAX_FILE, "it would be larger than 16 GiB");

        let parts = || [&record[..]].into_iter().chain(snapshot.iter().copied());
        self.place = Place { offset, checksum: checksum(self.place.checksum, parts()) };
        self.file.write_all(&record_head(record.len() as u32, size as u32))?;
        parts().try_for_each(|part| self.file.write_all(part))?;
        Ok(self.file.write_all(&self.place.checksum.to_le_bytes())?)
    }

    /// Hands what has been added to the system, where it outlasts this process.
    pub fn flush(&mut self) -> Result<()> {
        Ok(self.file.flush()?)
    }
}
