//! Has a script's `state` follow it to another path.

use rekindle_api::prelude::*;

use crate::run::kept;
use crate::script::Script;

/// The last good version of a script, which outlasts its file.
fn script<'a>(app: &'a App, path: &str) -> Option<&'a Script> {
    app.assets.get(app.assets.try_load(path).ok()?)
}

/// Gives the state of each script that has gone to the one that it has become, or else tells of it.
/// `paths` are those in the folder now.
pub fn follow(app: &mut App, paths: &[String]) {
    let is_empty = |state: &Value| matches!(state, Value::Map(all) if all.is_empty());
    let left_behind = kept(app)
        .variables
        .iter()
        .filter(|(path, state)| !paths.contains(path) && !is_empty(state));
    for former in left_behind.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
        let without_state: Vec<_> =
            paths.iter().filter(|path| !kept(app).variables.contains_key(*path)).collect();
        let old = script(app, &former);
        let says_so =
            |path: &&String| script(app, path).is_some_and(|new| new.was.contains(&former));
        let is_the_same = |path: &&String| {
            let has_its_text =
                |old: &Script| script(app, path).is_some_and(|new| new.source == old.source);
            old.is_some_and(|old| has_its_text(old) || old.was.contains(path))
        };
        match paths.iter().find(says_so).or_else(|| without_state.into_iter().find(is_the_same)) {
            Some(heir) => {
                let variables = &mut kept(app).variables;
                let state = variables.remove(&former).expect("it is listed");
                variables.insert(heir.clone(), state);
                info!("{heir} has taken over the state of {former}");
            }
            None if paths.iter().all(|path| script(app, path).is_some()) => info!(
                "the state of {former} is kept in `ScriptState.variables`; if that script has been \
                 renamed, give it `const WAS = {former:?};`"
            ),
            None => {}
        }
    }
}
