//! `rekindle.toml`.

use std::fs;

use crate::support::{Folder, Host, Plugin, assert_mentions, eventually, json};

const FILE: &str = "plugins/rekindle.toml";

fn game() -> Plugin {
    Plugin::new("game")
        .items(
            "#[derive(Reflect, Default)] enum Mode { #[default] Easy, Hard, Custom { speed: f32 } }
             #[derive(Reflect, Default)] struct Size { width: u32, height: u32 }
             #[derive(Reflect, Default)] struct Rules {
                 lives: u8, pull: Vec3, mode: Mode, size: Size, motto: Option<String>,
                 prices: std::collections::BTreeMap<String, u32>,
             }
             #[derive(Reflect, Default)] struct Seen {
                 frames: u32, step: f32, layers: Vec<String>, first_lives: u8, note: Handle<Note>,
                 text: String,
             }
             #[derive(Reflect, Default)] struct Note(String);",
        )
        .build(
            r#"let (size, prices) = (Size { width: 4, height: 3 }, [("old".into(), 1)].into());
               app.insert_resource(Rules { lives: 3, size, prices, ..Rules::default() });
               app.init_resource::<Seen>();
               app.assets.add_loader(&["txt"], |bytes: &[u8]| String::from_utf8(bytes.into()).map(Note));"#,
        )
        .start(
            r#"let (seen, rules) = app.resources.get_many::<(&mut Seen, &Rules)>().unwrap();
               seen.first_lives = rules.lives;
               seen.note = app.assets.load("note.txt");"#,
        )
        .system(
            "look",
            "let seen = app.resources.get_mut::<Seen>().unwrap();
             seen.frames += 1;
             seen.step = app.time.fixed_delta;
             seen.layers = app.layers.list().into_iter().map(|it| it.1).collect();
             seen.text = app.assets.get(seen.note).map(|it| it.0.clone()).unwrap_or_default();",
        )
}

fn run_with(settings: &str) -> Host {
    let folder = Folder::with(&[&game()]);
    folder.write(FILE, settings);
    folder.run(&[])
}

#[test]
fn values_override_a_plugins_own_from_the_start() {
    let mut host = run_with(
        "\u{feff}[resources.Rules]\r\nlives = 5\r\npull = [0, -9.5, 0]\r\nsize.width = 16\r\n\
         mode.Custom.speed = 2\r\nmotto = 'go'\r\nprices = { 'a.b' = 2 }\r\n",
    );
    let rules = json!({
        "lives": 5, "pull": { "x": 0.0, "y": -9.5, "z": 0.0 }, "mode": { "Custom": { "speed": 2.0 } },
        "size": { "width": 16, "height": 3 }, "motto": "go", "prices": { "a.b": 2 },
    });
    assert_eq!(host.get("Rules"), rules);
    assert_eq!(host.get("Seen.first_lives"), 5);

    host.reload(&game().edit("lives: 3", "lives: 4"));
    assert_eq!(host.get("Rules"), rules);
    host.quit();
}

#[test]
fn an_edit_changes_only_what_was_edited() {
    let mut host = run_with("resources.Rules = { lives = 5, mode = 'Hard' }");
    host.set("Rules.lives", 1);
    host.write(FILE, "[resources.Rules]\nlives = 0x5\nsize.height = 9");
    host.wait_value("Rules.size.height", |height| *height == 9);
    assert_eq!((host.get("Rules.lives"), host.get("Rules.mode")), (json!(1), json!("Easy")));

    fs::remove_file(host.path(FILE)).unwrap();
    host.wait_value("Rules.lives", |lives| *lives == 3);
    host.quit();
}

#[test]
fn a_wrong_file_is_rejected_whole_and_the_last_good_settings_stay() {
    let mut host = run_with("timestep = 0.5\nresources.Rules.lives = 5");
    let layers = Vec::from_iter((0..32).map(|number| format!("layer{number}")));
    for (line, parts) in [
        ("timstep = 1", &["`timstep`", "did you mean `timestep`"][..]),
        ("resources.Rules.livs = 1", &["`livs`", "`lives`"]),
        ("resources.Rules.lives = 256", &["256 does not fit"]),
        ("resources.Rules.mode = 'Hrad'", &["`Hrad`", "Hard"]),
        ("resources.Rules.size.widht = 1", &["`widht`", "width"]),
        (&format!("layers = {layers:?}"), &["`layer31` is one layer too many"]),
        ("assets = [", &[]),
    ] {
        host.write(FILE, format!("disabled = ['game']\nresources.Rules.motto = 'new'\n{line}"));
        let rejected = host.wait("rejected");
        assert!(rejected.text("path").ends_with(FILE));
        assert_mentions(rejected.text("reason"), &[&["line 3: "], parts].concat());
    }
    assert_eq!(host.status_of("problems", "state"), ["rejected"]);
    host.set("Seen.step", 0);
    host.wait_value("Seen.step", |step| *step == 0.5);
    assert_eq!((host.get("Rules.lives"), host.get("Rules.motto")), (json!(5), json!(null)));
    host.quit();

    assert_mentions(host.run_to_end(&["--frames", "1"]).failure(1), &["rekindle.toml rejected"]);
}

#[test]
fn a_name_that_matches_nothing_gets_one_warning_and_waits() {
    let mut host = run_with("disabled = ['gamer']\n\n[resources.Rule]\nlives = 9");
    assert_mentions(host.wait_log("line 1").text("message"), &["`gamer`", "`game`"]);
    assert_mentions(host.wait_log("line 4").text("message"), &["`Rule`", "Rules"]);
    host.reload(&game().rebuilt());

    let late = Plugin::new("gamer")
        .items("#[derive(Reflect, Default)] struct Rule { lives: u8 }")
        .build("app.init_resource::<Rule>();")
        .system("spend", "app.resources.get_mut::<Rule>().unwrap().lives = 0;");
    host.offer(&late, "loaded");
    host.step(2);
    assert_eq!(host.get("Rule.lives"), 9);
    assert_eq!(host.logs("rekindle").len(), 2);
    host.quit();
}

#[test]
fn a_disabled_module_runs_no_frame_until_it_is_taken_off_the_list() {
    let mut host = run_with("disabled = ['game']");
    host.reload(&game().rebuilt());
    host.step(3);
    assert_eq!(host.get("Seen.frames"), 0);

    host.ctl(&["enable", "game"]);
    host.step(2);
    assert_eq!(host.get("Seen.frames"), 2);

    host.ctl(&["disable", "game"]);
    host.ctl(&["resume"]);
    host.write(FILE, "");
    host.wait_value("Seen.frames", |frames| *frames != 2);
    host.quit();
}

#[test]
fn the_timestep_the_layers_and_the_folders_are_followed() {
    let mut host = Host::run(&[&game()]);
    let extra = Plugin::new("extra");
    host.write(format!("mods/{}", extra.file_name()), extra.bytes());
    host.write("assets/note.txt", "usual");
    host.write("plugins/art/note.txt", "art");
    host.wait_value("Seen.text", |text| text == "usual");
    let step = host.get("Seen.step");

    host.write(FILE, "timestep = 0.25\nlayers = ['sky']\nassets = 'art'\nplugins = ['../mods']");
    host.wait_for("loaded", |event| event["module"] == "extra");
    host.wait_value("Seen.step", |step| *step == 0.25);
    host.wait_value("Seen.text", |text| text == "art");
    assert_eq!(host.get("Seen.layers"), json!(["default", "sky"]));

    host.write(FILE, "");
    host.wait_for("removed", |event| event["module"] == "extra");
    host.wait_value("Seen.step", |now| *now == step);
    host.wait_value("Seen.text", |text| text == "usual");
    host.quit();
}

#[test]
fn a_restart_from_a_snapshot_keeps_what_the_game_made_of_a_value() {
    let mut host = run_with("timestep = 0.5\nresources.Rules.lives = 5");
    host.set("Rules.lives", 1);
    host.ctl(&["save", "saved"]);
    host.quit();

    host.write(FILE, "timestep = 0.25\nresources.Rules = { lives = 5, mode = 'Hard' }");
    let mut host = host.run(&["--load", "saved"]);
    assert_eq!((host.get("Rules.lives"), host.get("Rules.mode")), (json!(1), json!("Hard")));
    eventually("the new timestep", || host.get("Seen.step") == 0.25);
    host.quit();
}
