//! The rules of `docs/state.md`, as a model that a random game is checked against after each step.
//!
//! | Rule | Steps |
//! |---|---|
//! | Undo is whole | `edit`, `undo`, with any other steps between |
//! | Only an edit is an edit | `reload_unchanged`, `restart`, `crash`, `lose_module` |
//! | A thing is known by what it is | `edit`, `switch_system`, `restart` under another name |
//! | A stored game is its player's | `patch` |
//! | The past follows every migration | `mark`, `seek` |
//! | A change is signalled only when there is one | `edit_asset`, and every other step |
//!
//! A game's entities come from `build`, from prefabs, from scene files and from play.
//!
//! The rules on files and on what outlasts a crash need a process, and have end-to-end tests.

mod program;
mod scene_file;
mod shapes;
mod state;

use std::collections::BTreeSet;
use std::path::Path;

use crate::edits::model::Ty;
use crate::support::*;
use program::{
    Compiled, Form, Level, Losses, Program, RESOURCES, SPAWNED, SUPPORTS, SYSTEMS, Spawn, TYPES,
    ValueEdit,
};
use scene_file::{SCENE_FILES, write_scene_files};
use shapes::{Dice, nudge, part_mut, random_path, random_value};
use state::{Occasion, State};

const STEPS: usize = 30;

#[test]
fn random_games_keep_the_rules() {
    let assets = tempfile::tempdir().unwrap();
    let mut counts = Counts::default();
    for_seeds(250, |rng| {
        let mut trial = Trial::new(Dice::new(rng), assets.path(), &mut counts);
        for _ in 0..STEPS {
            trial.step();
            trial.check();
        }
        drop(trial);
        assert_eq!(Token::alive(), 0);
    });
    println!("{counts:?}");
    let Counts { edits, undos, refusals, seeks, patches } = counts;
    assert!(edits > 1000 && undos > 300 && refusals > 2 && seeks > 50 && patches > 100);
}

/// How often the steps that need luck have happened.
#[derive(Default, Debug)]
struct Counts {
    edits: u64,
    undos: u64,
    refusals: u64,
    seeks: u64,
    patches: u64,
}

struct Trial<'a> {
    dice: Dice<'a>,
    app: App,
    program: Program,
    state: State,
    /// The versions that can be gone back to, each with any edit to a value that followed it.
    undoable: Vec<(Program, Option<ValueEdit>)>,
    losses: Losses,
    /// A moment of the past, as the host keeps it and as it should be.
    past: Option<(Vec<u8>, State)>,
    systems_off: BTreeSet<usize>,
    assets: &'a Path,
    /// The number in the asset's file, and the number and the version that the game has seen.
    level: u32,
    seen_level: (u32, u64),
    /// The same in the moment of the past.
    marked_level: (u32, u64),
    counts: &'a mut Counts,
    /// What has been done, for the message of a failure.
    log: Vec<String>,
}

impl Drop for Trial<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.log.join("\n"));
        }
    }
}

impl<'a> Trial<'a> {
    fn new(mut dice: Dice<'a>, assets: &'a Path, counts: &'a mut Counts) -> Self {
        let (program, mut state) = (Program::random(&mut dice), State::default());
        state.follow(&program, None, Occasion::Edit);
        state.gold = 5;
        std::fs::write(assets.join("one.level"), "1").unwrap();
        write_scene_files(&program, assets);
        let mut trial = Self {
            dice,
            app: game(),
            program,
            state,
            undoable: Vec::new(),
            losses: Losses::new(),
            past: None,
            systems_off: BTreeSet::new(),
            assets,
            level: 1,
            seen_level: (1, 1),
            marked_level: (1, 1),
            counts,
            log: Vec::new(),
        };
        trial.start(|_| {});
        trial.check();
        trial
    }

    fn step(&mut self) {
        // Each has its weight and its name.
        let steps: [(_, _, fn(&mut Self)); _] = [
            (12, "edit", Self::edit),
            (7, "undo", Self::undo),
            (10, "nudge", Self::nudge),
            (1, "replace", Self::replace),
            (3, "spawn or despawn", Self::change_scene),
            (1, "switch system", Self::switch_system),
            (1, "reload unchanged", Self::reload_unchanged),
            (2, "restart", Self::restart),
            (1, "crash", Self::crash),
            (1, "lose module", Self::lose_module),
            (2, "patch", Self::patch),
            (2, "mark", Self::mark),
            (2, "seek", Self::seek),
            (1, "edit asset", Self::edit_asset),
        ];
        let all = steps.iter().flat_map(|step| std::iter::repeat_n(step, step.0));
        let (_, name, step) = self.dice.pick(all).unwrap();
        self.log.push(name.to_string());
        step(self);
    }

    /// Runs a frame, and compares all that the game's code can see with the model.
    fn check(&mut self) {
        self.app.host().wait_for_assets();
        self.app.update(STEP);
        self.find_new_scene_entities();

        let Self { app, program, state, .. } = self;
        assert_eq!(app.host().scene_problems(), []);
        let present = state.present(program);
        assert_eq!(app.scene.len(), present.len() - 1 + SCENE_FILES.len());
        for (thing, name, types) in present.into_iter().filter(|it| it.0 != RESOURCES) {
            let in_build = SPAWNED.with_borrow(|all| all.get(&thing).copied());
            let id = *state.ids.entry(thing).or_insert_with(|| in_build.unwrap());
            let is_builds = |it: &Spawn| it.form != Form::Scene && it.things.contains(&thing);
            let has_its_id = in_build == Some(id) || !program.spawns.iter().any(is_builds);
            assert!(has_its_id, "{thing} has another id");
            assert_eq!(app.scene.name(id).unwrap_or_default(), name);
            let mut types: Vec<_> = types.into_iter().map(|ty| program.type_name(ty)).collect();
            types.sort_unstable();
            assert_eq!(app.host().components(id), types, "those of {id}");
        }
        for place in state.visible(program) {
            let (address, expected) =
                (state.address(program, place), state.shown(program, place).unwrap());
            let found = app.get_value(&address).unwrap();
            assert!(found == expected, "{address} is\n{found}\nand should be\n{expected}");
        }
        assert_eq!(shown(app, "Purse.0"), state.gold.to_string());

        let systems = app
            .systems()
            .all()
            .into_iter()
            .filter(|it| it.name != "listen")
            .map(|it| (it.name, it.enabled));
        let expected =
            program.systems.iter().map(|at| (SYSTEMS[*at].into(), !self.systems_off.contains(at)));
        assert_eq!(Vec::from_iter(systems), Vec::from_iter(expected));
        self.check_asset();
    }

    /// Nothing tells which ids a scene file's entities get, so a new one is found by its values.
    fn find_new_scene_entities(&mut self) {
        let Self { app, program, state, .. } = self;
        for spawn in program.spawns.iter().filter(|spawn| spawn.form == Form::Scene) {
            let top = app.scene.find(SCENE_FILES[spawn.module]).unwrap();
            for &thing in &spawn.things {
                let is_it = |entity: &&Entity| {
                    let has_value = |&ty| {
                        let found = app.get_value(&format!("{entity}/{}", program.type_name(ty)));
                        found.ok() == state.shown(program, (thing, ty))
                    };
                    !state.ids.values().any(|id| id == *entity)
                        && spawn.values.keys().all(has_value)
                };
                let id =
                    state.ids.get(&thing).or_else(|| app.scene.children(top).iter().find(is_it));
                state.ids.insert(thing, *id.expect("a scene should have a new entity"));
            }
        }
    }

    fn check_asset(&mut self) {
        let (app, has_changed) = (&self.app, self.seen_level.0 != self.level);
        self.seen_level = (self.level, self.seen_level.1 + u64::from(has_changed));
        let handle = app.assets.load::<Level>("one.level");
        let found = (app.assets.get(handle).unwrap().0, app.assets.info(handle).unwrap().version);
        assert_eq!(found, self.seen_level);
        assert_eq!(notes(), if has_changed { "changed" } else { "" });
    }
}

/// Play.
impl Trial<'_> {
    fn play(&mut self, change: impl FnOnce(&mut Dice<'_>, &Ty, &mut Value)) {
        let Self { dice, state, program, .. } = self;
        let place = dice.pick(state.visible(program)).unwrap();
        dice.playing = true;
        change(
            dice,
            &program.types[place.1],
            state.values.get_mut(&place).unwrap().as_mut().unwrap(),
        );
        self.write(place);
    }

    fn write(&mut self, place: (u32, usize)) {
        let (address, value) =
            (self.state.address(&self.program, place), self.state.shown(&self.program, place));
        self.log.push(format!("  {address} = {}", value.as_ref().unwrap()));
        self.app.set_value(&address, &value.unwrap()).unwrap();
    }

    fn nudge(&mut self) {
        (0..3).for_each(|_| self.play(nudge));
        self.state.gold = self.dice.unique();
        self.app.set_value("Purse.0", &Value::Int(self.state.gold.into())).unwrap();
    }

    /// Puts other items or another variant in some place. Those have no past to go back to.
    fn replace(&mut self) {
        self.play(|dice, ty, value| {
            let path = random_path(dice, ty);
            let ty = &path.last().unwrap().of;
            if !matches!(ty, Ty::Array(..)) {
                *part_mut(value, &path) = random_value(dice, ty);
            }
        });
        self.undoable.clear();
    }

    fn change_scene(&mut self) {
        let Self { dice, state, program, app, .. } = self;
        let place @ (thing, _) = dice.pick(state.visible(program)).unwrap();
        let prefab = dice.pick(program.spawns.iter().filter(|spawn| spawn.form == Form::Prefab));
        match dice.below(4) {
            0 if thing != RESOURCES => {
                assert!(app.scene.despawn(state.ids[&thing]));
                state.dead.insert(thing);
            }
            1 if thing != RESOURCES => {
                assert!(app.remove_value(&state.address(program, place)).unwrap());
                state.values.insert(place, None);
            }
            // An undo would give a new entity's fields their defaults, which an enum lacks.
            _ if !self.undoable.is_empty() => {}
            2 if let Some(spawn) = prefab => {
                let thing = dice.unique();
                state.ids.insert(thing, app.scene.spawn_prefab(&spawn.prefab(), ()));
                state.instances.insert(thing, spawn.clone());
                state.follow(program, None, Occasion::Edit);
            }
            _ => {
                let (thing, ty) = (dice.unique(), dice.below(TYPES));
                state.born.insert(thing);
                state.ids.insert(thing, app.scene.spawn("", ()));
                state.values.insert((thing, ty), Some(random_value(dice, &program.types[ty])));
                self.write((thing, ty));
            }
        }
    }

    fn switch_system(&mut self) {
        let Some(&system) = self.dice.pick(&self.program.systems) else { return };
        let on = self.systems_off.remove(&system);
        if !on {
            self.systems_off.insert(system);
        }
        self.app.systems().set_enabled(SYSTEMS[system], on).unwrap();
    }
}

/// Edits.
impl Trial<'_> {
    fn edited(&mut self) -> Option<(Program, Option<ValueEdit>)> {
        let mut next = self.program.clone();
        self.dice.playing = false;
        let edit = next.edit(&mut self.dice, &self.losses);
        (next != self.program && next.compiles()).then_some((next, edit))
    }

    fn edit(&mut self) {
        let Some((next, edit)) = self.edited() else { return };
        let former = self.program.clone();
        if self.reload(next, edit.as_ref(), Occasion::Edit) {
            self.undoable.push((former, edit));
            self.counts.edits += 1;
        }
    }

    fn undo(&mut self) {
        let Some((mut former, edit)) = self.undoable.pop() else { return };
        former.renamings = self.program.renamings;
        assert!(former.compiles());
        match self.reload(former, edit.as_ref(), Occasion::Undo) {
            true => self.counts.undos += 1,
            false => self.undoable.clear(),
        }
    }

    /// Reloads the module that differs, and says whether that was to succeed.
    fn reload(&mut self, next: Program, edit: Option<&ValueEdit>, occasion: Occasion) -> bool {
        let mut state = self.state.clone();
        let exact = state.follow(&next, edit, occasion);
        let module = usize::from(next.source_of(0) == self.program.source_of(0));
        if !state.fits(&next) {
            let compiled = Compiled(next, module);
            assert_mentions(refused(&mut self.app, compiled), &["cannot be kept"]);
            assert!(self.program.compiles());
            // The refused build was given the same ids, or else gave them back.
            self.reload_unchanged();
            self.counts.refusals += 1;
            return false;
        }
        // The code and the files are saved one after the other, and an undo takes them back in turn.
        let mut past = self.past.take().map(|(snapshot, state)| (Ok(snapshot), state));
        let mut report = Vec::new();
        assert!(self.program.compiles());
        for is_code in if occasion == Occasion::Undo { [false, true] } else { [true, false] } {
            if is_code {
                assert!(next.compiles());
                report.extend(reload(&mut self.app, Compiled(next.clone(), module)));
            } else {
                write_scene_files(&next, self.assets);
                self.app.host().reload_scenes();
                report.extend(last_report());
            }
            past =
                past.map(|(snapshot, state)| (snapshot.and_then(|it| self.upgraded(&it)), state));
        }
        self.log.extend(report.iter().map(|change| format!("  {change}")));
        self.program.note_losses(&next, &mut self.losses);
        (self.program, self.state) = (next, state);
        if !exact {
            self.undoable.clear();
        }

        if let Some((outcome, mut state)) = past {
            let exact = state.follow(&self.program, edit, occasion);
            assert_eq!(outcome.is_ok(), state.fits(&self.program), "{:?}", outcome.err());
            self.past = outcome.ok().filter(|_| exact).zip(Some(state));
        }
        true
    }

    fn upgraded(&mut self, snapshot: &[u8]) -> Result<Vec<u8>, Error> {
        let mut upgraded = Vec::new();
        self.app.host().upgrade_snapshot(snapshot, &mut |part| upgraded.extend(part))?;
        Ok(upgraded)
    }

    fn reload_unchanged(&mut self) {
        for module in 0..2 {
            assert_eq!(reload(&mut self.app, Compiled(self.program.clone(), module)), []);
        }
    }

    fn edit_asset(&mut self) {
        self.level += u32::from(self.dice.rng.bool());
        let text = format!("{}{}", self.level, " ".repeat(self.dice.below(4)));
        std::fs::write(self.assets.join("one.level"), text).unwrap();
        self.reload_unchanged();
    }
}

/// Saves, restarts and the past.
impl Trial<'_> {
    /// Starts a new process, which `open`s its state either before or after its modules come.
    fn start(&mut self, open: impl Fn(&mut App)) {
        (self.app, self.systems_off) = (game(), BTreeSet::new());
        let (app, first) = (&mut self.app, self.dice.rng.bool());
        app.host().set_asset_watching(false);
        app.host().set_asset_dir(self.assets);
        let settings = vec![("Purse.0".into(), Value::Int(5))];
        match self.log.is_empty() || self.dice.below(3) > 0 {
            true => app.host().set_overrides(settings.clone()).unwrap(),
            false => app.host().doubt_overrides(),
        }
        if first {
            open(app);
        }
        for (number, support) in SUPPORTS.into_iter().enumerate() {
            app.add_module(module(support, |_| {}))
                .add_module(Compiled(self.program.clone(), number));
        }
        if !first {
            open(app);
        }
        app.host().set_overrides(settings).unwrap();
        app.add_module(module("listener", |app| {
            let listen = |app: &mut App| {
                app.events.read::<AssetChanged>().iter().for_each(|_| note("changed"))
            };
            app.add_system(Schedule::Last, listen).named("listen");
        }));
    }

    fn restart(&mut self) {
        let saved = self.app.snapshot().unwrap();
        if self.dice.below(3) == 0 {
            self.program.rename_module(self.dice.below(2));
        }
        self.start(|app| app.restore(&saved).unwrap());
    }

    fn crash(&mut self) {
        let checkpoint = self.app.snapshot().unwrap();
        self.start(|app| app.host().restore_past(&checkpoint).unwrap());
    }

    fn lose_module(&mut self) {
        let support = SUPPORTS[self.dice.below(2)];
        assert!(self.app.remove_module(support));
        self.app.update(STEP);
        if self.dice.rng.bool() {
            let saved = self.app.snapshot().unwrap();
            self.app.restore(&saved).unwrap();
        }
        self.app.add_module(module(support, |_| {}));
    }

    /// Opens the game with code that was edited while it was stored.
    fn patch(&mut self) {
        let saved = self.app.snapshot().unwrap();
        let Some((next, edit)) = self.edited() else { return };
        let mut state = self.state.clone();
        state.follow(&next, edit.as_ref(), Occasion::Patch);
        if !state.fits(&next) {
            return assert!(self.program.compiles());
        }
        self.log.push(format!("  {edit:?}"));
        self.program.note_losses(&next, &mut self.losses);
        self.undoable.push((std::mem::replace(&mut self.program, next), edit));
        (self.state, self.past) = (state, None);
        write_scene_files(&self.program, self.assets);
        self.start(|app| app.restore(&saved).unwrap());
        self.counts.patches += 1;
    }

    fn mark(&mut self) {
        self.past = Some((self.app.snapshot().unwrap(), self.state.clone()));
        self.marked_level = self.seen_level;
    }

    fn seek(&mut self) {
        let Some((snapshot, state)) = self.past.take() else { return };
        self.app.host().restore_past(&snapshot).unwrap();
        (self.state, self.seen_level) = (state, self.marked_level);
        // What was added since has only now come to that moment, and has no past in it.
        self.undoable.clear();
        self.counts.seeks += 1;
    }
}
