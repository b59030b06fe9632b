//! Turns log records into events, filtered as `RUST_LOG` says.

use anyhow::Result;
use log::{Log, Metadata, Record};

use rekindle_tools::Event;

use super::emit;

struct Logger(env_logger::Logger);

pub fn install() -> Result<()> {
    let wanted = env_logger::Env::new().default_filter_or(rekindle::USUAL_LOG);
    let filter = env_logger::Logger::from_env(wanted);
    log::set_max_level(filter.filter());
    Ok(log::set_boxed_logger(Box::new(Logger(filter)))?)
}

impl Log for Logger {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        self.0.enabled(metadata)
    }

    fn log(&self, record: &Record<'_>) {
        if !self.0.matches(record) {
            return;
        }
        // A plugin's target is its module's name. The host's are the paths of its Rust modules.
        let module = match record.target() {
            target if target.starts_with("rekindle") && target.contains("::") => "rekindle",
            target => target,
        };
        emit(&Event::log(module, record));
    }

    fn flush(&self) {}
}
