use rekindle_api::prelude::*;

#[derive(Reflect)]
struct Unknown {
    #[reflect(rename = "hp")]
    health: u32,
}

#[derive(Reflect)]
#[reflect(skip)]
struct Misplaced;

#[derive(Reflect)]
struct Both {
    #[reflect(skip, serde)]
    health: u32,
}

#[derive(Reflect)]
struct Unquoted {
    #[reflect(was = hp)]
    health: u32,
}

#[derive(Reflect)]
#[reflect(was)]
struct NoValue;

#[derive(Reflect)]
#[reflect(migrate)]
struct NoHook;

#[derive(Reflect)]
#[reflect(name = "my.Type")]
struct BadName;

#[derive(Reflect)]
#[reflect(name = "One", name = "Other")]
struct TwoNames;

#[derive(Reflect)]
struct ClaimedTwice {
    #[reflect(was = "hp")]
    health: u32,
    #[reflect(was = "hp")]
    armour: u32,
}

#[derive(Reflect)]
enum VariantClaimedTwice {
    #[reflect(was = "Move")]
    Walk,
    #[reflect(was = "Move")]
    Run,
}

#[derive(Reflect)]
#[reflect(name = "glam::Vec3")]
struct Impostor(u8);

fn main() {}
