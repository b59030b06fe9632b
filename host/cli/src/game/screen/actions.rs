//! Between the inspector and the commands of `ctl`.

use anyhow::{Result, bail};
use rekindle_tools::{Command, HistoryView, json};
use rekindle_window::inspector::{Action, Timeline};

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
        Action::Set(address, value) => Command::Set { address, value: json::from_value(&value) },
        Action::Despawn(entity) => Command::Despawn { entity: entity.to_string() },
        Action::Seek(position) => Command::Seek { position },
        Action::Loop(stretch) => {
            let (from, to) = stretch.map(|it| it.into_inner()).unzip();
            Command::Loop { from, to, last: None, off: from.is_none() }
        }
        Action::BackToFault => Command::Rewind { seconds: None, fault: true },
        other => bail!("this host cannot carry out {other:?}"),
    })
}

pub fn timeline_of(history: HistoryView) -> Timeline {
    let mut shown = Timeline::default();
    (shown.first, shown.last, shown.position) = (history.first, history.last, history.position);
    (shown.seconds, shown.behind) = (history.seconds, history.behind);
    shown.looping = history.looping.map(|stretch| stretch.from..=stretch.to);
    shown.fault = history.fault.map(|fault| fault.position);
    shown
}
