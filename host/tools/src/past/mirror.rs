//! Copies of a few segments in the supervisor's folder, where they outlast a crash.
//!
//! Each is a recording. A frame is written before it runs, so the last one tells of the fault.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::pages::{Index, Meter, Pager};
use super::segment::Label;
use super::timeline::Marks;
use super::writer::Writer;
use super::{HashChanges, Reader, Record, Segment};
use crate::files;

#[derive(Serialize, Deserialize)]
struct Contents {
    segments: Vec<Label>,
    marks: Marks,
}

pub struct Mirror {
    folder: PathBuf,
    /// The ids of the segments that have files.
    kept: Vec<u64>,
    /// That of the last segment.
    writer: Option<Writer>,
}

/// What the last process left.
pub struct Remains {
    pub segments: Vec<Segment>,
    pub marks: Marks,
    /// Whether the last frame never ended.
    pub in_frame: bool,
}

impl Mirror {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), kept: Vec::new(), writer: None }
    }

    fn contents(&self) -> PathBuf {
        self.folder.join("history")
    }

    fn file(&self, id: u64) -> PathBuf {
        self.folder.join(format!("history-{id}"))
    }

    /// Keeps exactly these segments, of which the last may grow.
    pub fn keep(&mut self, segments: &[&Segment], marks: &Marks) -> Result<()> {
        for (at, segment) in segments.iter().enumerate() {
            if !self.kept.contains(&segment.label.id) {
                self.kept.push(segment.label.id);
                let writer = self.write(segment)?;
                if at + 1 == segments.len() {
                    self.writer = Some(writer);
                }
            }
        }
        let segments: Vec<_> = segments.iter().map(|segment| segment.label).collect();
        let (kept, old) = self.kept.iter().partition(|&&id| segments.iter().any(|it| it.id == id));
        let contents = serde_json::to_vec(&Contents { segments, marks: marks.clone() })?;
        files::replace(&self.contents(), &contents)?;
        self.kept = kept;
        self.remove(old);
        Ok(())
    }

    fn write(&self, segment: &Segment) -> Result<Writer> {
        let mut writer = Writer::create(&self.file(segment.label.id))?;
        writer.add(&Record::Jump(segment.backdrop.clone()), &segment.snapshot.parts())?;
        for position in segment.label.start..=segment.end() {
            for edit in segment.edits_at(position) {
                writer.add(&Record::Edit(edit.into()), &[])?;
            }
            if let Some(frame) = segment.frame_after(position) {
                writer.add(&Record::Frame(frame.clone()), &[])?;
                writer.add(&Record::Done(HashChanges::default()), &[])?;
            }
        }
        writer.flush().map(|()| writer)
    }

    /// Adds to the last segment.
    pub fn append(&mut self, record: &Record) -> Result<()> {
        let Some(writer) = &mut self.writer else { return Ok(()) };
        writer.add(record, &[])?;
        writer.flush()
    }

    /// Removes all, which would mislead once it has fallen behind.
    pub fn discard(mut self) {
        self.writer = None;
        let _ = fs::remove_file(self.contents());
        self.remove(self.kept.clone());
    }

    fn remove(&self, ids: Vec<u64>) {
        ids.into_iter().for_each(|id| drop(fs::remove_file(self.file(id))));
    }

    pub fn read(&mut self, meter: &Meter) -> Result<Option<Remains>> {
        if !self.contents().exists() {
            return Ok(None);
        }
        let Contents { segments, marks } = serde_json::from_slice(&fs::read(self.contents())?)?;
        self.kept = segments.iter().map(|label| label.id).collect();
        let mut remains = Remains { segments: Vec::new(), marks, in_frame: false };
        let mut index = Index::default();
        for label in segments {
            let mut reader = Reader::open(&self.file(label.id))?;
            let Some((Record::Jump(backdrop), snapshot)) = reader.next()? else {
                bail!("a file has no snapshot");
            };
            let mut pager = Pager::new(meter, index);
            pager.add(&snapshot);
            let (pages, next) = pager.finish();
            let mut segment = Segment::new(label, backdrop, pages, meter);
            (index, remains.in_frame) = (next, false);
            while let Some((record, _)) = reader.next()? {
                remains.in_frame = matches!(record, Record::Frame(_));
                match record {
                    Record::Frame(frame) => segment.add_frame(frame),
                    Record::Edit(text) => segment.add_edit(text),
                    _ => {}
                }
            }
            remains.segments.push(segment);
        }
        Ok(Some(remains))
    }
}
