//! How much code the API has a plugin compile, which is what a save waits for.

use object::{Object, ObjectSymbol, SymbolKind};

use crate::support::*;

/// A component, a system that queries it, and a spawn. Three of its functions are the author's.
const PART: &str = r#"
#[derive(Reflect, Default)]
struct Part@ { speed: Vec3, heat: f32, hits: u32 }

fn part_@(app: &mut App) {
    for (transform, part) in app.scene.query::<(&mut Transform, &mut Part@)>() {
        transform.translation += part.speed;
        part.hits += 1;
    }
}

fn add_@(app: &mut App) {
    app.scene.spawn("part @", (Transform::IDENTITY, Part@::default()));
    app.add_system(Schedule::Update, part_@).named("part.@");
}
"#;

fn functions(parts: usize) -> usize {
    let each =
        |text: &str| String::from_iter((0..parts).map(|n| text.replace('@', &n.to_string())));
    let library = Plugin::new("parts").items(&each(PART)).build(&each("add_@(app);")).bytes();
    let file = object::File::parse(&*library).unwrap();
    file.symbols().filter(|it| it.kind() == SymbolKind::Text && it.is_definition()).count()
}

#[test]
fn a_type_with_its_system_brings_few_functions() {
    let each = (functions(11) - functions(1)) / 10;
    assert!((3..=35).contains(&each), "{each} functions for each");
}
