//! What a system may return.

use std::fmt::Display;

/// What a system returns if it uses `?`. Any error converts to it, and so does a text.
///
/// With both parameters it is std's own `Result`.
pub type Result<T = (), E = Box<dyn std::error::Error>> = std::result::Result<T, E>;

/// What a system may return: nothing, or a `Result<(), E>`. An error has the effect of a panic.
///
/// A closure that uses `?` says `|app| -> Result { … }`.
#[diagnostic::on_unimplemented(
    message = "a system cannot return `{Self}`",
    note = "return nothing, or `Result`",
    note = "to use `?` on a resource or a component, get it with `require` or `require_mut`"
)]
pub trait SystemOutput {
    /// The text of its error, if it is one.
    #[doc(hidden)]
    fn failure(self) -> Option<String>;
}

impl SystemOutput for () {
    #[inline]
    fn failure(self) -> Option<String> {
        None
    }
}

impl<E: Display> SystemOutput for Result<(), E> {
    #[inline]
    fn failure(self) -> Option<String> {
        // The `#` has anyhow add the causes.
        self.err().map(|error| format!("{error:#}"))
    }
}

/// A closure that only panics returns `!`, which stable Rust can name only as a function's output.
impl SystemOutput for <fn() -> ! as Function>::Output {
    fn failure(self) -> Option<String> {
        self
    }
}

pub trait Function {
    type Output;
}

impl<R> Function for fn() -> R {
    type Output = R;
}
