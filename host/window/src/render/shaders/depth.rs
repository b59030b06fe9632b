//! Keeps a shader from overflowing the stack. naga goes one call deeper for each operator, bracket and `else`.

use super::tokens::tokens;

/// An operator counts as 1.
const MAX_DEPTH: usize = 1024;
/// What a bracket or an `else` counts as. WGSL itself promises 127 nested blocks.
const NESTING: usize = 8;
/// Enough for that depth, and for the longest chain of declarations that fits in a shader. Only what is used takes memory.
const STACK: usize = 256 << 20;

/// What is within one pair of brackets.
#[derive(Default)]
struct Level {
    /// Of the statement or argument so far: its own operators, and the depth of its deepest brackets.
    operators: usize,
    brackets: usize,
    /// Of the deepest earlier one.
    deepest: usize,
}

impl Level {
    fn end_item(&mut self) {
        *self =
            Self { deepest: self.deepest.max(self.operators + self.brackets), ..Self::default() };
    }
}

/// Where code without comments first gets too deep, if it does.
pub fn too_deep_at(code: &str) -> Option<usize> {
    let (mut level, mut outer) = (Level::default(), Vec::new());
    let mut all = tokens(code).peekable();
    while let Some((at, token)) = all.next() {
        let next = all.peek().map_or("", |it| it.1);
        match token {
            "(" | "[" | "{" => outer.push(std::mem::take(&mut level)),
            ")" | "]" | "}" => {
                level.end_item();
                let inner = level.deepest + NESTING;
                level = outer.pop().unwrap_or_default();
                level.brackets = level.brackets.max(inner);
                if token == "}" && next != "else" {
                    level.end_item();
                }
            }
            "," | ";" => level.end_item(),
            "else" => level.operators += NESTING,
            "." => level.operators += usize::from(next.starts_with(char::is_alphabetic)),
            _ => level.operators += usize::from("+-*/%&|^!~<>=".contains(token)),
        }
        if outer.len() * NESTING + level.operators + level.brackets > MAX_DEPTH {
            return Some(at);
        }
    }
    None
}

/// For all that hands a game's shader to naga.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("rekindle-shader".into()).stack_size(STACK);
        let thread =
            thread.spawn_scoped(scope, work).expect("the system should have a thread to spare");
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
