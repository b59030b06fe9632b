//! Prefabs and scene files, with real builds, watched files, crashes and recordings.

use std::fs;

use crate::support::{Event, Folder, Host, Plugin, assert_mentions, json, library};

const CAVE: &str = "[[entity]]\nname = 'boss'\nprefab = 'slime'\nSlime.health = 50\n";

fn game() -> Plugin {
    Plugin::new("game")
        .items("#[derive(Reflect, Default)] struct Slime { speed: u32, health: u32, name: String }")
        .build(
            r#"app.add_prefab("slime", Slime { speed: 1, health: 10, name: "Bob".into() });
            app.spawn_scene("cave.scene.toml");"#,
        )
        .system("abort", "if app.input().pressed(Key::K) { std::process::abort() }")
}

fn folder() -> Folder {
    let folder = Folder::with(&[&game()]);
    folder.write("assets/cave.scene.toml", CAVE);
    folder
}

fn save_cave(host: &mut Host, text: &str, verdict: &str) -> Event {
    host.write("assets/cave.scene.toml", text);
    host.wait(verdict)
}

#[test]
fn a_rebuilt_prefab_reaches_the_instances_of_ctl_of_a_scene_and_of_another_plugin() {
    let mut host = folder().run(&[]);
    host.ctl(&["spawn", "--prefab", "slime", "pet", r#"{"Slime": {"name": "Tim"}}"#]);
    let nest = Plugin::new("nest").start(r#"app.scene.spawn_prefab("slime", ());"#);
    host.offer(&nest, "loaded");
    host.set("slime/Slime.health", 3);

    let faster =
        game().edit("speed: 1", "size: 2, speed: 4").edit("speed: u32", "size: u8, speed: u64");
    host.reload(&faster);
    let slime = |health, name| json!({ "size": 2, "speed": 4, "health": health, "name": name });
    let all = ["boss", "pet", "slime"].map(|name| host.get(&format!("{name}/Slime")));
    assert_eq!(all, [slime(50, "Bob"), slime(10, "Tim"), slime(3, "Bob")]);
    host.wait_for_builds(2);
    host.quit();
}

#[test]
fn c_declares_amends_and_spawns_prefabs() {
    let source = r#"#include <rekindle/plugin.h>
        typedef struct { uint32_t size; } Hat;
        RK_STRUCT(Hat, "hats::Hat", RK_FIELD(size, uint32_t));
        static void build(rk_app *app) {
            RK_PREFAB_INSERT(app, rk_amend_prefab(app, "slime"), Hat, &(Hat){3});
            RK_PREFAB_INSERT(app, rk_add_prefab(app, "stand"), Hat, &(Hat){4});
        }
        static void start(rk_app *app) {
            rk_spawn_prefab(app, "stand");
            RK_SPAWN_PREFAB(app, "slime", Hat, &(Hat){9});
            rk_spawn_scene(app, "shop.scene.toml");
        }
        static const rk_module module = {.name = "hats", .build = build, .start = start};
        RK_EXPORT_MODULE(hats, module);
    "#;
    let mut host = folder().run(&[]);
    host.write("assets/shop.scene.toml", "[[entity]]\nname = 'sample'\nHat.size = 1");
    let sizes = |host: &Host| {
        ["boss", "stand", "slime", "sample"].map(|it| host.get(&format!("{it}/Hat.size")))
    };
    host.offer_file(&library("hats"), &crate::c::compile(source), "loaded");
    assert_eq!(sizes(&host), [3, 4, 9, 1]);
    host.offer_file(
        &library("hats"),
        &crate::c::compile(&source.replace("{3}", "{5}")),
        "reloaded",
    );
    assert_eq!(sizes(&host), [5, 4, 9, 1]);
    host.quit();
}

#[test]
fn a_saved_file_is_merged_even_in_a_pause_and_a_broken_one_is_reported() {
    let mut host = folder().run(&[]);
    host.ctl(&["pause"]);
    let merged = save_cave(&mut host, &CAVE.replace("50", "60"), "merged");
    assert_eq!(merged["changes"][0]["subject"], "boss/Slime.health");

    let rejected = save_cave(&mut host, &CAVE.replace("health", "helth"), "rejected");
    assert_mentions(rejected.text("reason"), &["line 4: ", "`health`?"]);
    assert_eq!(host.status_of("problems", "state"), ["rejected"]);
    assert_eq!(host.get("boss/Slime.health"), 60);
    save_cave(&mut host, CAVE, "merged");
    assert_eq!(host.status_of("problems", "state"), [""; 0]);
    host.quit();
}

#[test]
fn what_was_set_is_kept_after_a_crash_and_rust_gets_its_line() {
    let mut host = folder().run(&[]);
    host.ctl(&["spawn", "--prefab", "slime"]);
    host.set("boss/Slime.health", 70);
    host.set("slime/Slime.speed", 6);
    host.try_ctl(&["input", "tap", "K"]);
    host.wait("recovered");

    let kept = host.ctl(&["keep"]);
    assert_eq!(kept["paste"][0]["text"], "speed: 6");
    assert_mentions(game().place_of("add_prefab"), &[kept["paste"][0]["place"].as_str().unwrap()]);
    let cave = fs::read_to_string(host.path("assets/cave.scene.toml")).unwrap();
    assert_eq!(cave, CAVE.replace("50", "70"));
    host.reload(&game().edit("speed: 1", "speed: 6"));
    assert_eq!(host.ctl(&["status"])["changed"], json!([]));
    host.quit();
}

#[test]
fn a_recording_with_instances_and_undone_changes_verifies() {
    let folder = folder();
    let mut host = folder.run(&["--record", "play", "--fps", "300"]);
    host.ctl(&["spawn", "--prefab", "slime"]);
    host.set("slime/Slime.speed", 6);
    host.step(3);
    host.ctl(&["undo"]);
    host.step(3);
    host.quit();
    let replayed = folder.rekindle(&["replay", "play", "--verify", "--headless", "--fps", "0"]);
    assert_mentions(replayed.success(), &["frames match"]);
}
