//! The place that a sequence has got to, and how it follows an edit to the steps.

use std::collections::BTreeSet;

use crate::{Reflect, Value};

/// What can be told of a step without its code.
#[derive(Reflect, Clone, PartialEq)]
#[reflect(name = "rekindle::SequenceStep")]
pub(super) struct StepOutline {
    pub name: String,
    pub kind: StepKind,
    pub seconds: f32,
}

#[derive(Reflect, Clone, Copy, PartialEq)]
#[reflect(name = "rekindle::SequenceStepKind")]
pub(super) enum StepKind {
    Run,
    Wait,
    WaitUntil,
    Tween,
}

/// The default is that of a sequence which is yet to find its first step.
#[derive(Reflect, Default)]
#[reflect(name = "rekindle::SequencePlace")]
pub(super) struct Place {
    /// The name of the running step.
    step: String,
    /// Whether that step has had a frame, and the seconds that it has had.
    pub has_begun: bool,
    pub elapsed: f64,
    /// The value that its tween starts from.
    pub from: Option<Value>,
    /// All steps, as they were when the sequence last ran.
    steps: Vec<StepOutline>,
}

impl Place {
    /// The position of the running step among today's steps, or their number if none is left.
    pub fn locate(&mut self, steps: &[StepOutline]) -> Result<usize, String> {
        let at = match position_of(&self.steps, &self.step) {
            Some(at) if self.steps == steps => return Ok(at),
            None if !self.steps.is_empty() => {
                return Err(format!("the sequence has no step `{}`; play it anew", self.step));
            }
            at => at,
        };
        let old = std::mem::replace(&mut self.steps, steps.to_vec());
        match at.map_or(Successor::Next(0), |at| successor(&old, at, steps)) {
            Successor::Same(now) => {
                self.step.clone_from(&steps[now].name);
                Ok(now)
            }
            Successor::Next(now) => {
                self.go_to(now);
                Ok(now)
            }
        }
    }

    /// Whether [`locate`](Self::locate) has placed it among these steps.
    pub fn is_among(&self, steps: &[StepOutline]) -> bool {
        self.steps.len() == steps.len()
    }

    /// Goes to the start of a step.
    pub fn go_to(&mut self, at: usize) {
        self.step.clear();
        self.step.push_str(self.steps.get(at).map_or("", |step| &step.name));
        (self.has_begun, self.elapsed, self.from) = (false, 0.0, None);
    }
}

fn position_of(steps: &[StepOutline], name: &str) -> Option<usize> {
    steps.iter().position(|step| step.name == name)
}

/// Where a sequence goes on among the new steps.
enum Successor {
    /// This is its step, which keeps its time.
    Same(usize),
    /// Its step is gone, and this one begins.
    Next(usize),
}

/// Follows the step `old[at]` through an edit.
///
/// Say `a b c d` becomes `a x d` while `c` runs. `b c` are the *gone* steps around it, and `x` is the
/// *new* one between the same neighbours. If `x` is what `c` was, `c` has been renamed. If it is what
/// `b` was, `c` has been removed, and `d` is next.
fn successor(old: &[StepOutline], at: usize, new: &[StepOutline]) -> Successor {
    let running = &old[at];
    if let Some(now) = position_of(new, &running.name) {
        let is_same = new[now].kind == running.kind;
        return if is_same { Successor::Same(now) } else { Successor::Next(now) };
    }

    let [old_names, new_names] =
        [old, new].map(|steps| BTreeSet::from_iter(steps.iter().map(|step| &*step.name)));
    let is_gone = |step: &&StepOutline| !new_names.contains(&*step.name);
    let is_new = |step: &&StepOutline| !old_names.contains(&*step.name);
    let gone_start = at - old[..at].iter().rev().take_while(is_gone).count();
    let gone_end = at + old[at..].iter().take_while(is_gone).count();
    let gone = &old[gone_start..gone_end];

    let position_now = |step: &StepOutline| position_of(new, &step.name);
    let next_survivor = old.get(gone_end).and_then(position_now).unwrap_or(new.len());
    let after_previous = old[..gone_start].last().and_then(position_now).map_or(0, |at| at + 1);
    // The two are one stretch, unless the edit has also moved a neighbour.
    let stretches = [
        next_survivor - new[..next_survivor].iter().rev().take_while(is_new).count()..next_survivor,
        after_previous..after_previous + new[after_previous..].iter().take_while(is_new).count(),
    ];
    let [before_next, after_previous] = stretches.map(|stretch| {
        match renamed_or_next(gone, at - gone_start, &new[stretch.clone()]) {
            Successor::Same(now) => Successor::Same(stretch.start + now),
            Successor::Next(now) => Successor::Next(stretch.start + now),
        }
    });
    match (before_next, after_previous) {
        (Successor::Next(_), renamed @ Successor::Same(_)) => renamed,
        (found, _) => found,
    }
}

/// Finds `gone[at]` among the new steps that stand in the place of the gone ones.
///
/// They are paired in order. A step takes the first that has its kind and its length. Failing that,
/// it takes the first of its kind which no later step has such a claim to.
fn renamed_or_next(gone: &[StepOutline], at: usize, new: &[StepOutline]) -> Successor {
    let is_twin = |one: &StepOutline, other: &StepOutline| {
        (one.kind, one.seconds) == (other.kind, other.seconds)
    };
    let mut unpaired = 0;
    for (position, step) in gone.iter().enumerate().take(at + 1) {
        let is_claimed =
            |it: &StepOutline| gone[position + 1..].iter().any(|later| is_twin(later, it));
        let rest = &new[unpaired..];
        let twin = rest.iter().position(|it| is_twin(step, it));
        let of_its_kind = || rest.iter().position(|it| it.kind == step.kind && !is_claimed(it));
        if let Some(found) = twin.or_else(of_its_kind) {
            if position == at {
                return Successor::Same(unpaired + found);
            }
            unpaired += found + 1;
        }
    }
    Successor::Next(unpaired)
}
