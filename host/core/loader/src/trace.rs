//! Backtraces that stay right while libraries come and go.
//!
//! The `backtrace` crate lists the process's libraries once and for all, so it only walks the stack
//! here. Symbols are read from the files at each request, and nothing is cached.

use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use addr2line::Loader;

use crate::sys::{self, Line};

/// Enough for any stack that is not in runaway recursion.
const MAX_FRAMES: usize = 256;

/// The functions that a panic passes through, and those that only forward a call.
const PLUMBING_NAMES: &[&str] = &[
    "std::panicking::",
    "core::panicking::",
    "std::panic::",
    "std::sys::backtrace::",
    "core::ops::function::",
    "core::option::unwrap_failed",
    "core::option::expect_failed",
    "core::result::unwrap_failed",
    "__rustc::",
    "__rust_try",
    "rust_begin_unwind",
    "backtrace::backtrace::",
    "rekindle_loader::trace::",
    "<rekindle_loader::trace::",
];

/// The same by source file, for inlined functions whose debug information has only a short name.
const PLUMBING_FILES: &[&str] = &[
    "library/std/src/panicking.rs",
    "library/std/src/panic.rs",
    "library/core/src/panicking.rs",
    "library/core/src/panic/unwind_safe.rs",
    "library/core/src/ops/function.rs",
];

/// A call stack, each frame tied to the file that was mapped there when the stack was taken.
#[derive(Debug, Clone)]
pub struct Backtrace {
    frames: Vec<Frame>,
}

#[derive(Debug, Clone)]
struct Frame {
    address: usize,
    /// The file, and the address as that file states it, or on Windows from its start.
    place: Option<(PathBuf, u64)>,
}

impl Backtrace {
    /// Takes this thread's stack. It reads no symbols, so it is cheap enough for a panic hook.
    #[inline(never)]
    pub fn capture() -> Self {
        let mut addresses = Vec::new();
        backtrace::trace(|frame| {
            addresses.push(frame.ip().addr());
            addresses.len() < MAX_FRAMES
        });
        // Each is looked up one byte earlier, in its call.
        let locate = sys::locator();
        let frame = |address: usize| {
            let place = locate(address - 1).map(|(path, bias)| (path, (address - bias) as u64));
            Frame { address, place }
        };
        Self { frames: addresses.into_iter().filter(|&address| address != 0).map(frame).collect() }
    }

    /// Makes a backtrace of another process, from files and the return addresses that they state.
    pub fn from_places(places: Vec<(PathBuf, u64)>) -> Self {
        let frame = |place: (PathBuf, u64)| Frame { address: place.1 as usize, place: Some(place) };
        Self { frames: places.into_iter().map(frame).collect() }
    }

    /// Numbered frames with their source lines, less panic machinery and the runtime's start-up.
    ///
    /// This reads debug information, which takes milliseconds. Call it before the images on the
    /// stack are dropped: a frame whose file is gone shows only as a file name and an offset.
    pub fn resolve(&self) -> String {
        let mut loaders: HashMap<&Path, Option<Loader>> = HashMap::new();
        let mut lines = Vec::new();
        for frame in &self.frames {
            let Some((path, offset)) = &frame.place else {
                lines.push(Line { function: format!("{:#x}", frame.address), source: None });
                continue;
            };
            let loader = loaders.entry(path).or_insert_with(|| Loader::new(path).ok());
            let found = sys::look_up_elsewhere(path, offset - 1).or_else(|| {
                loader.as_ref().map(|it| look_up(it, it.relative_address_base() + offset - 1))
            });
            match found {
                Some(found) if !found.is_empty() => lines.extend(found),
                _ => {
                    let file = path.file_name().unwrap_or_default().display();
                    lines.push(Line { function: format!("{file}+{offset:#x}"), source: None });
                }
            }
            if lines.iter().any(|line| line.function.contains("__rust_begin_short_backtrace")) {
                break;
            }
        }

        let mut text = String::new();
        for (number, line) in useful(&lines).enumerate() {
            let _ = writeln!(text, "{number:4}: {}", line.function);
            if let Some(source) = &line.source {
                let _ = writeln!(text, "        at {source}");
            }
        }
        text
    }
}

/// The functions at an address: those inlined there, then the one that contains them.
fn look_up(loader: &Loader, address: u64) -> Vec<Line> {
    let mut lines = Vec::new();
    if let Ok(mut frames) = loader.find_frames(address) {
        while let Ok(Some(frame)) = frames.next() {
            let name = frame.function.as_ref().and_then(|function| function.demangle().ok());
            let source = frame.location.and_then(|at| match (at.file?, at.line) {
                (file, Some(line)) => Some(format!("{file}:{line}")),
                (file, None) => Some(file.to_owned()),
            });
            lines.push(Line { function: name.as_deref().unwrap_or("<unknown>").into(), source });
        }
    }
    // The symbol table has the full path of the outermost function, which line tables lack.
    if let Some(symbol) = loader.find_symbol(address) {
        let function = addr2line::demangle_auto(symbol.into(), None).into_owned();
        let source = lines.pop().and_then(|line| line.source);
        lines.push(Line { function, source });
    }
    lines
}

fn useful(lines: &[Line]) -> impl Iterator<Item = &Line> {
    let find = |marker: &str| lines.iter().position(|line| line.function.contains(marker));
    let start = find("__rust_end_short_backtrace")
        .or_else(|| find("Backtrace::capture").or_else(|| find("Backtrace>::capture")))
        .map_or(0, |index| index + 1);
    lines[start..].iter().filter(|line| !is_plumbing(line))
}

fn is_plumbing(line: &Line) -> bool {
    let source = line.source.as_deref().unwrap_or_default().replace('\\', "/");
    PLUMBING_NAMES.iter().any(|name| line.function.starts_with(name))
        || PLUMBING_FILES.iter().any(|file| source.contains(file))
        || line.function.contains("__rust_begin_short_backtrace")
}
