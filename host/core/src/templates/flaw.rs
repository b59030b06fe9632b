//! Why a template cannot be made.

use std::rc::Rc;

use crate::state::ModuleId;
use crate::state::templates::TemplateSource;

#[derive(Clone, PartialEq)]
pub struct Flaw {
    /// The file that it is in, or else the module.
    pub file: Option<Rc<str>>,
    pub module: Option<ModuleId>,
    pub message: String,
    /// Whether a plugin that is yet to come may mend it.
    pub waits: bool,
    /// The files whose templates it stands in the way of, from the inside out.
    pub blocks: Vec<Rc<str>>,
}

impl Flaw {
    pub fn of_file(path: &str, message: String) -> Self {
        Self {
            file: Some(path.into()),
            module: None,
            message,
            waits: false,
            blocks: vec![path.into()],
        }
    }

    /// `line` counts only in a file.
    pub fn at(source: &TemplateSource, line: usize, message: impl std::fmt::Display) -> Self {
        match source.file() {
            Some(path) => Self::of_file(path, format!("line {line}: {message}")),
            None => Self {
                file: None,
                module: source.module.map(|(module, _)| module),
                message: format!("the prefab `{}`: {message}", source.origin.name()),
                waits: false,
                blocks: Vec::new(),
            },
        }
    }

    pub fn waiting(self) -> Self {
        Self { waits: true, ..self }
    }

    /// The same, as the flaw of a source that refers to the flawed one.
    pub fn within(mut self, source: &TemplateSource) -> Self {
        self.blocks.extend(source.file().map(Rc::from));
        self
    }
}
