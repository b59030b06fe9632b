//! Keeps one system for each script in the folder.

use std::cell::LazyCell;

use rekindle_api::Error;
use rekindle_api::prelude::*;

use crate::run::{Interpreter, Runner};
use crate::script::{Place, Script};
use crate::{ScriptSettings, renames};

/// The paths of the scripts in a folder.
#[derive(Reflect)]
pub struct ScriptFolder(Vec<String>);

impl ScriptFolder {
    pub fn of(mut paths: Vec<String>) -> Self {
        paths.retain(|path| path.to_lowercase().ends_with(".rhai"));
        Self(paths)
    }
}

/// What decides a script's system, and whose state it has.
#[derive(PartialEq)]
struct Listing {
    path: String,
    handle: Handle<Script>,
    place: Place,
    was: Vec<String>,
}

#[derive(Default)]
struct Roster {
    /// The scripts as they were last scheduled, even those that were refused.
    scripts: Vec<Listing>,
    /// The names of the systems that were added.
    systems: Vec<String>,
    /// The last folder that was reported as wrong.
    wrong_folder: Option<String>,
}

/// The scripts that have loaded, by path.
fn present(app: &App, folder: &str) -> Result<Vec<Listing>, Error> {
    let folder = app.assets.get(app.assets.try_load::<ScriptFolder>(&format!("{folder}/"))?);
    let script = |path: &String| {
        let handle = app.assets.try_load::<Script>(path).ok()?;
        let Script { place, was, .. } = app.assets.get(handle)?;
        Some(Listing { path: path.clone(), handle, place: place.clone(), was: was.clone() })
    };
    Ok(folder.iter().flat_map(|folder| &folder.0).filter_map(script).collect())
}

pub fn follow(app: &mut App) {
    let folder = app.get_resource::<ScriptSettings>().cloned().unwrap_or_default().folder;
    let found = present(app, &folder);
    app.init_resource::<Transient<Roster>>();
    let roster = app.get_resource_mut::<Transient<Roster>>().expect("it was just made");
    let scripts = match found {
        Ok(scripts) if scripts != roster.scripts => scripts,
        Err(error) if roster.wrong_folder.as_ref() != Some(&folder) => {
            roster.wrong_folder = Some(folder);
            return error!("`ScriptSettings.folder` is wrong: {error}");
        }
        _ => return,
    };

    let listed = app.assets.get(app.assets.load::<ScriptFolder>(&format!("{folder}/")));
    if let Some(paths) = listed.map(|listed| listed.0.clone()) {
        renames::follow(app, &paths);
    }

    // All are added anew, so that their order does not depend on which file came first.
    dismiss(app);
    let (mut systems, interpreter) = (Vec::new(), LazyCell::new(Interpreter::default));
    for Listing { path, handle, place, .. } in &scripts {
        match schedule(app, path, Runner::new(path, *handle, interpreter.clone()), place) {
            Ok(()) => systems.push(path.clone()),
            Err(error) => error!("{path} cannot run: {error}"),
        }
    }
    app.insert_resource(Transient(Roster { scripts, systems, wrong_folder: None }));
}

fn schedule(app: &mut App, path: &str, mut runner: Runner, place: &Place) -> Result<(), Error> {
    let system = app.add_system(place.phase, move |app| runner.run(app));
    let system = system.named(path).priority(place.priority);
    let system = place.after.iter().fold(system, |system, other| system.after_if_present(other));
    let system = place.before.iter().fold(system, |system, other| system.before_if_present(other));
    system.try_add()?;

    // A cycle, or a constraint across phases, would otherwise fail the next frame.
    let mut systems = app.systems();
    let order = Schedule::ALL.into_iter().try_for_each(|phase| systems.order(phase).map(drop));
    order.inspect_err(|_| drop(systems.remove(path)))
}

/// Removes every script's system.
pub fn dismiss(app: &mut App) {
    for name in app.remove_resource::<Transient<Roster>>().unwrap_or_default().0.systems {
        if let Err(error) = app.systems().remove(&name) {
            error!("{name} cannot be taken out: {error}");
        }
    }
}
