//! `--record`: writes what the player sees, as the game runs.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rekindle::App;

use super::record::MAGIC;
use super::writer::Writer;
use super::{Backdrop, Frame, HashChanges, Hashes, Reader, Record};

/// The fewest frames between two snapshots for `--verify`.
const CHECK_INTERVAL: usize = 120;
/// Large ones lie further apart, so that they come to at most so many bytes a frame.
const CHECK_BYTES: usize = 2048;

pub struct Recorder {
    path: PathBuf,
    /// Absent before the start, and after a failure.
    writer: Option<Writer>,
    failure: Option<anyhow::Error>,
    hashes: Hashes,
    /// Whether the records so far would not lead to the game as it is.
    astray: bool,
    /// Whether a reload may have seen to that.
    reloaded: bool,
    /// Whether `hashes` are older than an edit.
    edited: bool,
    /// Whether a module has been paused, which its reload ends.
    faulted: bool,
    in_frame: bool,
    frames_to_check: usize,
}

impl Recorder {
    /// It writes nothing until it is started.
    pub fn new(path: &Path) -> Result<Self> {
        let mut start = Vec::new();
        if path.is_file() {
            let read = File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
            read.with_context(|| cannot_write(path))?;
        }
        ensure!(
            MAGIC.starts_with(&start) && path.exists() == path.is_file(),
            "{} exists and is no recording, so it is left alone; give `--record` another name",
            path.display()
        );
        Ok(Self {
            // A plugin may change the working folder.
            path: std::path::absolute(path)?,
            writer: None,
            failure: None,
            hashes: Hashes::default(),
            astray: true,
            reloaded: false,
            edited: false,
            faulted: false,
            in_frame: false,
            frames_to_check: 0,
        })
    }

    pub fn start(&mut self, app: &mut App) -> Result<()> {
        self.writer = Some(Writer::create(&self.path).with_context(|| cannot_write(&self.path))?);
        self.catch_up(app).with_context(|| cannot_write(&self.path))
    }

    /// Goes on after the last whole frame of a process that has died.
    pub fn resume(&mut self) {
        let summary = Reader::open(&self.path).and_then(|mut reader| reader.survey());
        match summary.and_then(|summary| Writer::resume(&self.path, summary.end)) {
            Ok(writer) => self.writer = Some(writer),
            Err(error) => self.give_up(error),
        }
    }

    pub fn note_jump(&mut self) {
        self.astray = true;
    }

    pub fn note_fault(&mut self) {
        self.faulted = true;
    }

    /// Notes that modules have been suspended and resumed.
    pub fn note_interruption(&mut self) {
        self.reloaded = true;
    }

    pub fn note_reload(&mut self, module: &str) {
        self.astray |= self.faulted;
        self.reloaded = true;
        self.attempt(|recorder| recorder.add(&Record::Reload(module.into()), &[]));
    }

    pub fn edit(&mut self, text: &str) {
        self.edited = true;
        if !self.astray && !self.reloaded {
            self.attempt(|recorder| recorder.add(&Record::Edit(text.into()), &[]));
        }
    }

    /// Comes before anything of a frame has touched the game.
    pub fn prepare(&mut self, app: &mut App) {
        self.attempt(|recorder| recorder.catch_up(app));
    }

    pub fn begin_frame(&mut self, frame: &Frame) {
        self.in_frame = true;
        self.attempt(|recorder| recorder.add(&Record::Frame(frame.clone()), &[]));
    }

    pub fn end_frame(&mut self, app: &mut App) {
        self.in_frame = false;
        self.attempt(|recorder| {
            let record = Record::Done(recorder.hashes.changes(app)?);
            recorder.add(&record, &[])?;
            if let Record::Done(changes) = record {
                recorder.hashes.apply(changes)?;
            }
            recorder.edited = false;
            recorder.frames_to_check = recorder.frames_to_check.saturating_sub(1);
            match recorder.frames_to_check {
                0 => recorder.add_snapshot(Record::Check, app),
                _ => recorder.flush(),
            }
        });
    }

    /// Ends a frame that has read what a replay may not find.
    pub fn end_unrepeatable_frame(&mut self) {
        (self.in_frame, self.astray) = (false, true);
        self.attempt(|recorder| recorder.add(&Record::Done(HashChanges::unrepeatable()), &[]));
    }

    /// Ends the file. It fails if any of the game is missing from it.
    pub fn finish(mut self, app: &mut App) -> Result<()> {
        self.attempt(|recorder| {
            if recorder.in_frame {
                return recorder.flush();
            }
            if !recorder.has_strayed(app)? {
                recorder.add_snapshot(Record::Check, app)?;
            }
            recorder.add(&Record::End, &[])?;
            recorder.flush()
        });
        self.failure.map_or(Ok(()), Err)
    }

    /// A reload that has changed no value needs no snapshot, so `--verify` compares across it.
    fn has_strayed(&mut self, app: &mut App) -> Result<bool> {
        if std::mem::take(&mut self.reloaded) && !self.astray {
            self.astray = self.edited || !self.hashes.changes(app)?.hashes.is_empty();
        }
        Ok(self.astray)
    }

    fn catch_up(&mut self, app: &mut App) -> Result<()> {
        if self.has_strayed(app)? {
            (self.hashes, self.astray) = (Hashes::default(), false);
            self.add_snapshot(Record::Jump, app)?;
        }
        Ok(())
    }

    fn add_snapshot(&mut self, record: fn(Backdrop) -> Record, app: &mut App) -> Result<()> {
        let (backdrop, snapshot) = (Backdrop::of(app), app.snapshot()?);
        self.faulted = !backdrop.faulted.is_empty();
        self.frames_to_check = CHECK_INTERVAL.max(snapshot.len() / CHECK_BYTES);
        self.add(&record(backdrop), &[&snapshot])?;
        self.flush()
    }

    fn add(&mut self, record: &Record, snapshot: &[&[u8]]) -> Result<()> {
        self.writer.iter_mut().try_for_each(|writer| writer.add(record, snapshot))
    }

    fn flush(&mut self) -> Result<()> {
        self.writer.iter_mut().try_for_each(Writer::flush)
    }

    /// A failure ends the recording, and not the game.
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) {
        if self.writer.is_some()
            && let Err(error) = work(self)
        {
            self.give_up(error);
        }
    }

    fn give_up(&mut self, error: anyhow::Error) {
        let error = error.context(format!("the recording {} ends early", self.path.display()));
        log::error!("{error:#}");
        (self.writer, self.failure) = (None, Some(error));
    }
}

fn cannot_write(path: &Path) -> String {
    format!("the recording cannot be written to {}", path.display())
}
