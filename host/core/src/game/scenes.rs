//! Spawns scene files, has the game follow them, and tells what is wrong with them.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use rekindle_abi::{Entity, Stage};
use rekindle_api::schema::Node;
use rekindle_api::{Error, ErrorKind};

use super::{Exclusive, Game};
use crate::asset_path::normal;
use crate::code::logging::say;
use crate::modules::Build;
use crate::notice::{Change, Notice};
use crate::problem::{Problem, ProblemState};
use crate::reconcile::{SceneNews, follow_templates};
use crate::state::templates::{Template, Use};
use crate::store::{Given, NONE};
use crate::templates::Flaw;

/// A scene with more nodes is forgotten once it has no instance, so that snapshots do not keep every level.
const SMALL_SCENE: usize = 256;

/// What is wrong with the prefabs and the scene files.
#[derive(Default)]
pub struct Standing {
    flaws: RefCell<Vec<Flaw>>,
    pub wanted_types: RefCell<Vec<String>>,
    /// Whether one of those has been registered since the last merge.
    has_new_type: Cell<bool>,
    /// What has been told, and still holds.
    problems: RefCell<Vec<Problem>>,
    warnings: RefCell<BTreeSet<String>>,
}

impl Game {
    pub fn scene_problems(&self) -> Vec<Problem> {
        self.scenes.problems.borrow().clone()
    }

    pub(super) fn note_scene_news(&self, SceneNews { files, flaws, wanted_types }: SceneNews) {
        self.assets.scenes.keep(files);
        self.scenes.flaws.replace(flaws);
        self.scenes.wanted_types.replace(wanted_types);
        self.scenes.has_new_type.set(false);
        if self.assets.scenes.are_in_use() {
            self.modules.schedule.note_work();
        }
    }

    /// Notes that a module has registered a type, which a scene file may wait for.
    pub(super) fn note_type(&self, ty: &Node) {
        let wanted = self.scenes.wanted_types.borrow();
        let is_wanted = |name: &String| wanted.iter().any(|it| name.ends_with(it));
        if is_wanted(&ty.name) || ty.former_names().iter().any(is_wanted) {
            self.scenes.has_new_type.set(true);
            self.modules.schedule.note_work();
        }
    }

    pub(super) fn lacks_a_module(&self) -> bool {
        let (state, builds) = (self.state.own(), self.modules.builds());
        let runs = |module| builds.iter().any(|build| build.id == module);
        state.records.iter().any(|(module, record)| record.joined && !runs(module))
    }

    /// Tells of each flaw that is news.
    pub(super) fn tell_scene_flaws(&self) {
        let (mut problems, mut warnings) = (Vec::<Problem>::new(), BTreeSet::new());
        let mut flaws = self.scenes.flaws.borrow().clone();
        flaws.sort_by_key(|flaw| flaw.waits);
        for Flaw { file, module, message, waits, blocks } in flaws {
            let (mut files, mut reason, mut waits) = (Vec::from_iter(file), message.clone(), waits);
            if files.is_empty() {
                let name = module.map(|module| self.state.own().records[module].name.clone());
                let name = name.as_deref().unwrap_or("rekindle");
                if warnings.insert(message.clone())
                    && !self.scenes.warnings.borrow().contains(&message)
                {
                    say!(warn, target: name, "{message}");
                }
                // The files that use a module's broken prefab cannot be merged either.
                (files, reason, waits) = (blocks, format!("in `{name}`, {message}"), true);
            }
            for path in files.iter().map(|path| self.assets.file_of(path)) {
                if problems.iter().all(|other| other.path != path) {
                    let state = if waits { ProblemState::Waiting } else { ProblemState::Rejected };
                    problems.push(Problem { path, state, reason: reason.clone() });
                }
            }
        }
        self.scenes.warnings.replace(warnings);
        let told = self.scenes.problems.replace(problems.clone());
        for Problem { path, state, reason } in problems.into_iter().filter(|it| !told.contains(it))
        {
            self.notify(&match state {
                ProblemState::Waiting => Notice::Waiting { path, reason },
                _ => Notice::Rejected { path, reason },
            });
        }
    }
}

impl Exclusive<'_> {
    pub fn spawn_scene(&self, caller: &Build, path: &str, waits: bool) -> Result<Entity, Error> {
        let origin = Use::Scene(normal(path)?.into());
        if self.modules.building.get() {
            return self.state_mut()?.declare_instance(origin, (NONE, caller.id), Given::NOTHING);
        }
        let find = || {
            let templates = &self.own_state().templates;
            templates.find(&origin).map(|id| (id, templates.all[id as usize].is_made()))
        };
        if self.state()?.templates.find(&origin).is_none() {
            let is_large = |it: &Template| {
                matches!(it.origin, Use::Scene(_)) && it.base.declared.entities.len() > SMALL_SCENE
            };
            self.own_state().drop_unused_templates(is_large);
            self.merge_templates(std::slice::from_ref(&origin));
            self.settle_templates(std::slice::from_ref(&origin));
        }
        let spawned = match find() {
            Some((id, is_made)) if is_made || waits => {
                self.own_state().instantiate(id, (NONE, caller.id), Given::NOTHING)
            }
            _ => Err(self.refuse_scene(&origin)),
        };
        self.tell_scene_flaws();
        spawned
    }

    fn refuse_scene(&self, origin: &Use) -> Error {
        let flaws = self.scenes.flaws.borrow().clone();
        let error = match flaws.iter().find(|flaw| flaw.blocks.contains(origin.name())) {
            Some(Flaw { file, message, .. }) => {
                format!("{}: {message}", file.as_ref().unwrap_or(origin.name()))
            }
            None => format!("{} cannot be spawned", origin.name()),
        };
        self.own_state().drop_unused_templates(|template| template.origin == *origin);
        self.merge_templates(&[]);
        Error::of(ErrorKind::BadFile, error)
    }

    fn merge_templates(&self, wanted: &[Use]) -> Vec<Change> {
        let read = |path: &str| self.assets.scene_file(path);
        let context = (&self.activity.0.frame, &read as _);
        let outcome = follow_templates(&mut self.own_state(), &self.modules.all(), context, wanted);
        self.assets().load_wanted();
        match outcome {
            Ok((news, changes)) => {
                self.note_scene_news(news);
                changes
            }
            Err(error) => {
                say!(error, target: "rekindle", "the scene files were not merged: {error}");
                Vec::new()
            }
        }
    }

    /// Mends what the host can of the flaws that a merge has left, and gives what that has changed.
    pub(super) fn settle_templates(&self, wanted: &[Use]) -> Vec<Change> {
        let flawed: BTreeSet<Rc<str>> =
            self.scenes.flaws.borrow().iter().flat_map(|flaw| flaw.blocks.clone()).collect();
        if self.scenes.flaws.borrow().is_empty() {
            return Vec::new();
        }
        // What is wrong with a file that the game no longer uses is nobody's problem.
        let is_flawed = |it: &Template| it.origin.file().is_some_and(|path| flawed.contains(path));
        let has_dropped = self.own_state().drop_unused_templates(is_flawed);
        // In an export, any module would answer for all. Plugins come last in module order.
        for build in self.modules.all().iter().rev().filter(|build| !build.is_root()) {
            if self.wanted_types().is_empty() {
                break;
            }
            if let Err(failure) = build.instance.invoke(Stage::REGISTER_WANTED, self.proof) {
                failure.log(build.name(), "registering the types of a scene file");
            }
        }
        let has_files = self.assets.read_missing_scenes();
        match has_dropped || has_files || self.scenes.has_new_type.get() {
            true => self.merge_templates(wanted),
            false => Vec::new(),
        }
    }

    /// Merges the scene files that have been saved.
    pub fn follow_scene_files(&self) {
        let changed = self.assets.read_changed_scenes();
        if changed.is_empty() {
            return;
        }
        let mut changes = self.merge_templates(&[]);
        changes.extend(self.settle_templates(&[]));
        // A save that has not mended a file is told of again.
        let files = Vec::from_iter(changed.iter().map(|path| self.assets.file_of(path)));
        self.scenes.problems.borrow_mut().retain(|problem| !files.contains(&problem.path));
        for (_, path) in
            changed.iter().zip(files).filter(|(path, _)| self.assets.scenes.is_merged(path))
        {
            self.notify(&Notice::Merged { path, changes: std::mem::take(&mut changes) });
        }
        self.tell_scene_flaws();
    }

    /// A frame's part in following the files, and the types that they wait for.
    pub(super) fn attend_to_scenes(&self) {
        if self.assets.scenes.is_due() && self.assets.arrive_freely() {
            self.follow_scene_files();
        }
        if self.scenes.has_new_type.get() {
            self.merge_templates(&[]);
            self.tell_scene_flaws();
        }
    }
}

impl Game {
    /// The names in scene files that no type has answered to yet.
    pub(super) fn wanted_types(&self) -> Vec<String> {
        let (state, mut wanted) = (self.state.own(), self.scenes.wanted_types.borrow().clone());
        let with_code =
            || state.types.iter().filter(|(_, entry)| entry.users.iter().any(|user| user.strong));
        wanted.retain(|name| {
            !with_code().any(|(_, entry)| entry.name.rsplit("::").next() == Some(name))
        });
        wanted
    }
}
