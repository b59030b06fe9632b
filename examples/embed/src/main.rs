//! A host of your own. It runs the plugins in the folders that it is given for ten seconds, beside a
//! module that is linked in, and reloads them as they change.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use rekindle::prelude::*;
use rekindle::{Error, Notice, Plugins};

const FRAME: Duration = Duration::from_millis(16);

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

    let mut plugins = Plugins::watch(std::env::args_os().skip(1).map(Into::into))?;
    plugins.load(&mut app);

    let mut last = Instant::now();
    loop {
        plugins.poll(&mut app);
        let began = std::mem::replace(&mut last, Instant::now());
        app.try_update((last - began).as_secs_f32())?;
        if let Some(code) = app.exit_code() {
            return Ok(u8::try_from(code).map_or(ExitCode::FAILURE, ExitCode::from));
        }
        std::thread::sleep(FRAME.saturating_sub(last.elapsed()));
    }
}
