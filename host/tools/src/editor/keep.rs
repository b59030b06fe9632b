//! Writes what is marked to where it is declared.
//!
//! It goes in rounds, and the game merges the files after each: new entities, names, values, parents, deletions. An
//! entity is known by its name or else by its values, so no round changes both.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use rekindle::ModOptions;
use rekindle::prelude::*;
use rekindle::{Origin, Problem, Provenance, Settings, Value};
use serde_json::{Value as Json, json};

use super::changes::{Aspect, Change, name_of};
use super::keep_values::keep_values;
use super::marks::{Mark, Marks};
use super::structure::{PlanStructure, Write, rename, reparent};
use super::toml_file::TomlFile;
use super::{Workbench, adding};
use crate::control::Outcome;

/// What has come of the marks.
#[derive(Clone, Default)]
pub struct Report {
    kept: Vec<Json>,
    paste: Vec<Json>,
    left: Vec<(String, String)>,
    /// Whether entities that the editor made have given way to those that their files now declare.
    pub has_replaced_entities: bool,
}

impl Report {
    pub fn leave(&mut self, subject: &str, reason: impl std::fmt::Display) {
        self.left.push((subject.into(), format!("{reason:#}")));
    }

    pub fn paste(&mut self, subject: &str, place: &str, text: &str) {
        self.paste.push(json!({ "subject": subject, "place": place, "text": text }));
    }

    /// It is a failure if nothing that was marked has got anywhere.
    pub fn into_outcome(self) -> Outcome {
        let Self { kept, paste, left, .. } = self;
        if kept.is_empty() && paste.is_empty() && !left.is_empty() {
            let lines = left.iter().map(|(subject, reason)| format!("\n  {subject}: {reason}"));
            bail!("nothing was kept{}", String::from_iter(lines));
        }
        let left =
            left.iter().map(|(subject, reason)| json!({ "subject": subject, "reason": reason }));
        Ok(json!({ "kept": kept, "paste": paste, "left": left.collect::<Json>() }))
    }
}

pub struct Keeping<'a> {
    pub bench: &'a mut dyn Workbench,
    pub marks: &'a mut Marks,
    pub report: Report,
    /// The files that have been saved, each with its path if it is a scene file.
    saved: Vec<(Option<String>, TomlFile)>,
}

/// A change to one file, under the name by which the report knows it.
pub struct Writing {
    /// A scene file's path in the asset folder, or none for `rekindle.toml`.
    pub file: Option<String>,
    pub subject: String,
    pub write: Write,
}

/// Why something has no declaration to write to.
pub fn why_undeclared(app: &mut App, of: Provenance) -> String {
    let problem = app.host().scene_problems().into_iter().next();
    match problem {
        _ if !of.is_from_template() => {
            "play has made it, and nothing declares it; make it a prefab".into()
        }
        Some(Problem { path, reason, .. }) => format!("first mend {}: {reason}", path.display()),
        None => "this instance was given it as it was spawned; change it there".into(),
    }
}

pub fn keep(bench: &mut dyn Workbench, marks: &mut Marks) -> Report {
    bench.merge_scenes();
    if marks.changes().any(|change| change.of.entity == Entity::NONE) {
        bench.merge_settings();
    }
    marks.drop_overtaken(bench.app());
    let mut keeping = Keeping { bench, marks, report: Report::default(), saved: Vec::new() };
    adding::add_entities(&mut keeping);
    keeping.structure(Aspect::Name, rename);
    keep_values(&mut keeping);
    keeping.structure(Aspect::Parent, reparent);
    keeping.deletions();
    keeping.report
}

impl Keeping<'_> {
    /// Writes each file once, has the game merge them, and says of each writing whether it has been done.
    pub fn write(&mut self, writings: Vec<Writing>) -> Vec<bool> {
        let mut are_done = vec![false; writings.len()];
        let mut by_file: BTreeMap<_, Vec<_>> = BTreeMap::new();
        writings
            .into_iter()
            .enumerate()
            .for_each(|(at, it)| by_file.entry(it.file.clone()).or_default().push((at, it)));
        for (scene, writings) in by_file {
            let mut file = match self.open(scene.as_deref()) {
                Ok(file) => file,
                Err(error) => {
                    writings.iter().for_each(|(_, it)| self.report.leave(&it.subject, &error));
                    continue;
                }
            };
            let mut written = Vec::new();
            for (at, Writing { subject, write, .. }) in writings {
                match write(&mut file) {
                    Ok(()) => written.push((at, subject)),
                    Err(error) => self.report.leave(&subject, error),
                }
            }
            let outcome = self.save(scene.as_deref(), &file);
            for (at, subject) in written {
                are_done[at] = outcome.is_ok();
                let kept = json!({ "subject": subject, "file": file.path.display().to_string() });
                match &outcome {
                    Ok(()) if self.report.kept.contains(&kept) => {}
                    Ok(()) => self.report.kept.push(kept),
                    Err(error) => self.report.leave(&subject, error),
                }
            }
            self.saved.extend(outcome.is_ok().then_some((scene, file)));
        }
        are_done
    }

    /// Does some work, and takes back all that it has written and reported if it is not content.
    pub fn attempt(&mut self, work: impl FnOnce(&mut Self) -> bool) -> bool {
        let (report, saved) = (self.report.clone(), self.saved.len());
        if work(self) {
            return true;
        }
        self.report = report;
        for (scene, file) in self.saved.split_off(saved) {
            if let Err(error) = file.opposite().and_then(|file| self.save(scene.as_deref(), &file))
            {
                self.report.leave(&file.path.display().to_string(), error);
            }
        }
        false
    }

    /// Opens a file, if it is just what the game has been made from.
    fn open(&mut self, scene: Option<&str>) -> Result<TomlFile> {
        let Some(scene) = scene else {
            let settings = &self.bench.runner().settings;
            ensure!(
                settings.problem().is_none(),
                "{} is broken; mend it first",
                settings.path().display()
            );
            let is_for_a_mod = settings.mods().is_some();
            ensure!(!is_for_a_mod, "the settings are the game's; have the mod insert the resource");
            return TomlFile::open(settings.path().into());
        };
        let (path, merged) = self.bench.app().host().scene_file(scene);
        let merged =
            merged.with_context(|| format!("{} is broken; mend it first", path.display()))?;
        if let Some(mods) = self.bench.runner().settings.mods() {
            let is_own = mods.project.as_ref().is_some_and(|(_, folder)| {
                [ModOptions::ASSETS, ModOptions::OVERRIDES]
                    .iter()
                    .any(|it| path.starts_with(folder.join(it)))
            });
            ensure!(
                is_own,
                "{} is not the mod's; copy it to the mod's `overrides` first",
                path.display()
            );
        }
        let file = TomlFile::open(path)?;
        ensure!(file.was(&merged), "{} has changed meanwhile; try again", file.path.display());
        Ok(file)
    }

    fn save(&mut self, scene: Option<&str>, file: &TomlFile) -> Result<()> {
        let text = file.text();
        let checked = match scene {
            Some(scene) => self.bench.app().host().check_scene(scene, text.as_bytes()),
            None => Settings::check_bytes(text.as_bytes(), self.bench.app()),
        };
        checked.with_context(|| format!("it would break {}", file.path.display()))?;
        file.save()?;
        match scene {
            Some(_) => self.bench.merge_scenes(),
            None => self.bench.merge_settings(),
        }
        Ok(())
    }

    /// The marks of which this holds, but for those on entities that are deleted or are not declared yet.
    pub fn marked(&self, is_chosen: impl Fn(&Change) -> bool) -> Vec<Mark> {
        let comes_or_goes =
            self.marks.all.iter().filter(|mark| mark.change.aspect == Aspect::Existence);
        let family =
            comes_or_goes.flat_map(|mark| mark.descendants.iter().chain([&mark.change.of]));
        let passed_over = BTreeSet::from_iter(
            family.map(|of| of.entity).chain(self.marks.drafts.keys().copied()),
        );
        let counts =
            |mark: &&Mark| is_chosen(&mark.change) && !passed_over.contains(&mark.change.of.entity);
        self.marks.all.iter().filter(counts).cloned().collect()
    }

    /// Has writings done, and drops the mark of each one that is.
    fn write_marks(&mut self, writings: Vec<(Change, Writing)>) {
        let (changes, writings): (Vec<_>, Vec<_>) = writings.into_iter().unzip();
        for (change, _) in changes.iter().zip(self.write(writings)).filter(|(_, is_done)| *is_done)
        {
            let ended = self.marks.all.extract_if(.., |mark| mark.change.has_subject_of(change));
            for Mark { descendants, .. } in ended.filter(|it| it.change.aspect == Aspect::Existence)
            {
                let family = descendants.iter().chain([&change.of]);
                let drafts = family.filter_map(|of| self.marks.deleted.remove_entry(&of.entity));
                self.marks.drafts.extend(drafts);
            }
        }
    }

    /// Keeps names or parents.
    fn structure(&mut self, aspect: Aspect, plan: PlanStructure) {
        let marks = self.marked(|change| change.aspect == aspect);
        let things = Vec::from_iter(marks.iter().map(|mark| (mark.change.of, None)));
        let mut writings = Vec::new();
        for (Mark { change, .. }, origin) in
            marks.into_iter().zip(self.bench.app().host().origins(&things))
        {
            match origin {
                Origin::Table(file, steps) if !steps.is_empty() => {
                    match plan(self.bench.app(), &change, &file, steps) {
                        Ok(write) => writings.push((
                            change.clone(),
                            Writing { file: Some(file), subject: change.label, write },
                        )),
                        Err(error) => self.report.leave(&change.label, error),
                    }
                }
                Origin::Table(..) => self
                    .report
                    .leave(&change.label, "a scene's name and parent are up to whoever spawns it"),
                Origin::Code(place) => {
                    let text = match &change.after {
                        Some(Value::String(name)) => format!("{name:?}"),
                        &Some(Value::Entity(parent)) => {
                            format!("// its parent is now `{}`", name_of(self.bench.app(), parent))
                        }
                        _ => "// it has no parent now".into(),
                    };
                    self.report.paste(&change.label, &place, &text);
                }
                Origin::Play => {
                    self.report.leave(&change.label, why_undeclared(self.bench.app(), change.of));
                }
            }
        }
        self.write_marks(writings);
    }

    fn deletions(&mut self) {
        let is_deletion =
            |mark: &&Mark| mark.change.aspect == Aspect::Existence && mark.change.after.is_none();
        let mut tables = BTreeMap::new();
        for Mark { change, descendants, .. } in
            Vec::from_iter(self.marks.all.iter().filter(is_deletion).cloned())
        {
            let things =
                Vec::from_iter([change.of].into_iter().chain(descendants).map(|of| (of, None)));
            match &self.bench.app().host().origins(&things)[..] {
                [Origin::Table(file, steps), descendants @ ..] if !steps.is_empty() => {
                    // The others are children that it inherits, or that go with its table.
                    let own = descendants.iter().filter_map(|origin| match origin {
                        Origin::Table(other, its)
                            if other == file && its.len() == 2 && its[0] == steps[0] =>
                        {
                            Some(its)
                        }
                        _ => None,
                    });
                    tables.extend(
                        own.chain([steps])
                            .map(|steps| ((file.clone(), steps.clone()), change.clone())),
                    );
                }
                [Origin::Code(place), ..] => {
                    self.report.paste(&change.label, place, "// it has been deleted")
                }
                _ => self.marks.all.retain(|mark| mark.change.of != change.of),
            }
        }
        // The last goes first, so that the steps to the others hold.
        let removal = |((file, steps), change): ((_, Vec<_>), Change)| {
            let write = Box::new(move |file: &mut TomlFile| file.remove(&steps));
            (change.clone(), Writing { file: Some(file), subject: change.label, write })
        };
        self.write_marks(tables.into_iter().rev().map(removal).collect());
    }
}
