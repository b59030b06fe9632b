//! The title, the options, the pause menu and the count of seeds.

use rekindle_api::prelude::*;
use rekindle_audio_types::AudioSettings;
use rekindle_ui_types::{Panel, UiEvent, UiTheme};

use crate::hero::{JUMP, LEFT, RIGHT};
use crate::story::Story;
use crate::world::Visit;
use crate::{LEVELS, Progress, Screen, sound};

const PAUSE: Action = Action::new("pause", &[Key::Escape, Key::PadStart]);

/// The menu that is over the screen. Time stands still under any.
#[derive(Reflect, Clone, Copy, PartialEq)]
enum Menu {
    Closed,
    Levels,
    Pause,
    Options,
}

pub fn build(app: &mut App) {
    let font = app.assets.load("pixels.ttf");
    app.insert_resource(UiTheme {
        font,
        text: Color::hex(0xfff6e0),
        panel: Color::hex(0x2b2140),
        widget: Color::hex(0x463a63),
        accent: Color::hex(0xffcf4d),
        text_on_accent: Color::hex(0x2b2140),
        shade: Color::hex(0x1a1430).with_alpha(0.55),
        text_size: 24.0,
        rounding: 4.0,
        ..UiTheme::default()
    });
    app.add_actions(&[PAUSE]).persistent::<GameWindow>();
    app.persistent::<AudioSettings>();

    app.add_state(Menu::Closed);
    app.on_exit(Menu::Closed, |app| app.set_time_scale(0.0));
    app.on_enter(Menu::Closed, |app| app.set_time_scale(1.0));
    app.add_systems(Schedule::Update, (show, click));
}

fn show(app: &mut App) -> Result {
    match (app.state(), app.state()) {
        (Menu::Options, _) => options(app),
        (Menu::Levels, _) => levels(app),
        (Menu::Pause, _) => pause(app),
        (Menu::Closed, Screen::Title) => title(app),
        (Menu::Closed, Screen::Level(_)) => playing(app)?,
        (Menu::Closed, Screen::Ending) if app.is_playing(Story::Ending) => {}
        (Menu::Closed, Screen::Ending) => the_end(app),
    }
    Ok(())
}

fn go_to(app: &mut App, screen: Screen) {
    app.set_state(screen);
    app.set_state(Menu::Closed);
}

fn title(app: &mut App) {
    let finished = app.persistent::<Progress>().seeds.len();
    Panel::menu("").bare().width(300.0).show(app, |ui, app| {
        ui.space(130.0);
        if ui.button(if finished == 0 { "Play" } else { "Continue" }) {
            go_to(app, Screen::Level(finished % LEVELS.len() + 1));
        }
        if finished > 0 && ui.button("Levels") {
            app.set_state(Menu::Levels);
        }
        if ui.button("Options") {
            app.set_state(Menu::Options);
        }
        if ui.button("Quit") {
            app.exit(0);
        }
    });
}

fn levels(app: &mut App) {
    let seeds = app.persistent::<Progress>().seeds.clone();
    Panel::menu("Levels").show(app, |ui, app| {
        for (index, name) in LEVELS.iter().enumerate() {
            let best = seeds.get(index).map_or(String::new(), |best| format!(" - {best} seeds"));
            if ui.enabled(index <= seeds.len(), |ui| ui.button(format!("{name}{best}"))) {
                go_to(app, Screen::Level(index + 1));
            }
        }
        if ui.button("Back") || ui.back() {
            app.set_state(Menu::Closed);
        }
    });
}

fn options(app: &mut App) {
    Panel::menu("Options").width(620.0).show(app, |ui, app| {
        ui.slider("Volume", &mut app.persistent::<AudioSettings>().volume, 0.0..=1.0);
        ui.toggle("Full screen", &mut app.persistent::<GameWindow>().fullscreen);
        for (label, action) in [("Left", LEFT), ("Right", RIGHT), ("Jump", JUMP)] {
            ui.binding(app, label, action);
        }
        if ui.button("Back") || ui.back() {
            let is_title = app.state::<Screen>() == Screen::Title;
            app.set_state(if is_title { Menu::Closed } else { Menu::Pause });
        }
    });
}

fn playing(app: &mut App) -> Result {
    let seeds = app.resources.require::<Visit>()?.seeds;
    let sheet = Sprite::new(app.assets.load("sprites.png"), Vec2::splat(96.0));
    Panel::new("seeds").bare().show(app, |ui, _| {
        ui.row(|ui| {
            ui.image(Sprite { region: Region::cell(16, 8, 8), pixelated: true, ..sheet });
            ui.label(seeds.to_string()).size(48.0);
        });
    });
    if app.input.pressed(PAUSE) {
        app.set_state(Menu::Pause);
    }
    Ok(())
}

fn pause(app: &mut App) {
    Panel::menu("Paused").width(380.0).show(app, |ui, app| {
        if ui.button("Resume") || ui.back() || app.input.pressed(PAUSE) {
            app.set_state(Menu::Closed);
        }
        if ui.button("Start again") {
            go_to(app, app.state());
        }
        if ui.button("Options") {
            app.set_state(Menu::Options);
        }
        if ui.button("To the title") {
            go_to(app, Screen::Title);
        }
    });
}

fn the_end(app: &mut App) {
    let seeds: u32 = app.persistent::<Progress>().seeds.iter().sum();
    Panel::menu("The end").bare().at(Anchor::LEFT).width(440.0).show(app, |ui, app| {
        ui.label(format!("You found {seeds} seeds.")).size(32.0);
        if ui.button("To the title") {
            go_to(app, Screen::Title);
        }
    });
}

fn click(app: &mut App) {
    if let Some(event) = app.events.read::<UiEvent>().last() {
        let pitch = if *event == UiEvent::Used { 1.5 } else { 1.0 };
        app.events.send(sound(&app.assets, "click").with_pitch(pitch));
    }
}
