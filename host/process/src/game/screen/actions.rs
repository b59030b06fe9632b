//! Between the inspector and the commands of `ctl`.

use anyhow::{Result, bail};
use rekindle::Entity;
use rekindle_tools::{Command, Edit, HistoryView, json};
use rekindle_window::inspector::{self, Action, Timeline};

pub fn command_for(action: Action) -> Result<Command> {
    let reload = |name, fresh| Command::Reload { module: Some(name), fresh, force: false };
    Ok(match action {
        Action::Pause => Command::Pause,
        Action::Resume => Command::Resume,
        Action::Step => Command::Step { frames: None },
        Action::Enable(name) => Command::Enable { name },
        Action::Disable(name) => Command::Disable { name },
        Action::Reload(name) => reload(name, false),
        Action::Reset(name) => reload(name, true),
        Action::Remove(module) => Command::Remove { module },
        Action::Edit { edits, continues } => {
            Command::Edit { edits: edits.into_iter().map(edit_for).collect(), continues }
        }
        Action::Undo => Command::Undo,
        Action::Redo => Command::Redo,
        Action::Keep => Command::Keep,
        Action::Revert => Command::Revert,
        Action::Seek(position) => Command::Seek { position },
        Action::Loop(stretch) => {
            let (from, to) = stretch.map(|it| it.into_inner()).unzip();
            Command::Loop { from, to, last: None, off: from.is_none() }
        }
        Action::BackToFault => Command::Rewind { seconds: None, fault: true },
        other => bail!("this host cannot carry out {other:?}"),
    })
}

fn edit_for(asked: inspector::Edit) -> Edit {
    use inspector::Edit::*;

    let id = |entity: Entity| entity.to_string();
    match asked {
        Set(address, value) => Edit::Set { address, value: json::from_value(&value) },
        Unset(address) => Edit::Unset { address },
        Spawn(prefab, components) => {
            Edit::Spawn { name: None, components: Some(json::from_value(&components)), prefab }
        }
        Duplicate(entity) => Edit::Duplicate { entity: id(entity) },
        Delete(entity) => Edit::Delete { entity: id(entity) },
        Rename(entity, name) => Edit::Rename { entity: id(entity), name },
        Reparent(entity, parent) => {
            Edit::Reparent { entity: entity.map(id).unwrap_or_default(), parent: parent.map(id) }
        }
    }
}

pub fn timeline_of(history: HistoryView) -> Timeline {
    let mut shown = Timeline::default();
    (shown.first, shown.last, shown.position) = (history.first, history.last, history.position);
    (shown.seconds, shown.behind) = (history.seconds, history.behind);
    shown.looping = history.looping.map(|stretch| stretch.from..=stretch.to);
    shown.fault = history.fault.map(|fault| fault.position);
    shown
}
