//! What moves in a level, and what happens when the hero touches it.

use rekindle_animation_types::{AnimationEnded, SpriteAnimation};
use rekindle_api::prelude::*;
use rekindle_physics_types::{CharacterController, CollisionStarted};
use rekindle_tiles_types::MapObject;

use crate::hero::Hero;
use crate::story::Story;
use crate::{Screen, sound};

/// Below this height, the hero is in the water.
const WATER: f32 = -186.0;

/// This visit to a level.
#[derive(Reflect, Default)]
pub struct Visit {
    pub seeds: u32,
    /// The lantern that was last lit.
    pub checkpoint: Option<Vec3>,
}

/// What touching an entity does.
#[derive(Reflect, Clone, Copy, Default)]
enum Touch {
    #[default]
    Collect,
    Hurt,
    HurtUnlessStomped,
    Bounce(f32),
    Checkpoint,
    Finish,
}

/// Goes to and fro along the line that stands for it in the map.
#[derive(Reflect, Default)]
struct Patrol {
    speed: f32,
    travelled: f32,
}

/// Goes when its animation has ended.
#[derive(Reflect, Default)]
struct Fleeting;

pub fn build(app: &mut App) {
    app.register_type::<Touch>().register_type::<Patrol>().register_type::<Fleeting>();
    app.init_resource::<Visit>();
    app.on_enter(Screen::Level, |app| _ = app.insert_resource(Visit::default()));
    app.add_systems(Schedule::FixedUpdate, (patrol, touch));
    app.add_system(Schedule::Update, clear_away);
}

fn patrol(app: &mut App) {
    for (patrol, line, transform) in app.scene.query::<(&mut Patrol, &MapObject, &mut Transform)>()
    {
        let [from, .., to] = line.points[..] else { continue };
        let length = from.distance(to).max(1.0);
        patrol.travelled = (patrol.travelled + patrol.speed * app.time.delta) % (2.0 * length);
        let left_to_go = length - patrol.travelled;
        transform.translation =
            line.place.translation + to.lerp(from, left_to_go.abs() / length).extend(0.0);
        transform.scale.x = ((to.x - from.x) * left_to_go).signum();
    }
}

fn touch(app: &mut App) -> Result {
    // A hero who is down has no controller.
    let heroes = app.scene.query_ref::<(Entity, &Hero, &Transform)>().with::<CharacterController>();
    let Ok((hero, &Hero { jump_speed, .. }, &Transform { translation: here, .. })) =
        heroes.single()
    else {
        return Ok(());
    };
    if here.y < WATER {
        app.play_sequence(Story::Fall);
    }
    let hits = app.events.read::<CollisionStarted>();
    for other in hits.iter().filter_map(|hit| hit.other(hero)).collect::<Vec<_>>() {
        let Some(&touch) = app.scene.get::<Touch>(other) else { continue };
        let there = *app.scene.require::<Transform>(other)?;
        match touch {
            Touch::Collect => {
                app.resources.require_mut::<Visit>()?.seeds += 1;
                app.scene.despawn(other);
                app.scene.spawn_prefab("sparkle", there);
                app.events.send(sound(&app.assets, "seed"));
            }
            Touch::HurtUnlessStomped if here.y > there.translation.y + 4.0 => {
                app.scene.require_mut::<CharacterController>(hero)?.velocity.y = jump_speed * 0.8;
                app.scene.despawn(other);
                app.scene.spawn_prefab("puff", there);
                app.events.send(sound(&app.assets, "stomp"));
            }
            Touch::Hurt | Touch::HurtUnlessStomped => app.play_sequence(Story::Fall),
            Touch::Bounce(speed) => {
                app.scene.require_mut::<CharacterController>(hero)?.velocity.y = speed;
                app.scene.require_mut::<Hero>(hero)?.is_jumping = false;
                app.scene.spawn_prefab("sparkle", there);
                app.events.send(sound(&app.assets, "bounce"));
            }
            Touch::Checkpoint => {
                app.resources.require_mut::<Visit>()?.checkpoint = Some(there.translation);
                app.scene.remove::<Touch>(other);
                app.scene.require_mut::<SpriteAnimation>(other)?.play(49..51, 5.0);
                app.events.send(sound(&app.assets, "lantern"));
            }
            Touch::Finish => {
                app.scene.remove::<Touch>(other);
                app.scene.require_mut::<CharacterController>(hero)?.velocity =
                    Vec3::Y * jump_speed * 0.7;
                app.play_sequence(Story::Leave);
            }
        }
    }
    Ok(())
}

fn clear_away(app: &mut App) {
    for ended in app.events.read::<AnimationEnded>() {
        if app.scene.has::<Fleeting>(ended.entity) {
            app.commands.despawn(ended.entity);
        }
    }
}
