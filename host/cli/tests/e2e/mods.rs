//! Plugins in folders of their own, with their assets.

use std::fs;

use crate::support::{Folder, Host, Plugin, assert_mentions, eventually};

/// Shows the asset at the path in the resource `String`, with its error.
fn game() -> Plugin {
    Plugin::new("game")
        .build(r#"app.assets.add_loader(&["txt"], |bytes| String::from_utf8(bytes.to_vec()));"#)
        .build(r#"app.insert_resource("big-hats:signs/shop.txt".to_owned());"#)
        .show(
            "app.assets.try_load::<String>(app.get_resource::<String>().unwrap())
                .map(|sign| (app.assets.get(sign).cloned(), app.assets.state(sign)))",
        )
}

fn hats() -> Plugin {
    Plugin::counter("big-hats")
}

fn unpack(folder: &Folder, place: &str) {
    folder.write(format!("{place}/assets/signs/shop.txt"), "hats");
    folder.write(format!("{place}/{}", hats().file_name()), hats().bytes());
}

#[track_caller]
fn wait_shown(host: &Host, part: &str) -> String {
    eventually(&format!("`{part}` to be shown"), || host.shown(&game()).contains(part));
    host.shown(&game())
}

#[test]
fn a_mod_comes_changes_and_goes_with_its_assets() {
    let mut host = Host::run(&[&game()]);
    wait_shown(&host, "the mod `big-hats`, which is not in the game");
    unpack(&host, "download");
    fs::rename(host.path("download"), host.path("plugins/big-hats")).unwrap();
    host.wait_for("loaded", |event| event["module"] == "big-hats");
    wait_shown(&host, r#"Some("hats")"#);

    host.write("plugins/big-hats/assets/signs/shop.txt", "caps");
    wait_shown(&host, r#"Some("caps")"#);
    let library = format!("big-hats/{}", hats().file_name());
    host.offer_file(&library, &hats().rebuilt().bytes(), "reloaded");

    fs::remove_dir_all(host.path("plugins/big-hats")).unwrap();
    host.wait("removed");
    assert_mentions(wait_shown(&host, "not in the game"), &["caps"]);
    host.quit();
}

#[test]
fn only_the_library_of_a_folders_own_name_is_a_plugin() {
    let folder = Folder::new();
    for place in ["big-hats", "other", "deep/big-hats", ".big-hats"] {
        unpack(&folder, &format!("plugins/{place}"));
    }
    for args in [&[][..], &["--no-watch"]] {
        let mut host = folder.run(args);
        host.assert_counts(&hats(), "v1");
        assert_eq!(host.status_of("problems", "path"), [""; 0]);
        host.quit();
    }
}

#[test]
fn a_mods_paths_stay_within_its_assets() {
    let folder = Folder::with(&[&game()]);
    unpack(&folder, "plugins/big-hats");
    folder.write("plugins/big-hats/notes.txt", "private");
    folder.write("assets/signs/shop.txt", "the game's own");
    let mut host = folder.run(&[]);
    for (path, expected) in [
        ("big-hats:../notes.txt", "leads out"),
        ("signs/shop.txt", "the game's own"),
        ("./big-hats:../notes.txt", "leads out"),
        ("big-hats:./signs/../signs/shop.txt", r#"Some("hats")"#),
        ("big-hat:signs/shop.txt", "did you mean `big-hats`"),
    ] {
        host.set("String", path);
        wait_shown(&host, expected);
    }
    host.quit();
}

#[test]
fn the_last_mod_that_is_in_the_game_has_its_override_used_and_rivals_are_named() {
    let folder = Folder::with(&[&game()]);
    folder.write("assets/signs/shop.txt", "bread");
    folder.write("plugins/words/overrides/signs/shop.txt", "cakes");
    folder.write("plugins/foreign/overrides/signs/shop.txt", "for another system");
    folder.write(
        if cfg!(windows) { "plugins/foreign/libforeign.so" } else { "plugins/foreign/foreign.dll" },
        "",
    );
    let mut host = folder.run(&[]);
    host.set("String", "signs/shop.txt");
    wait_shown(&host, "cakes");

    host.write("download/overrides/signs/shop.txt", "hats");
    unpack(&host, "download");
    fs::rename(host.path("download"), host.path("plugins/big-hats")).unwrap();
    host.wait_log("the mods `words` and `big-hats` both replace the file `signs/shop.txt`");
    wait_shown(&host, "hats");
    host.write("plugins/big-hats/overrides/signs/shop.txt", "caps");
    wait_shown(&host, "caps");

    fs::remove_file(host.path("plugins/big-hats").join(hats().file_name())).unwrap();
    wait_shown(&host, "cakes");
    fs::remove_file(host.path("plugins/words/overrides/signs/shop.txt")).unwrap();
    wait_shown(&host, "bread");
    host.quit();
}

#[test]
fn start_finds_the_scene_and_the_folder_as_a_mod_has_them() {
    let game = Plugin::new("game")
        .build(r#"app.spawn_scene("town.scene.toml");"#)
        .build(r#"app.assets.add_folder_loader(|paths| paths.join(" "));"#)
        .start(r#"info!("the town has a hatter: {}", app.scene.find("hatter").is_some());"#)
        .show(r#"app.assets.get(app.assets.load::<String>("signs/")).cloned()"#);
    let folder = Folder::with(&[&game]);
    unpack(&folder, "plugins/big-hats");
    folder.write("assets/town.scene.toml", "[[entity]]\nname = 'baker'");
    folder.write("plugins/big-hats/overrides/town.scene.toml", "[[entity]]\nname = 'hatter'");
    for file in [
        "assets/signs/a",
        "assets/signs/c",
        "plugins/big-hats/overrides/signs/b",
        "plugins/big-hats/overrides/signs/c",
    ] {
        folder.write(file, "");
    }
    let mut host = folder.run(&[]);
    assert_eq!(host.logs("game"), ["the town has a hatter: true"]);
    eventually("the list", || host.shown(&game).contains(r#""signs/a signs/b signs/c""#));

    host.remove_dir("plugins/big-hats");
    eventually("the game's own town", || host.entity_names().contains(&"baker".into()));
    host.quit();
}

#[test]
fn two_mods_that_replace_one_system_resource_or_field_of_a_prefab_are_named() {
    let game = Plugin::new("base")
        .system("judge", "")
        .build(r#"app.insert_resource(0u8).add_prefab("slime", (Transform::IDENTITY, Sprite::default()));"#);
    let rival = |name: &str, field: &str| {
        Plugin::new(name)
            .build(r#"app.systems().replace("base.judge", |_| {}).unwrap(); app.insert_resource(1u8);"#)
            .build(r#"app.amend_prefab("slime").insert(Sprite::default());"#)
            .build(&format!(r#"app.amend_prefab("slime").set("Transform.{field}.x", Value::F32(2.0));"#))
    };
    let folder = Folder::with(&[&game]);
    for plugin in [rival("first", "scale"), rival("second", "translation")] {
        folder.write(format!("plugins/{}/{}", plugin.name(), plugin.file_name()), plugin.bytes());
    }
    let mut host = folder.run(&[]);
    let things =
        ["the `Sprite` of the prefab `slime`", "the resource `u8`", "the system `base.judge`"];
    let told = |thing| {
        format!("the mods `first` and `second` both replace {thing}; `second` is applied last")
    };
    assert_eq!(host.logs("rekindle"), things.map(told));
    host.quit();
}
