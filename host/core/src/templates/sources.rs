//! What the names of prefabs and the paths of scenes stand for.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use rekindle_api::{Error, ErrorKind};

use super::survey::Survey;
use super::{Expansion, Flaw, KnownTypes, SceneFile};
use crate::asset_path::normal;
use crate::nearest;
use crate::state::templates::{IN_FILE, TemplateSource, Use};
use crate::state::types::AssetRequest;

/// A scene file as it was last read, and as it last fitted the game.
#[derive(Clone)]
pub struct FileVersions {
    pub latest: Result<Rc<SceneFile>, Flaw>,
    pub good: Option<Rc<SceneFile>>,
}

/// The sources of all templates, and what has been worked out from them.
pub struct Sources {
    /// The version that counts of each file in use.
    pub files: BTreeMap<Rc<str>, Result<Rc<SceneFile>, Flaw>>,
    /// By full name.
    prefabs: BTreeMap<Rc<str>, Rc<TemplateSource>>,
    /// The full names of the files' prefabs, by their short ones.
    in_files: BTreeMap<Rc<str>, Vec<Rc<str>>>,
    /// By the full name of what they amend, in module order.
    amendments: BTreeMap<Rc<str>, Vec<Rc<TemplateSource>>>,
    pub(super) types: KnownTypes,
    pub(super) surveys: BTreeMap<Use, Result<Survey, Flaw>>,
    pub(super) expansions: BTreeMap<Use, Result<Rc<Expansion>, Flaw>>,
    /// What is amiss and stops no template.
    pub remarks: Vec<Flaw>,
    /// The names that no type has.
    pub wanted_types: BTreeSet<String>,
    /// The files that the expanded values name.
    pub assets: Vec<AssetRequest>,
}

impl Sources {
    /// `declared` are the modules' prefabs, in module order. The files in use are those that these or `wanted` name,
    /// and those that such files name. It fails if two modules declare one name.
    pub fn new(
        declared: &[Rc<TemplateSource>],
        wanted: &[Use],
        read: &dyn Fn(&str) -> Result<Rc<SceneFile>, Flaw>,
        types: KnownTypes,
    ) -> Result<Self, [Rc<TemplateSource>; 2]> {
        let (files, prefabs, in_files, amendments, surveys, expansions) = Default::default();
        let (remarks, wanted_types, assets) = Default::default();
        let mut sources = Self {
            files,
            prefabs,
            in_files,
            amendments,
            types,
            surveys,
            expansions,
            remarks,
            wanted_types,
            assets,
        };
        for source in declared.iter().filter(|source| !source.amends) {
            if let Some(other) =
                sources.prefabs.insert(Rc::clone(source.origin.name()), Rc::clone(source))
            {
                return Err([other, Rc::clone(source)]);
            }
        }
        let named = declared.iter().flat_map(|source| source.uses.keys().chain([&source.origin]));
        sources.open(named.chain(wanted).cloned().collect(), read);
        for source in declared.iter().filter(|source| source.amends) {
            match sources.resolve(&source.origin, None) {
                Ok(amended) => sources
                    .amendments
                    .entry(Rc::clone(amended.name()))
                    .or_default()
                    .push(Rc::clone(source)),
                Err(error) => sources.remarks.push(
                    Flaw::at(source, 0, format!("its amendment waits, since {error}")).waiting(),
                ),
            }
        }
        Ok(sources)
    }

    fn open(&mut self, mut pending: Vec<Use>, read: &dyn Fn(&str) -> Result<Rc<SceneFile>, Flaw>) {
        while let Some(named) = pending.pop() {
            let Some(Ok(path)) = named.file().map(normal) else { continue };
            if self.files.contains_key(&*path) {
                continue;
            }
            let file = read(&path);
            if let Ok(file) = &file {
                pending.extend(file.sources().flat_map(|source| source.uses.keys()).cloned());
                for (short, source) in &file.prefabs {
                    self.in_files
                        .entry(Rc::clone(short))
                        .or_default()
                        .push(Rc::clone(source.origin.name()));
                    self.prefabs.insert(Rc::clone(source.origin.name()), Rc::clone(source));
                }
            }
            self.files.insert(path.into(), file);
        }
    }

    /// Every prefab, by its full name.
    pub fn prefabs(&self) -> impl Iterator<Item = Use> {
        self.prefabs.keys().cloned().map(Use::Prefab)
    }

    /// The full name of what is named, in a `file` or else by code. A file's own prefabs go first, and then those of
    /// modules.
    pub fn resolve(&self, named: &Use, file: Option<&str>) -> Result<Use, Error> {
        let Use::Prefab(name) = named else { return Ok(named.clone()) };
        if let Some((path, short)) = name.rsplit_once(IN_FILE) {
            return Ok(Use::Prefab(format!("{}{IN_FILE}{short}", normal(path)?).into()));
        }
        let in_files = self.in_files.get(name).map_or(&[][..], Vec::as_slice);
        let own = in_files.iter().find(|full| full.rsplit_once(IN_FILE).map(|it| it.0) == file);
        match (own.or(self.prefabs.get_key_value(name).map(|it| it.0)), in_files) {
            (Some(full), _) | (None, [full]) => Ok(Use::Prefab(Rc::clone(full))),
            (None, []) => Err(self.no_prefab(name)),
            (None, several) => {
                let mut names: Vec<_> = several.iter().map(|full| format!("`{full}`")).collect();
                names.sort_unstable();
                Err(Error::of(
                    ErrorKind::Conflict,
                    format!("the prefab `{name}` is ambiguous; write {}", names.join(" or ")),
                ))
            }
        }
    }

    fn no_prefab(&self, name: &str) -> Error {
        let short = |full| Use::Prefab(Rc::clone(full)).short_name().to_owned();
        let names = self
            .prefabs
            .keys()
            .map(|full| if name.contains(IN_FILE) { full.to_string() } else { short(full) });
        Error::of(
            ErrorKind::NotFound,
            format!("there is no prefab `{name}`{}", nearest(name, names)),
        )
    }

    /// The source of a template that has this full name. There is a flaw if its file is unreadable, and an error if
    /// there is no such prefab.
    pub fn source(&self, origin: &Use) -> Result<Result<Rc<TemplateSource>, Error>, Flaw> {
        let file = origin.file().and_then(|path| self.files.get(path)).cloned().transpose()?;
        Ok(match (origin, file) {
            (Use::Scene(_), Some(file)) => Ok(Rc::clone(&file.scene)),
            _ => self
                .prefabs
                .get(origin.name())
                .cloned()
                .ok_or_else(|| self.no_prefab(origin.name())),
        })
    }

    /// A source, and then those that amend it.
    pub(super) fn layers(&self, source: &Rc<TemplateSource>) -> Vec<Rc<TemplateSource>> {
        let amendments = self
            .amendments
            .get(source.origin.name())
            .filter(|_| matches!(source.origin, Use::Prefab(_)));
        [source].into_iter().chain(amendments.into_iter().flatten()).cloned().collect()
    }

    /// The source that a node of another starts from. `line` is where that says so.
    pub(super) fn used_by(
        &self,
        user: &TemplateSource,
        named: &Use,
        line: usize,
    ) -> Result<Rc<TemplateSource>, Flaw> {
        let flaw = |error: Error| Flaw {
            waits: error.kind() == ErrorKind::NotFound,
            ..Flaw::at(user, line, error)
        };
        let origin = self.resolve(named, user.file()).map_err(flaw)?;
        match self.source(&origin) {
            Ok(source) => source.map_err(flaw),
            // The line that names a file is more use than the file that is not there.
            Err(inner) if !inner.message.starts_with("line ") => {
                Err(Flaw::at(user, line, inner.message).waiting())
            }
            Err(inner) => Err(inner.within(user)),
        }
    }
}
