//! A host of your own. It runs the plugins in the folders that it is given for ten seconds, beside a
//! module that is linked in, and reloads them as they change.

use std::process::ExitCode;
use std::time::Instant;

use rekindle::prelude::*;
use rekindle::{Error, Notice, Runner, RunnerOptions, Tick};

struct Timer;

impl Module for Timer {
    fn name(&self) -> &'static str {
        "timer"
    }

    fn build(&self, app: &mut App) {
        app.add_system(Schedule::Last, |app| app.exit(0)).run_if(|app| app.time.elapsed > 10.0);
    }
}

fn main() -> Result<ExitCode, Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("info"));

    let mut app = App::new();
    app.host().set_error_boundary(|fault| error!("{fault}"));
    app.host().on_notice(|notice| match notice {
        Notice::Loaded { module, .. } | Notice::Reloaded { module, .. } => info!("{module} is in"),
        Notice::Rejected { path, reason, .. } | Notice::Waiting { path, reason, .. } => {
            warn!("{}: {reason}", path.display());
        }
        _ => {}
    });
    app.add_modules(DefaultModules).add_module(Timer);

    let mut options = RunnerOptions::default();
    options.plugin_dirs.extend(std::env::args_os().skip(1).map(Into::into));
    let mut runner = Runner::new(app, options)?;
    runner.start();
    loop {
        if let Some(code) = runner.exit_code()? {
            return Ok(code.into());
        }
        if let Tick::Wait(time) = runner.turn(Instant::now())? {
            std::thread::sleep(time);
        }
    }
}
