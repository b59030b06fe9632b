//! Writes what is marked to where it is declared.
//!
//! It goes in rounds, and the game merges the files after each: new entities, names, values, parents, deletions. An
//! entity is known by its name or else by its values, so no round changes both.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail, ensure};
use rekindle::prelude::*;
use rekindle::{Origin, Provenance, Settings, Value};
use serde_json::{Value as Json, json};

use super::changes::{Aspect, Change, name_of};
use super::component::Component;
use super::marks::{Mark, Marks};
use super::structure::{PlanStructure, Write, rename, reparent};
use super::toml_file::TomlFile;
use super::values::is_same;
use super::{Workbench, adding};
use crate::control::Outcome;

/// What has come of the marks.
#[derive(Default)]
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
}

/// A change to one file, under the name by which the report knows it.
pub struct Writing {
    /// A scene file's path in the asset folder, or none for `rekindle.toml`.
    pub file: Option<String>,
    pub subject: String,
    pub write: Write,
}

const MADE_BY_PLAY: &str = "play has made it, and nothing declares it; make it a prefab";

pub fn keep(bench: &mut dyn Workbench, marks: &mut Marks) -> Report {
    bench.merge_scenes();
    if marks.changes().any(|change| change.of.entity == Entity::NONE) {
        bench.merge_settings();
    }
    marks.drop_overtaken(bench.app());
    let mut keeping = Keeping { bench, marks, report: Report::default() };
    adding::add_entities(&mut keeping);
    keeping.structure(Aspect::Name, rename);
    keeping.values();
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
        }
        are_done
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
            return TomlFile::open(settings.path().into());
        };
        let (path, merged) = self.bench.app().host().scene_file(scene);
        let merged =
            merged.with_context(|| format!("{} is broken; mend it first", path.display()))?;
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
    fn marked(&self, is_chosen: impl Fn(&Change) -> bool) -> Vec<Mark> {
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
            self.marks.all.retain(|mark| !mark.change.has_subject_of(change));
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
                Origin::Play => self.report.leave(&change.label, MADE_BY_PLAY),
            }
        }
        self.write_marks(writings);
    }

    fn values(&mut self) {
        let marks = self.marked(|change| matches!(change.aspect, Aspect::Value { .. }));
        let mut wholes: Vec<(Provenance, &str, &str, &str)> = Vec::new();
        for Mark { change, .. } in &marks {
            if let Aspect::Value { ty, path } = &change.aspect
                && !wholes.iter().any(|it| (it.0, it.1) == (change.of, ty))
            {
                let subject =
                    change.label.strip_suffix(path).unwrap_or(&change.label).trim_end_matches('.');
                wholes.push((change.of, ty, path, subject));
            }
        }
        let app = self.bench.app();
        let origins =
            app.host().origins(&Vec::from_iter(wholes.iter().map(|it| (it.0, Some((it.1, it.2))))));
        let (mut writings, mut expected) = (Vec::new(), Vec::new());
        for ((of, ty, _, subject), origin) in wholes.into_iter().zip(origins) {
            let old = self.bench.app().host().declared_value(of, ty, "");
            let new = self.marks.intended(of.entity, ty, old.clone());
            match self.plan_value(of, ty, subject, origin, [old, new.clone()]) {
                Ok(Some(writing)) => {
                    writings.push(writing);
                    expected.push((of, ty, subject, new));
                }
                Ok(None) => {}
                Err(error) => self.report.leave(subject, error),
            }
        }
        // The game takes the new values from the files, so that undoing the edit there brings the former ones back.
        let is_written = |it: &&Change| expected.iter().any(|(of, ty, ..)| it.is_to(*of, ty));
        let changes = Vec::from_iter(marks.iter().map(|mark| &mark.change).filter(is_written));
        self.make_live(changes.iter().rev().map(|&change| change.clone().opposite()));
        let are_done = self.write(writings);
        self.make_live(changes.into_iter().cloned());

        for ((of, ty, subject, new), _) in expected.into_iter().zip(are_done).filter(|it| it.1) {
            if !is_same(self.bench.app().host().declared_value(of, ty, "").as_ref(), new.as_ref()) {
                self.report.leave(
                    subject,
                    "another declaration goes over that one, such as a prefab's or a mod's",
                );
            }
            self.marks.all.retain(|mark| !mark.change.is_to(of, ty));
        }
    }

    /// Makes those of these changes to the game that play has left a place for.
    fn make_live(&mut self, changes: impl Iterator<Item = Change>) {
        changes.for_each(|change| _ = self.bench.apply(&change.edit()));
    }

    /// There is no writing for a value that has to be pasted.
    fn plan_value(
        &mut self,
        of: Provenance,
        ty: &str,
        subject: &str,
        origin: Origin,
        [old, new]: [Option<Value>; 2],
    ) -> Result<Option<Writing>> {
        let is_removed = self.marks.changes().any(|it| {
            it.of == of
                && it.after.is_none()
                && it.aspect == Aspect::Value { ty: ty.into(), path: String::new() }
        });
        let is_resource = of.entity == Entity::NONE;
        ensure!(if is_resource { old.is_some() } else { origin != Origin::Play }, MADE_BY_PLAY);
        ensure!(
            new.is_some() || is_removed,
            "play has made the part that you changed, and nothing declares it"
        );
        let component = Component::of(self.bench.app(), ty, old, new)?;
        let (file, steps) = match origin {
            Origin::Table(file, steps) => (Some(file), steps),
            Origin::Code(place) => {
                self.report.paste(subject, &place, &component.rust_text());
                return Ok(None);
            }
            Origin::Play => (None, Vec::new()),
        };
        let component = component.for_file(self.bench.app());
        let write = move |file: &mut TomlFile| match is_resource {
            true => component.write_resource(file),
            false => component.write(file.table(&steps)?),
        };
        Ok(Some(Writing { file, subject: subject.into(), write: Box::new(write) }))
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
