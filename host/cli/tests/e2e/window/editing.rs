//! Choosing, moving and keeping things in the real window.

use std::fs;

use super::desk::{Desk, count};
use super::{BACKGROUND, GREEN, ORANGE};
use crate::support::{Plugin, eventually, json};

/// The outline's colour, and that of marks.
const OUTLINE: u32 = 0xff9e45;
const MARK: u32 = 0xf2cd5c;

/// The camera sees 10 units in 450 pixels, and its middle is at 400, 225.
const FLAT: &str = r##"[[entity]]
Camera = { orthographic = true, near = -9, background = "#204060" }

[[entity]]
name = "crate"
Transform = { translation = [-5, 0, 0] } # on the left
Sprite = { size = [2, 2], color = "#ff8000" }

[[entity]]
name = "badge"
Transform = { translation = [60, 340, 0] }
OnScreen = { anchor = [0, 0] }
Sprite = { size = [40, 40], color = "#00c040" }
"##;

/// The near ball hides part of the far one.
const DEEP: &str = r##"[[entity]]
Transform = { translation = [4, 0, 10] }
Camera = { background = "#204060" }

[[entity]]
name = "far"
Transform = { scale = [3, 3, 3] }
MeshRenderer = { mesh = "sphere", color = "#00c040", unlit = true }

[[entity]]
name = "near"
Transform = { translation = [0.8, 0, 2] }
MeshRenderer = { mesh = "sphere", color = "#ff8000", unlit = true }
"##;

/// A window with the inspector open over a scene. The game counts its clicks.
fn open(scene: &str) -> Option<Desk> {
    let game = Plugin::new("game")
        .build(r#"app.insert_resource(0u32).spawn_scene("level.scene.toml");"#)
        .system(
            "count",
            "let clicks = u32::from(app.input().pressed(Key::MouseLeft));
            *app.get_resource_mut::<u32>().unwrap() += clicks;",
        );
    let mut desk = Desk::run(&game)?;
    desk.host.write("assets/level.scene.toml", scene);
    desk.host.wait("merged");
    desk.xdotool("key F1");
    desk.wait_pixel(5, 5, 0x191b22);
    Some(desk)
}

impl Desk {
    /// Clicks at a point, and waits for an outline to go through another.
    #[track_caller]
    fn choose(&self, (x, y): (u32, u32), edge: (u32, u32)) {
        self.click(x, y);
        self.wait_picture("the outline", |picture| {
            (edge.0 - 3..=edge.0 + 3).any(|x| super::is(picture.pixel(x, edge.1), OUTLINE))
        });
    }

    /// Drags, and holds the button until that has had its effect.
    #[track_caller]
    fn drag(&self, from: (u32, u32), to: (u32, u32), until: impl Fn() -> bool) {
        self.xdotool(&format!(
            "mousemove {} {} mousedown 1 mousemove {} {}",
            from.0, from.1, to.0, to.1
        ));
        eventually("the drag's effect", until);
        self.xdotool("mouseup 1");
    }
}

#[test]
fn a_sprite_is_chosen_moved_by_steps_undone_and_kept() {
    let Some(mut desk) = open(FLAT) else { return };
    let x = || desk.host.get("crate/Transform.translation.x");
    desk.choose((150, 250), (130, 260));
    desk.click(245, 18);
    desk.drag((230, 225), (318, 260), || x() == -3.0);
    desk.wait_picture("the marks", |picture| count(picture, MARK) > 100);
    desk.xdotool("key ctrl+z");
    eventually("the undo", || x() == -5.0);
    desk.xdotool("key ctrl+y");
    eventually("the redo", || x() == -3.0);

    desk.choose((50, 350), (40, 350));
    desk.drag((60, 395), (60, 363), || desk.host.get("badge/Transform.translation.y") == 308.0);
    desk.xdotool("key ctrl+s");
    desk.host.wait("merged");
    let kept = fs::read_to_string(desk.host.path("assets/level.scene.toml")).unwrap();
    assert_eq!(kept, FLAT.replace("[-5,", "[-3,").replace("340", "308"));

    assert_eq!(desk.host.get("u32"), 0);
    desk.click(30, 18);
    // Of two clicks in one frame, the inspector sees only the second.
    desk.wait_picture("Play as lit as Snap", |it| it.pixel(13, 18) == it.pixel(226, 18));
    eventually("a click of the game's", || {
        desk.click(300, 100);
        desk.host.get("u32") != 0
    });
    desk.host.quit();
}

#[test]
fn meshes_are_chosen_from_front_to_back_and_a_free_camera_leaves_the_games_alone() {
    let Some(mut desk) = open(DEEP) else { return };
    let delete = |name: &str| {
        desk.xdotool("key Delete");
        eventually("the deletion", || !desk.host.entity_names().contains(&name.into()));
        desk.xdotool("key ctrl+z");
        eventually("the undo", || desk.host.entity_names().contains(&name.into()));
    };
    desk.click(180, 18);
    desk.choose((235, 235), (208, 212));
    delete("near");
    desk.choose((235, 235), (148, 225));
    delete("far");

    desk.host.ctl(&["screenshot", "before.png"]);
    desk.xdotool("mousemove 200 100 mousedown 2 mousemove 200 400");
    desk.wait_picture("an empty view", |it| {
        count(it, ORANGE) == 0 && count(it, BACKGROUND) > 90_000
    });
    desk.xdotool("mouseup 2");
    desk.host.ctl(&["screenshot", "after.png"]);
    let [before, after] =
        ["before.png", "after.png"].map(|it| fs::read(desk.host.path(it)).unwrap());
    assert!(before == after && desk.host.ctl(&["status"])["changed"] == json!([]));
    desk.click(318, 18);
    desk.wait_picture("the game's view", |it| count(it, ORANGE) > 100 && count(it, GREEN) > 100);
    desk.host.quit();
}
