//! All that takes its time: arriving in a level, falling, leaving, and the cutscene at the end.

use rekindle_animation_types::SpriteAnimation;
use rekindle_api::prelude::*;
use rekindle_physics_types::CharacterController;
use rekindle_tiles_types::MapObject;

use crate::hero::Hero;
use crate::world::Visit;
use crate::{LEVELS, Progress, Screen, sound};

#[derive(Reflect, Clone, Copy, PartialEq)]
pub enum Story {
    Arrive,
    Fall,
    Leave,
    Ending,
}

pub fn build(app: &mut App) {
    app.add_sequence(Story::Arrive)
        .run("name the level", name_the_level)
        .animate("fade in", 0.5, Ease::OutQuad, |app, share| darken(app, 1.0 - share))
        .wait("read", 1.8)
        .run("clear", |app| say(app, ""));

    app.add_sequence(Story::Fall)
        .run("vanish", vanish)
        .wait("sigh", 0.7)
        .run("come back", come_back);

    app.add_sequence(Story::Leave)
        .run("fanfare", |app| app.events.send(sound(&app.assets, "fanfare")))
        .wait("cheer", 0.9)
        .animate("fade out", 0.4, Ease::InQuad, darken)
        .run("go on", go_on);

    app.add_sequence(Story::Ending)
        .animate("fade in", 0.8, Ease::OutQuad, |app, share| darken(app, 1.0 - share))
        .run("set off", |app| act(app, 8..14, "The top, at last."))
        .tween(
            "walk",
            2.4,
            Ease::Linear,
            |app| place(app, "actor").map(|it| &mut it.translation.x),
            182.0,
        )
        .run("stop", |app| act(app, 0..4, "One seed is all it takes."))
        .tween(
            "lift the seed",
            0.8,
            Ease::OutBack,
            |app| place(app, "last seed").map(|it| &mut it.scale),
            Vec3::ONE,
        )
        .tween(
            "plant it",
            0.7,
            Ease::InBack,
            |app| place(app, "last seed").map(|it| &mut it.translation.y),
            -156.0,
        )
        .wait("hush", 0.6)
        .run("rumble", |app| app.events.send(sound(&app.assets, "grow")))
        .tween(
            "grow",
            2.0,
            Ease::OutBack,
            |app| place(app, "tree").map(|it| &mut it.scale),
            Vec3::ONE,
        )
        .run("cheer", |app| act(app, 6..8, "And spring came back."))
        .wait("admire", 2.5)
        .run("clear", |app| say(app, ""));

    app.on_enter(Screen::Level, |app| app.play_sequence(Story::Arrive));
    app.on_enter(Screen::Ending, |app| app.play_sequence(Story::Ending));
    app.on_exit(Screen::Level, stop_all);
    app.on_exit(Screen::Ending, stop_all);
}

fn stop_all(app: &mut App) {
    for story in [Story::Arrive, Story::Fall, Story::Leave, Story::Ending] {
        app.stop_sequence(story);
    }
}

fn name_the_level(app: &mut App) -> Result {
    let Screen::Level(number) = app.state() else { return Ok(()) };
    say(app, LEVELS.get(number - 1).unwrap_or(&""))
}

fn vanish(app: &mut App) -> Result {
    let (hero, &here) = app.scene.query::<(Entity, &Transform)>().with::<Hero>().single()?;
    app.scene.remove::<CharacterController>(hero);
    app.scene.insert(hero, Node { visible: false });
    app.scene.spawn_prefab("puff", here);
    app.events.send(sound(&app.assets, "hurt"));
    Ok(())
}

fn come_back(app: &mut App) -> Result {
    let (hero, start) = app.scene.query::<(Entity, &MapObject)>().with::<Hero>().single()?;
    let lantern = app.resources.require::<Visit>()?.checkpoint;
    let here = Transform::from_translation(lantern.unwrap_or(start.place.translation));
    app.scene.insert(hero, (here, CharacterController::default(), Node { visible: true }));
    app.scene.spawn_prefab("sparkle", here);
    Ok(())
}

fn go_on(app: &mut App) -> Result {
    let Screen::Level(number) = app.state() else { return Ok(()) };
    let found = app.resources.require::<Visit>()?.seeds;
    let best = &mut app.persistent::<Progress>().seeds;
    best.resize(best.len().max(number), 0);
    best[number - 1] = best[number - 1].max(found);
    app.set_state(if number < LEVELS.len() { Screen::Level(number + 1) } else { Screen::Ending });
    Ok(())
}

fn place<'a>(app: &'a mut App, name: &str) -> Result<&'a mut Transform> {
    Ok(app.scene.require_mut(app.scene.require_named(name)?)?)
}

fn darken(app: &mut App, share: f32) -> Result {
    app.scene.require_mut::<Sprite>(app.scene.require_named("curtain")?)?.color.a = share;
    Ok(())
}

fn say(app: &mut App, words: &str) -> Result {
    app.scene.require_mut::<Text>(app.scene.require_named("caption")?)?.text = words.into();
    Ok(())
}

fn act(app: &mut App, cells: std::ops::Range<u32>, words: &str) -> Result {
    let actor = app.scene.require_named("actor")?;
    app.scene.require_mut::<SpriteAnimation>(actor)?.play(cells, 8.0);
    say(app, words)
}
