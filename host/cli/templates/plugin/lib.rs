//! A plugin. Types that it shares with others go in a plain crate without `export_module!`.

use rekindle_api::prelude::*;

/// A resource, which keeps its value when the code is reloaded.
#[derive(Reflect, Default)]
struct Uptime {
    seconds: f32,
}

pub struct Plugin;

impl Module for Plugin {
    fn name(&self) -> &'static str {
        "{{package}}"
    }

    fn build(&self, app: &mut App) {
        app.insert_resource(Uptime::default());
        app.add_system(Schedule::Update, count).named("{{package}}.count");
    }
}

fn count(app: &mut App) -> Result {
    app.resources.require_mut::<Uptime>()?.seconds += app.time.delta;
    Ok(())
}

export_module!(Plugin);

#[cfg(test)]
mod tests {
    use rekindle::prelude::*;

    use super::{Plugin, Uptime};

    #[test]
    fn frames_add_up() {
        let mut app = App::new();
        app.add_module(Plugin);

        app.update(0.5);
        app.update(0.25);

        assert_eq!(app.resources.get::<Uptime>().unwrap().seconds, 0.75);
    }
}
