//! A shader's files as one text, and the way back from a place in that to a file and a line.

use rekindle_api::Error;
use xxhash_rust::xxh3::xxh3_64;

use super::tokens::without_comments;

/// Of a shader and all that it includes.
const MAX_BYTES: usize = 1 << 20;

pub struct Sources {
    /// The files one after the other, with spaces in the place of their directives.
    pub text: String,
    /// The same, with spaces in the place of comments too.
    pub code: String,
    /// Each file's path in the asset folder, and where it starts.
    files: Vec<(String, usize)>,
    /// The type that `#parameters` names.
    pub parameters: Option<String>,
}

impl Sources {
    /// `read` gives a file by its path from the folder of the first.
    pub fn gather(
        path: &str,
        file: &[u8],
        read: impl Fn(&str) -> Result<Vec<u8>, Error>,
    ) -> Result<Self, Error> {
        let (folder, name) = path.split_at(path.rfind(['/', ':']).map_or(0, |at| at + 1));
        let mut sources =
            Self { text: String::new(), code: String::new(), files: Vec::new(), parameters: None };
        let mut pending = sources.add(path.into(), name, file)?;
        let mut seen = std::collections::HashSet::from([name.to_owned()]);
        while let Some((relative, asked_at)) = pending.pop() {
            if seen.insert(relative.clone()) {
                let file = read(&relative).map_err(|cause| sources.error_at(asked_at, cause))?;
                let path = if relative.contains(':') {
                    relative.clone()
                } else {
                    beside(folder, &relative)
                };
                pending.extend(sources.add(path, &relative, &file)?);
            }
        }
        Ok(sources)
    }

    /// Appends a file, and gives those that it includes, each with where it does so.
    fn add(
        &mut self,
        path: String,
        relative: &str,
        file: &[u8],
    ) -> Result<Vec<(String, usize)>, Error> {
        let start = self.text.len();
        if start + file.len() > MAX_BYTES {
            return Err(Error::new(
                "with what it includes, it has over 1 MiB; put large tables in a texture",
            ));
        }
        self.files.push((path, start));
        let text = String::from_utf8_lossy(file).replace("\r\n", "\n").replace('\r', "\n");
        self.text += text.trim_start_matches('\u{feff}');
        self.text += "\n";
        let code = without_comments(&self.text[start..]).map_err(|at| {
            self.error_at(start + at, "this comment never ends; close it with `*/`")
        })?;

        let (mut included, mut at) = (Vec::new(), start);
        for line in code.split_inclusive('\n') {
            let Some(directive) = line.trim().strip_prefix('#') else {
                self.code += line;
                at += line.len();
                continue;
            };
            let (word, rest) = directive.split_once(char::is_whitespace).unwrap_or((directive, ""));
            match (word, rest.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'))) {
                ("include", Some(file)) => included.push((beside(relative, file), at)),
                ("parameters", None) if !rest.trim().is_empty() => {
                    self.parameters = Some(rest.trim().into())
                }
                _ => {
                    return Err(
                        self.error_at(at, "write `#include \"FILE\"` or `#parameters TYPE`")
                    );
                }
            }
            // A comment that begins or ends on this line stays.
            let code = at + line.len() - line.trim_start().len()..at + line.trim_end().len();
            self.text.replace_range(code.clone(), &" ".repeat(code.len()));
            self.code += &" ".repeat(line.len());
            at += line.len();
        }
        Ok(included)
    }

    pub fn hash(&self) -> u64 {
        xxh3_64(format!("{:?}{}", self.parameters, self.text).as_bytes())
    }

    /// An error that names the file, the line and the column of a place in `text`, and shows that line.
    pub fn error_at(&self, at: usize, cause: impl std::fmt::Display) -> Error {
        let at = self.text.floor_char_boundary(at.min(self.text.trim_end().len()));
        let (path, start) =
            self.files.iter().rfind(|(_, start)| *start <= at).expect("the first starts at 0");
        let before = &self.text[*start..at];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        let (number, column) =
            (before.matches('\n').count() + 1, before[line_start..].chars().count() + 1);
        let line = self.text[start + line_start..].lines().next().unwrap_or_default().trim();
        let shown =
            if line.is_empty() { String::new() } else { format!("\n  {number} | {line:.200}") };
        Error::new(format!("{path}:{number}:{column}: {cause}{shown}"))
    }
}

/// The path that `relative` leads to from the folder of `file`.
fn beside(file: &str, relative: &str) -> String {
    if relative.contains(':') || relative.starts_with('/') {
        return relative.into();
    }
    let (owner, file) = file.split_at(file.find(':').map_or(0, |at| at + 1));
    let mut parts: Vec<_> = file.split('/').collect();
    parts.pop();
    for part in relative.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    owner.to_owned() + &parts.join("/")
}
