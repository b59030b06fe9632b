//! What one run of a script may take: time, memory and stack.
//!
//! Rhai's own limits on sizes count a whole value anew at each change to a part of it, so that filling a
//! grid takes quadratic time. They are off. The process's memory is watched instead, and the few
//! functions that can take any amount in one operation check their arguments.

use std::cell::Cell;
use std::time::{Duration, Instant};

use rhai::{Array, Blob, Dynamic, Engine, ImmutableString, Map};

use crate::language::ScriptResult;

/// Stops a script whose few operations are slow ones, well before the host would call it a hang.
const MAX_TIME: Duration = Duration::from_secs(2);
/// The most that counts between two looks at the clock, so that a pause of the process stops none.
const MAX_INTERVAL: Duration = Duration::from_millis(250);
/// A value can double in two operations.
const OPERATIONS_BETWEEN_LOOKS: u64 = 4;
/// By how much the process may grow during a run. A run that is quicker than one look is not measured.
const MAX_GROWTH: usize = 256_000_000;
const TIME_BETWEEN_MEASURES: Duration = Duration::from_millis(1);
/// The most bytes that one call may make.
const MAX_MADE: usize = 64_000_000;

/// Dropping a value recurses as deep as it nests, and each operation can add a level.
const STACK_AN_OPERATION: u64 = 256;
const STACK: std::ops::RangeInclusive<u64> = 8 << 20..=1 << 30;

/// The size of the stack for a run of so many operations. Only what is used takes memory.
pub fn stack_size(operations: u64) -> usize {
    operations.saturating_mul(STACK_AN_OPERATION).clamp(*STACK.start(), *STACK.end()) as usize
}

/// For `Engine::on_progress`. It ends a run with the words for what that has taken.
pub fn overseer() -> impl Fn(u64) -> Option<Dynamic> {
    let (last_look, spent) = (Cell::new(Instant::now()), Cell::new(Duration::ZERO));
    let (measured_at, first_memory) = (Cell::new(Duration::ZERO), Cell::new(None));
    move |operations| {
        if !operations.is_multiple_of(OPERATIONS_BETWEEN_LOOKS) {
            return None;
        }
        let now = Instant::now();
        spent.update(|spent| spent + (now - last_look.replace(now)).min(MAX_INTERVAL));
        if spent.get() > MAX_TIME {
            return Some(format!("was still running after {MAX_TIME:?}").into());
        }
        if spent.get() < measured_at.get() + TIME_BETWEEN_MEASURES {
            return None;
        }
        measured_at.set(spent.get());
        let memory = memory_stats::memory_stats()?.physical_mem;
        let first = first_memory.get().unwrap_or(memory);
        first_memory.set(Some(first));
        let has_grown = memory > first + MAX_GROWTH;
        has_grown.then(|| format!("took over {} MB of memory", MAX_GROWTH / 1_000_000).into())
    }
}

/// Puts checked functions in the place of the standard library's.
pub fn add_functions(engine: &mut Engine) {
    engine
        .register_fn("pad", |list: &mut Array, len: i64, item: Dynamic| {
            let missing = count(len).saturating_sub(list.len());
            allow(missing, size_of_value(&item))
                .map(|()| list.extend(std::iter::repeat_n(item, missing)))
        })
        .register_fn("pad", |blob: &mut Blob, len: i64, byte: i64| {
            allow(count(len), 1).map(|()| blob.resize(count(len).max(blob.len()), byte as u8))
        })
        .register_fn("blob", |len: i64| blob(len, 0))
        .register_fn("blob", blob)
        .register_fn("pad", |text: &mut ImmutableString, len: i64, letter: char| {
            pad_text(text, len, &letter.to_string())
        })
        .register_fn("pad", pad_text)
        .register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
            replace(text, &old.to_string(), new)
        })
        .register_fn("replace", replace);
}

fn count(number: i64) -> usize {
    number.try_into().unwrap_or(0)
}

fn allow(count: usize, size: usize) -> ScriptResult<()> {
    if count.saturating_mul(size) > MAX_MADE {
        return Err(format!(
            "one call may make {} MB, and this would make more",
            MAX_MADE / 1_000_000
        )
        .into());
    }
    Ok(())
}

/// About what a copy of it takes. Texts are shared between copies.
fn size_of_value(value: &Dynamic) -> usize {
    let parts = if let Some(list) = value.read_lock::<Array>().filter(|_| !value.is_shared()) {
        list.iter().map(size_of_value).sum()
    } else if let Some(map) = value.read_lock::<Map>().filter(|_| !value.is_shared()) {
        map.values().map(|value| 2 * size_of_value(value)).sum()
    } else {
        value.read_lock::<Blob>().map_or(0, |blob| blob.len())
    };
    size_of::<Dynamic>() + parts
}

fn blob(len: i64, byte: i64) -> ScriptResult<Blob> {
    allow(count(len), 1).map(|()| vec![byte as u8; count(len)])
}

fn pad_text(text: &mut ImmutableString, len: i64, padding: &str) -> ScriptResult<()> {
    let missing = count(len).saturating_sub(text.chars().count());
    allow(missing, char::MAX.len_utf8())
        .map(|()| text.make_mut().extend(padding.chars().cycle().take(missing)))
}

fn replace(text: &mut ImmutableString, old: &str, new: &str) -> ScriptResult<()> {
    if !text.is_empty() {
        allow(text.matches(old).count(), new.len())?;
        *text = text.replace(old, new).into();
    }
    Ok(())
}
