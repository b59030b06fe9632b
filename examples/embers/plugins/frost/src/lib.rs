//! The ice that comes for the fire. `assets/scripts/waves.rhai` says when and where.

mod sparks;

use embers_types::{CLEARING, Frost, Game, News, Phase, Spark, Summon, What};
use rekindle_api::prelude::*;
use rekindle_physics_types::{Collider, CollisionStarted, RigidBody, Velocity};

/// The size from which it takes a dash to move a block.
const BIG: f32 = 1.6;

/// How a block moves.
#[derive(Reflect, Clone, Copy)]
struct Hops {
    #[reflect(range = 0.0..=10.0)]
    speed: f32,
    /// The seconds from one to the next.
    #[reflect(range = 0.2..=3.0)]
    interval: f32,
}

/// The module `frost`.
pub struct Ice;

impl Module for Ice {
    fn name(&self) -> &'static str {
        "frost"
    }

    fn metadata(&self) -> Metadata {
        Metadata::new().requires("physics", "*")
    }

    fn build(&self, app: &mut App) {
        app.events.register::<Summon>();
        add_prefabs(app);
        app.add_system(Schedule::FixedUpdate, summon).named("frost.summon");
        app.add_system(Schedule::FixedUpdate, strike).named("frost.strike");
        app.add_system(Schedule::FixedUpdate, hop).named("frost.hop");
        app.add_system(Schedule::FixedUpdate, sparks::drift).named("frost.sparks");
        app.add_system(Schedule::FixedUpdate, clear).named("frost.clear");
    }
}

/// An edit here reaches the blocks that are already on their way.
fn add_prefabs(app: &mut App) {
    let look = MeshRenderer::new(app.assets.load("frost.glb"), Color::hex(0x8fe0ff));
    let look = MeshRenderer { roughness: 0.3, glow: 0.45, ..look };
    let body = RigidBody { lock_rotation: BVec3::TRUE, ..RigidBody::DYNAMIC };
    let shape = Collider { friction: 1.0, restitution: 0.1, ..Collider::cuboid(Vec3::ONE) };
    app.add_prefab("frost", (Frost { timer: 1.3, chain: 0 }, Hops { speed: 2.3, interval: 0.75 }))
        .insert((look, body, shape, Velocity::default()));
    app.add_prefab("big frost", MeshRenderer { color: Color::hex(0xa79bff), ..look })
        .extends("frost");
}

fn summon(app: &mut App) {
    for &Summon { angle, big } in app.events.read() {
        let at = Quat::from_rotation_y(angle) * vec3(0.0, 7.0, CLEARING - 0.3);
        let place = Transform::from_translation(at).looking_at(Vec3::Y * at.y, Vec3::Y);
        let (prefab, size) = if big { ("big frost", BIG) } else { ("frost", 0.95) };
        app.commands.spawn_prefab(prefab, place.with_scale(Vec3::splat(size)));
    }
}

/// Sends flying what the player runs into, and what that flies into.
fn strike(app: &mut App) {
    let Some((player, ember)) = embers_types::player(app) else { return };
    let dashing = player.dash > 0.0;
    let mut blows = Vec::new();
    for (entity, place, ()) in app.scene.query_ref::<(Entity, &Transform, With<Frost>)>() {
        let touches = place.translation.distance(ember) < 0.65 + place.scale.x * 0.7;
        if touches && (dashing || place.scale.x < BIG) {
            blows.push((entity, ember, if dashing { 17.0 } else { 11.0 }, 1));
        }
    }
    for &CollisionStarted { a, b, .. } in app.events.read() {
        for (from, to) in [(a, b), (b, a)] {
            if let Some(&Frost { chain: chain @ 1.., .. }) = app.scene.get(from) {
                blows.push((to, app.scene.world_matrix(from).w_axis.truncate(), 11.0, chain + 1));
            }
        }
    }

    let mut blocks = app.scene.view::<(&mut Frost, &Transform, &mut RigidBody, &mut Velocity)>();
    for (entity, from, speed, chain) in blows {
        if let Some((frost, place, body, velocity)) = blocks.get_mut(entity)
            && frost.chain == 0
        {
            let away = (place.translation - from).with_y(0.0).normalize_or(Vec3::X);
            *frost = Frost { timer: 0.45, chain };
            *velocity =
                Velocity { linear: (away * speed).with_y(4.0), angular: Vec3::Y.cross(away) * 9.0 };
            body.lock_rotation = BVec3::FALSE;
            app.events.send(News(What::Struck(chain), place.translation));
        }
    }
}

fn hop(app: &mut App) {
    let burning = Game::of(app).phase != Phase::Lost;
    for (entity, frost, hops, place, velocity) in
        app.scene.query::<(Entity, &mut Frost, &Hops, &mut Transform, &mut Velocity)>()
    {
        let (at, to_fire) = (place.translation, -place.translation.with_y(0.0));
        frost.timer -= app.time.delta;
        if frost.chain > 0 {
            if frost.timer <= 0.0 || to_fire.length() > CLEARING + 1.0 {
                app.events.send(News(What::Shattered, at));
                app.commands.despawn(entity);
                app.commands.spawn("spark", sparks::spark(at));
            }
        } else if burning && to_fire.length() < 1.15 + place.scale.x * 0.6 {
            app.events.send(News(What::Doused, at));
            app.commands.despawn(entity);
        } else if frost.timer <= 0.0 {
            // Once the fire is out, they only hop for joy.
            let speed = if burning { hops.speed / place.scale.x.sqrt() } else { 0.0 };
            frost.timer = hops.interval;
            velocity.linear = (to_fire.normalize_or_zero() * speed).with_y(5.0);
            *place = place.looking_at(at + to_fire, Vec3::Y);
        }
    }
}

fn clear(app: &mut App) {
    if app.events.read::<News>().iter().any(|news| news.0 == What::Started) {
        let blocks = app.scene.query_ref::<(Entity, With<Frost>)>();
        for (entity, ()) in blocks.chain(app.scene.query_ref::<(Entity, With<Spark>)>()) {
            app.commands.despawn(entity);
        }
    }
}

export_module!(Ice);
