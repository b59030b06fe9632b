//! An exported game's command line.

use lexopt::{Arg, Parser, ValueExt};

pub const OPTIONS: &str = "\
Options:
      --headless      Open no window
      --json          Write one JSON event a line; what the game prints goes to standard error
      --fps N         Frames a second; 0 is flat out [default: 60]
      --frames N      End after so many frames, and fail if a module has
      --dt SECONDS    A constant frame delta, in place of the time that has passed
      --no-supervisor Run the game in this process, as a debugger needs; there is then no log
  -h, --help          Print help
";

#[derive(Default)]
pub struct Args {
    pub help: bool,
    pub headless: bool,
    pub json: bool,
    pub no_supervisor: bool,
    pub fps: u32,
    pub frames: Option<u64>,
    pub dt: Option<f32>,
}

impl Args {
    pub fn parse() -> Result<Self, lexopt::Error> {
        let (mut parser, mut args) = (Parser::from_env(), Self { fps: 60, ..Self::default() });
        while let Some(arg) = parser.next()? {
            match arg {
                Arg::Short('h') | Arg::Long("help") => args.help = true,
                Arg::Long("headless") => args.headless = true,
                Arg::Long("json") => args.json = true,
                Arg::Long("no-supervisor") => args.no_supervisor = true,
                Arg::Long("fps") => args.fps = parser.value()?.parse_with(count)?,
                Arg::Long("frames") => args.frames = Some(parser.value()?.parse_with(count)?),
                Arg::Long("dt") => args.dt = Some(parser.value()?.parse_with(seconds)?),
                _ => return Err(arg.unexpected()),
            }
        }
        Ok(args)
    }
}

fn count<T: std::str::FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().or(Err("give a whole number that is not negative"))
}

fn seconds(text: &str) -> Result<f32, &'static str> {
    let seconds = text.parse().ok().filter(|it: &f32| it.is_finite() && *it >= 0.0);
    seconds.ok_or("give a finite number of seconds that is not negative, such as 0.5")
}
