//! Plays Embers, with its plugins linked and only the keys that a player has.

use std::io::Write;

use embers_types::{Frost, Game, Phase, Spark};
use rekindle::prelude::*;
use rekindle_window::Renderer;

/// Fails the test that a module or a script complains in.
struct Strict;

impl log::Log for Strict {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        assert!(record.level() > log::Level::Error, "{}", record.args());
    }

    fn flush(&self) {}
}

struct Round {
    app: App,
    renderer: Renderer,
}

impl Round {
    fn new() -> Self {
        if log::set_logger(&Strict).is_ok() {
            log::set_max_level(log::LevelFilter::Error);
        }
        let (mut app, renderer) = (App::new(), Renderer::default());
        app.host().set_asset_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../assets"));
        app.add_modules(DefaultModules).add_module(renderer.clone());
        app.add_module(rekindle_audio::Audio::offline());
        app.add_modules((embers_camp::Camp, embers_effects::Effects, rekindle_physics::Physics));
        app.add_modules((embers_frost::Ice, embers_hud::Hud, embers_player::Ember));
        app.add_modules((embers_rules::Rules, rekindle_scripts::Scripts));
        app.host().wait_for_assets();
        Self { app, renderer }
    }

    fn game(&self) -> Game {
        Game::of(&self.app)
    }

    /// Runs a frame with just these keys down.
    fn frame(&mut self, down: &[Key]) {
        for key in [Key::Left, Key::Right, Key::Up, Key::Down, Key::Space] {
            match (self.app.input().held(key), down.contains(&key)) {
                (false, true) => self.app.events.send(InputEvent::Press(key)),
                (true, false) => self.app.events.send(InputEvent::Release(key)),
                _ => {}
            }
        }
        self.app.update(1.0 / 60.0);
    }

    /// Runs at the ice that is nearest to the fire, or else at a spark.
    fn defend(&mut self, seconds: u32) {
        for frame in 0..seconds * 60 {
            let (scene, (_, ember)) = (&self.app.scene, embers_types::player(&self.app).unwrap());
            let blocks = scene.query_ref::<(&Frost, &Transform)>().filter(|it| it.0.chain == 0);
            let sparks = scene.query_ref::<(&Spark, &Transform)>().map(|it| it.1.translation);
            let urgent = blocks.map(|it| it.1.translation).filter(|at| at.length() < 6.0);
            let nearest = urgent.min_by(|a, b| a.length().total_cmp(&b.length()));
            let way = nearest.into_iter().chain(sparks).next().unwrap_or(ember) - ember;
            let keys = [
                (Key::Left, way.x < -0.3),
                (Key::Right, way.x > 0.3),
                (Key::Up, way.z < -0.3),
                (Key::Down, way.z > 0.3),
                (Key::Space, nearest.is_some() && way.length() < 3.0 && frame % 2 == 0),
            ];
            self.frame(&keys.iter().filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>());
        }
    }

    fn says(&self, name: &str) -> String {
        let scene = &self.app.scene;
        scene.get::<Text>(scene.find(name).unwrap()).unwrap().text.to_string()
    }
}

#[test]
fn an_idle_player_loses_and_starts_again() {
    let mut round = Round::new();
    (0..60).for_each(|_| round.frame(&[]));
    assert_eq!((round.says("title"), round.game().fuel), ("EMBERS".into(), 1.0));

    round.frame(&[Key::Space]);
    round.app.get_resource_mut::<Game>().unwrap().score = 70;
    while round.game().phase == Phase::Playing {
        assert!(round.game().seconds < 20.0, "the ice never put the fire out");
        round.frame(&[]);
    }
    round.frame(&[Key::Space]);
    assert_eq!(round.says("title"), "The fire is out");
    assert!(round.app.scene.find("frost").is_some());

    (0..70).for_each(|_| round.frame(&[]));
    (0..3).for_each(|_| round.frame(&[Key::Space]));
    let game = round.game();
    assert!(game.phase == Phase::Playing && game.fuel > 0.99, "{game:?}");
    assert!(game.score == 0 && game.best >= 70, "{game:?}");
    assert_eq!(["frost", "big frost"].map(|name| round.app.scene.find(name)), [None, None]);
}

#[test]
fn a_busy_player_scores_and_a_restored_round_goes_the_same_way() {
    let mut round = Round::new();
    round.frame(&[Key::Space]);
    round.defend(17);
    let saved = round.app.snapshot().unwrap();
    round.defend(3);
    let game = round.game();
    assert!(game.phase == Phase::Playing && game.score > 100, "{game:?}");
    assert_eq!(round.says("score"), game.score.to_string());

    let places = |app: &App| app.scene.query_ref::<&Transform>().copied().collect::<Vec<_>>();
    let mut again = Round::new();
    again.app.restore(&saved).unwrap();
    again.defend(3);
    assert!(again.game().score == game.score && places(&again.app) == places(&round.app));
}

#[test]
fn the_title_shows_a_fire_in_the_night() {
    let mut round = Round::new();
    (0..60).for_each(|_| round.frame(&[]));
    let image = match round.renderer.capture(&round.app, UVec2::new(640, 360), 0.5) {
        Ok(image) => image,
        Err(error) => {
            let required =
                std::env::var_os("REKINDLE_REQUIRE_GRAPHICS").is_some_and(|it| it == "1");
            assert!(!required, "graphics are required, and {error}");
            return writeln!(std::io::stderr(), "skipped the picture of Embers: {error}").unwrap();
        }
    };
    let ([red, _, blue, _], night) = (image.pixel(320, 160), image.pixel(4, 356));
    assert!(red > 240 && blue < red && night[0] < night[2], "{red}, {blue} and {night:?}");
    assert!(
        !image.rgba.chunks(4).any(|it| it[0] > 100 && it[1] < 20 && it[2] > 100),
        "a placeholder"
    );
}
