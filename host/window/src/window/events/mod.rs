//! winit's event loop, which makes the one window and gives its events without waiting.

#[cfg(not(windows))]
mod pumped;
#[cfg(windows)]
mod threaded;

use rekindle::Error;

#[cfg(not(windows))]
pub use pumped::{Events, surface_target};
#[cfg(windows)]
pub use threaded::{Events, surface_target};

/// An error in one line, without the place in winit's source that it begins with.
fn reason(error: impl ToString) -> Error {
    let text = error.to_string();
    let cause = text.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    let cause = cause.map_or(text.as_str(), |(_, cause)| cause);
    let line = cause.lines().next().unwrap_or_default().trim_end_matches('.');
    Error::new(format!("the display cannot be used ({line})"))
}
