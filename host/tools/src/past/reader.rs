//! Reads records from a file that may come from anywhere.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use rekindle::__host::unpack;
use rekindle::Snapshot;

use super::hashes::Hashes;
use super::record::{
    MAGIC, MAX_FILE, MAX_RECORD, MAX_SNAPSHOT, Record, VERSION, checksum, record_head,
};
use super::writer::Place;
use crate::Edit;

pub struct Reader {
    file: BufReader<File>,
    /// As it was at first, since the file may still be growing.
    len: u64,
    place: Place,
}

/// What a whole recording holds.
pub struct Summary {
    pub frames: u64,
    /// Whether it was ended in good order.
    pub ended: bool,
    /// All that were there at some time.
    pub plugins: BTreeSet<String>,
    pub reloaded: BTreeSet<String>,
    /// Where it could go on.
    pub(super) end: Place,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        // Opening a pipe would wait for its other end.
        let metadata = path.metadata()?;
        ensure!(metadata.is_file(), "it is not a file");
        ensure!(metadata.len() <= MAX_FILE, "it is larger than 16 GiB, which no recording is");
        let (mut file, mut start) = (BufReader::new(File::open(path)?), Vec::new());
        (&mut file).take(Place::FIRST.offset).read_to_end(&mut start)?;
        ensure!(MAGIC.iter().zip(&start).all(|(a, b)| a == b), "it is not a Rekindle recording");
        match start
            .get(MAGIC.len()..)
            .and_then(<[u8]>::first_chunk)
            .map(|it| u32::from_le_bytes(*it))
        {
            Some(1..=VERSION) => Ok(Self { file, len: metadata.len(), place: Place::FIRST }),
            None => bail!("it is cut short before its first frame"),
            Some(0) => bail!("it is damaged: it has no version"),
            Some(newer) => bail!(
                "it has format version {newer}, and this host reads up to {VERSION}; use a newer host"
            ),
        }
    }

    pub fn start_over(&mut self) -> Result<()> {
        self.place = Place::FIRST;
        Ok(self.file.seek(SeekFrom::Start(self.place.offset)).map(drop)?)
    }

    /// The next record and its snapshot, unless the file ends before they do.
    pub fn next(&mut self) -> Result<Option<(Record, Vec<u8>)>> {
        let start = self.place;
        let damaged = |cause: &dyn Display| damaged(start, cause);
        if start.end_of(0, 0) > self.len {
            return Ok(None);
        }
        let head: [u8; 12] = self.array()?;
        let [record, snapshot] = [0, 1].map(|at| u32::from_le_bytes(head.as_chunks().0[at]));
        ensure!(head == record_head(record, snapshot), damaged(&"a length is wrong"));
        let (record, snapshot) = (record as usize, snapshot as usize);
        ensure!(record <= MAX_RECORD, "it has a record of more than 32 MiB, which is the limit");
        ensure!(
            snapshot <= MAX_SNAPSHOT,
            "it has a snapshot of more than 2 GiB, which is the limit"
        );
        let offset = start.end_of(record, snapshot);
        if offset > self.len {
            self.len = start.offset;
            return Ok(None);
        }

        let (record, snapshot) = (self.bytes(record)?, self.bytes(snapshot)?);
        let sum = checksum(start.checksum, [&record[..], &snapshot]);
        ensure!(self.array()? == sum.to_le_bytes(), damaged(&"a checksum does not match"));
        self.place = Place { offset, checksum: sum };
        Ok(Some((unpack(&record).map_err(|error| damaged(&error))?, snapshot)))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        Ok(self.file.read_exact(&mut bytes).map(|()| bytes)?)
    }

    fn bytes(&mut self, len: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; len];
        Ok(self.file.read_exact(&mut bytes).map(|()| bytes)?)
    }

    /// Checks every record, and starts over.
    pub fn survey(&mut self) -> Result<Summary> {
        let (plugins, reloaded) = Default::default();
        let mut summary = Summary { frames: 0, ended: false, plugins, reloaded, end: self.place };
        let (mut hashes, mut in_frame) = (Hashes::default(), false);
        loop {
            let start = self.place;
            let Some((record, snapshot)) = self.next()? else { break };
            let fits = match record {
                _ if summary.ended => false,
                Record::Jump(_) => !in_frame,
                _ if start.offset == Place::FIRST.offset => false,
                Record::Done(_) => in_frame,
                _ => !in_frame,
            };
            ensure!(fits, damaged(start, &"a record is out of place"));
            in_frame = matches!(record, Record::Frame(_));
            summary.add(record, snapshot, &mut hashes).map_err(|error| damaged(start, &error))?;
            if !in_frame && !summary.ended {
                summary.end = self.place;
            }
        }
        ensure!(self.place.offset > Place::FIRST.offset, "it is cut short before its first frame");
        let more = self.file.stream_position()? > self.place.offset || self.len > self.place.offset;
        ensure!(!(summary.ended && more), damaged(self.place, &"something follows its end"));
        self.start_over().map(|()| summary)
    }
}

impl Summary {
    fn add(&mut self, record: Record, snapshot: Vec<u8>, hashes: &mut Hashes) -> Result<()> {
        match record {
            Record::Jump(_) | Record::Check(_) => drop(Snapshot::from_bytes(snapshot)?),
            _ => ensure!(snapshot.is_empty(), "a record has a snapshot that it should not"),
        }
        match record {
            Record::Jump(backdrop) => {
                self.plugins.extend(backdrop.plugins);
                *hashes = Hashes::default();
            }
            Record::Check(_) => {}
            Record::Frame(frame) => {
                ensure!((0.0..=f32::MAX).contains(&frame.delta), "a frame's delta is impossible");
            }
            Record::Done(changes) => {
                hashes.apply(changes)?;
                self.frames += 1;
            }
            Record::Edit(text) => drop(Edit::from_text(&text)?),
            Record::Reload(module) => drop(self.reloaded.insert(module)),
            Record::End => self.ended = true,
        }
        Ok(())
    }
}

fn damaged(place: Place, cause: &dyn Display) -> anyhow::Error {
    let offset = place.offset;
    let way_out = match offset > Place::FIRST.offset {
        true => format!("; a copy of its first {offset} bytes plays up to there"),
        false => String::new(),
    };
    anyhow!("it is damaged at byte {offset} ({cause}){way_out}")
}
