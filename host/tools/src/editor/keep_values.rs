//! The round of Keep that writes components and resources.
//!
//! A file cannot say everything. A mod may go over the value, two instances of one declaration may have been given
//! different ones, and an entity of another scene has no name there. So the game reads back what was written. If a
//! value has not come out as it was meant, the files are put back and written without it.

use std::rc::Rc;

use anyhow::{Result, bail, ensure};
use rekindle::prelude::*;
use rekindle::{Origin, Provenance, Value};

use super::MAX_STEPS;
use super::changes::{Aspect, address, changes_between};
use super::component::Component;
use super::keep::{Keeping, Writing, why_undeclared};
use super::marks::Mark;
use super::toml_file::TomlFile;
use super::values::is_same;

const NOT_SAID: &str = "its file cannot say that: a mod goes over the value, another instance has been given \
                        another, or it is an entity of another scene";

/// A component or a resource with marks.
struct Whole {
    of: Provenance,
    ty: String,
    subject: String,
    marks: Vec<Mark>,
    is_retried: bool,
}

pub fn keep_values(keeping: &mut Keeping<'_>) {
    let wholes = marked_wholes(keeping);
    let app = keeping.bench.app();
    let lives =
        Vec::from_iter(wholes.iter().map(|it| (it.of, it.ty.clone(), live(app, it.of, &it.ty))));
    write_all_that_can_be_said(keeping, wholes);

    // A vector or a list is merged whole, but what play has done to the rest of it is to stay.
    for (of, ty, before) in lives {
        let now = live(keeping.bench.app(), of, &ty);
        for change in changes_between((of, &ty, ""), "", [now, before]) {
            let _ = keeping.bench.apply(&change.edit());
        }
    }
}

fn live(app: &mut App, of: Provenance, ty: &str) -> Option<Value> {
    app.host().shown_value(&address(of.entity, ty, "")).ok()
}

fn write_all_that_can_be_said(keeping: &mut Keeping<'_>, mut wholes: Vec<Whole>) {
    loop {
        let mut failed = Vec::new();
        let is_done = keeping.attempt(|keeping| {
            failed = write(keeping, &wholes);
            failed.is_empty()
        });
        if is_done {
            return;
        }
        for at in failed.into_iter().rev() {
            // An entry may have been removed for a value that no longer holds without it.
            let additions = keeping.marks.additions.remove(&wholes[at].key());
            if additions.is_none_or(|it| it.borrow().is_empty()) || wholes[at].is_retried {
                keeping.report.leave(&wholes.remove(at).subject, NOT_SAID);
            } else {
                wholes[at].is_retried = true;
            }
        }
    }
}

impl Whole {
    fn key(&self) -> (Entity, String) {
        (self.of.entity, self.ty.clone())
    }

    fn declared(&self, app: &mut App) -> Option<Value> {
        app.host().declared_value(self.of, &self.ty, "")
    }

    /// Whether its declaration agrees with a value in all the marked parts.
    fn is_declared_as(&self, app: &mut App, meant: Option<&Value>) -> bool {
        let declared = self.declared(app);
        self.marks.iter().filter_map(|mark| mark.path.as_ref()).all(|path| {
            is_same(
                declared.as_ref().and_then(|it| it.get(path)),
                meant.and_then(|it| it.get(path)),
            )
        })
    }
}

fn marked_wholes(keeping: &Keeping<'_>) -> Vec<Whole> {
    let mut wholes: Vec<Whole> = Vec::new();
    for mark in keeping.marked(|_| true) {
        let (change, of) = (&mark.change, mark.change.of);
        let Aspect::Value { ty, path } = &change.aspect else { continue };
        match wholes.iter_mut().find(|it| it.of == of && it.ty == *ty) {
            Some(whole) => whole.marks.push(mark),
            None => {
                let subject = change.label.strip_suffix(path).unwrap_or(&change.label);
                let (ty, subject) = (ty.clone(), subject.trim_end_matches('.').into());
                wholes.push(Whole { of, ty, subject, marks: vec![mark], is_retried: false });
            }
        }
    }
    wholes
}

/// Gives the positions of those that have not come out as they were meant. If there are none, the marks end.
fn write(keeping: &mut Keeping<'_>, wholes: &[Whole]) -> Vec<usize> {
    let things = wholes.iter().map(|whole| {
        (whole.of, Some((&*whole.ty, whole.marks[0].path.as_deref().unwrap_or_default())))
    });
    let origins = keeping.bench.app().host().origins(&Vec::from_iter(things));
    let (mut writings, mut planned) = (Vec::new(), Vec::new());
    for (at, (whole, origin)) in wholes.iter().zip(origins).enumerate() {
        let old = whole.declared(keeping.bench.app());
        let new = keeping.marks.intended(whole.of.entity, &whole.ty, old.clone());
        match plan(keeping, whole, origin, [old, new.clone()]) {
            Ok(Some(writing)) => {
                writings.push(writing);
                planned.push((at, new));
            }
            Ok(None) => {}
            Err(error) => keeping.report.leave(&whole.subject, error),
        }
    }
    // The game takes the new values from the files, so that undoing the edit there brings the former ones back.
    for mark in planned.iter().flat_map(|(at, _)| &wholes[*at].marks).rev() {
        let _ = keeping.bench.apply(&mark.change.clone().opposite().edit());
    }
    let are_done = keeping.write(writings);
    let written =
        Vec::from_iter(planned.into_iter().zip(are_done).filter(|it| it.1).map(|it| it.0));

    let app = keeping.bench.app();
    let is_wrong =
        |(at, new): &&(usize, Option<Value>)| !wholes[*at].is_declared_as(app, new.as_ref());
    let failed = Vec::from_iter(written.iter().filter(is_wrong).map(|(at, _)| *at));
    if failed.is_empty() {
        let marks = &mut *keeping.marks;
        for whole in written.iter().map(|(at, _)| &wholes[*at]) {
            marks
                .kept
                .extend(marks.all.extract_if(.., |mark| mark.change.is_to(whole.of, &whole.ty)));
        }
        marks.kept.drain(..marks.kept.len().saturating_sub(MAX_STEPS));
    }
    failed
}

/// There is no writing for a value that has to be pasted.
fn plan(
    keeping: &mut Keeping<'_>,
    whole: &Whole,
    origin: Origin,
    [old, new]: [Option<Value>; 2],
) -> Result<Option<Writing>> {
    let (app, is_resource) = (keeping.bench.app(), whole.of.entity == Entity::NONE);
    if if is_resource { old.is_none() } else { origin == Origin::Play } {
        bail!(why_undeclared(app, whole.of));
    }
    let removes = |mark: &Mark| mark.meant.is_none() && mark.path.as_deref() == Some("");
    ensure!(
        new.is_some() || whole.marks.iter().any(removes),
        "play has made or moved the part that you changed, so it has no place in the declaration"
    );
    let component = Component::of(app, &whole.ty, old, new)?;
    let (file, steps) = match origin {
        Origin::Table(file, steps) => (Some(file), steps),
        Origin::Code(place) => {
            keeping.report.paste(&whole.subject, &place, &component.rust_text());
            return Ok(None);
        }
        Origin::Play => (None, Vec::new()),
    };
    let additions = Rc::clone(keeping.marks.additions.entry(whole.key()).or_default());
    let component = component.for_file(app, (file.as_deref(), &steps), additions);
    let write = move |file: &mut TomlFile| match is_resource {
        true => component.write_resource(file),
        false => component.write(file.table(&steps)?),
    };
    Ok(Some(Writing { file, subject: whole.subject.clone(), write: Box::new(write) }))
}
