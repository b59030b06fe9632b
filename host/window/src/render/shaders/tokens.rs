//! As much of WGSL's form as is needed before naga reads it.

/// A name, a keyword or a number, or else one other character, with its place.
pub type Token<'a> = (usize, &'a str);

fn is_in_word(it: char) -> bool {
    it.is_alphanumeric() || it == '_'
}

/// The tokens of code that has no comments.
pub fn tokens(code: &str) -> impl Iterator<Item = Token<'_>> {
    let mut rest = code;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let (at, first) = (code.len() - rest.len(), rest.chars().next()?);
        let word = rest.len() - rest.trim_start_matches(is_in_word).len();
        let token;
        (token, rest) = rest.split_at(word.max(first.len_utf8()));
        Some((at, token))
    })
}

/// The names that the code declares at its top level.
pub fn declared(code: &str) -> Vec<Token<'_>> {
    let (mut names, mut braces, mut all) = (Vec::new(), 0, tokens(code).peekable());
    while let Some((_, token)) = all.next() {
        match token {
            "{" => braces += 1,
            "}" => braces -= 1,
            "fn" | "struct" | "const" | "override" | "alias" | "var" if braces == 0 => {
                if all.peek().is_some_and(|it| it.1 == "<") {
                    all.find(|it| it.1 == ">");
                }
                names.extend(all.next());
            }
            _ => {}
        }
    }
    names
}

/// The names that the code calls.
pub fn called(code: &str) -> Vec<&str> {
    let all: Vec<_> = tokens(code).map(|(_, token)| token).collect();
    let calls = all.array_windows().filter(|[before, _, after]| *before != "@" && *after == "(");
    calls.map(|[_, name, _]| *name).collect()
}

/// The text with spaces in the place of its comments, or else the start of one that never ends.
pub fn without_comments(text: &str) -> Result<String, usize> {
    let (mut code, mut open, mut is_in_line) = (String::new(), Vec::new(), false);
    while let Some(next) = text[code.len()..].chars().next() {
        let rest = &text[code.len()..];
        if next == '\n' {
            is_in_line = false;
            code.push(next);
        } else if !is_in_line && rest.starts_with("/*") {
            open.push(code.len());
            code += "  ";
        } else if rest.starts_with("*/") && open.pop().is_some() {
            code += "  ";
        } else {
            is_in_line |= open.is_empty() && rest.starts_with("//");
            if is_in_line || !open.is_empty() {
                code.extend(std::iter::repeat_n(' ', next.len_utf8()));
            } else {
                code.push(next);
            }
        }
    }
    open.first().map_or(Ok(code), |&start| Err(start))
}

/// Puts `prefix` before each use of a name that the text declares at its top level. So those names stay free for a
/// game's shaders. A field with such a name gets it too.
pub fn with_prefix(code: &str, prefix: &str) -> String {
    let names = declared(code);
    let (mut renamed, mut done) = (String::new(), 0);
    for (at, _) in tokens(code).filter(|token| names.iter().any(|name| name.1 == token.1)) {
        renamed += &code[done..at];
        renamed += prefix;
        done = at;
    }
    renamed + &code[done..]
}
