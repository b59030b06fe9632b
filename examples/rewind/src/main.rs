//! A host of your own, with the tools of `rekindle dev`. It drops a ball, and rewinds to just before the
//! fall ended. Then it waits for commands such as `rekindle ctl get Ball`, `resume` and `quit`.
//!
//! An argument is the path for its socket.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use rekindle::prelude::*;
use rekindle::{Error, RunnerOptions, Tick};
use rekindle_tools::{Command, DevHost, HistoryOptions};

#[derive(Reflect, Default)]
struct Ball {
    height: f32,
    speed: f32,
}

struct Fall;

impl Module for Fall {
    fn name(&self) -> &'static str {
        "fall"
    }

    fn build(&self, app: &mut App) {
        app.insert_resource(Ball { height: 10.0, speed: 0.0 });
        app.add_system(Schedule::Update, fall);
    }
}

fn fall(app: &mut App) {
    let Some(ball) = app.resources.get_mut::<Ball>() else { return };
    ball.speed += 9.8 * app.time.delta;
    ball.height = (ball.height - ball.speed * app.time.delta).max(0.0);
}

fn main() -> Result<ExitCode, Error> {
    let mut app = App::new();
    app.add_modules(DefaultModules).add_module(Fall);

    let mut history = HistoryOptions::default();
    history.megabytes = 64;
    let listener = |event: &_| eprintln!("{event:?}");
    let mut host = DevHost::new(app, RunnerOptions::default(), history, listener)?;
    let socket = host.listen(std::env::args_os().nth(1).map(PathBuf::from).as_deref())?;
    host.start()?;

    let height = || Command::Get { address: "Ball.height".into() };
    host.execute(Command::Step { frames: Some(120) })?;
    println!("after two seconds: {}", host.execute(height())?);
    host.execute(Command::Rewind { seconds: Some(1.0), fault: false })?;
    println!("a second before: {}", host.execute(height())?);
    println!("paused, and listening at {}", socket.display());

    loop {
        if let Some(code) = host.exit_code()? {
            return Ok(code.into());
        }
        if let Tick::Wait(time) = host.turn(Instant::now())? {
            host.waker.sleep(time);
        }
    }
}
