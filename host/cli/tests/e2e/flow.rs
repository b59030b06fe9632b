//! States, sequences and timers, with real builds.

use crate::support::{Folder, Plugin, assert_mentions, json};

#[test]
fn a_cutscene_is_edited_in_mid_play_and_its_level_is_entered_once() {
    let game = Plugin::new("game")
        .items(
            "#[derive(Reflect, Clone, PartialEq)] enum Screen { Title, Level(u8) }
            #[derive(Reflect, PartialEq)] struct Intro;
            #[derive(Reflect, Default)] struct Said(Vec<String>);
            fn say(app: &mut App, line: &str) -> Result {
                app.resources.require_mut::<Said>()?.0.push(line.into());
                Ok(())
            }",
        )
        .build(
            r#"app.init_resource::<Said>().add_state(Screen::Title);
            app.on_enter(Screen::Level, |app| {
                app.scene.spawn("map", During(app.state::<Screen>()));
                app.play_sequence(Intro);
                say(app, "entered")
            });
            app.add_sequence(Intro)
                .run("greet", |app| say(app, "hello"))
                .wait_until("a key", |app| app.input.pressed(Key::Space))
                .run("part", |app| say(app, "bye"))
                .run("leave", |app| app.set_state(Screen::Title));"#,
        );
    let mut host = Folder::with(&[&game]).run(&[]);
    host.set("Screen", json!({ "Level": 3 }));
    host.step(3);
    assert_eq!(host.get("Sequences<Intro>.playing.0.place.step"), "a key");

    let edited = game
        .edit(r#".run("greet""#, r#".run("cough", |app| say(app, "ahem")).run("greet""#)
        .edit("a key", "any key")
        .edit(r#"say(app, "bye")"#, r#"app.scene.require_named("hero").map(drop)"#);
    host.reload(&edited);
    host.ctl(&["input", "tap", "Space"]);
    host.step(2);
    assert_mentions(host.wait("faulted").text("message"), &["`part`", "no entity `hero`"]);
    assert_eq!(host.entity_names(), ["map"]);

    host.reload(
        &edited.edit(r#"app.scene.require_named("hero").map(drop)"#, r#"say(app, "ciao")"#),
    );
    host.step(2);
    assert_eq!(host.get("Said"), json!(["entered", "hello", "ciao"]));
    assert_eq!((host.get("Screen"), host.entity_names()), (json!("Title"), Vec::new()));
    host.wait_for_builds(1);
    host.quit();
}

#[test]
fn a_scene_file_means_the_games_own_timer() {
    let game = Plugin::new("game")
        .items("#[derive(Reflect, Default)] struct Timer { ticks: u32 }")
        .build(r#"app.spawn_scene("clock.scene.toml");"#);
    let folder = Folder::with(&[&game]);
    folder.write("assets/clock.scene.toml", "[[entity]]\nname = 'clock'\nTimer.ticks = 7\n");
    let mut host = folder.run(&[]);
    host.step(2);
    assert_eq!(host.get("clock/Timer.ticks"), 7);

    // So it stays when a type goes, and the library shows the host all that it has.
    let game = game.items("#[derive(Reflect)] struct Old;").build("app.insert_resource(Old);");
    host.reload(&game);
    host.reload(&game.edit("app.insert_resource(Old);", "").edit("struct Old;", "struct New(u8);"));
    assert_eq!(host.get("clock/Timer.ticks"), 7);
    host.quit();
}
