//! An error's kind is what a program can match on.

use rekindle::ErrorKind::{self, *};
use rekindle::prelude::*;
use rekindle::{Error, Settings, Value};

#[derive(Reflect, Default)]
struct Gold(u8);

impl Service for Gold {
    type Reply = ();
}

struct Plain;

impl Module for Plain {
    fn name(&self) -> &'static str {
        "plain"
    }

    fn build(&self, _: &mut App) {}
}

struct Broken;

impl Module for Broken {
    fn name(&self) -> &'static str {
        "broken"
    }

    fn build(&self, _: &mut App) {
        panic!("as planned");
    }
}

fn kind<T>(outcome: Result<T, Error>) -> Option<ErrorKind> {
    outcome.err().map(|error| error.kind())
}

#[test]
fn each_kind_reaches_the_embedder() {
    let (mut app, folder) = (App::new(), tempfile::tempdir().unwrap());
    app.insert_resource(Gold(1));
    assert_eq!(kind(app.get_value("Silver")), Some(NotFound));
    assert_eq!(kind(app.call(&Gold(1))), Some(NotFound));
    assert_eq!(kind(app.set_value("Gold", &Value::Int(300))), Some(Invalid));
    assert_eq!(kind(app.try_update(-1.0)), Some(Invalid));
    assert_eq!(kind(app.try_add_module(Broken)), Some(Rejected));
    app.add_module(Plain);
    assert_eq!(kind(app.try_add_module(Plain)), Some(Conflict));

    let file = folder.path().join("file");
    assert_eq!(kind(app.load(&file)), Some(Io));
    std::fs::write(&file, "neither a snapshot nor settings").unwrap();
    assert_eq!(kind(app.load(&file)), Some(BadFile));
    assert_eq!(kind(Settings::default().load(&file, &mut app)), Some(BadFile));

    app.add_system(Schedule::Update, |app| {
        assert_eq!(kind(app.try_update(0.0)), Some(NotAllowed));
        panic!("as planned");
    });
    let error = app.try_update(0.0).unwrap_err();
    assert_eq!(error.kind(), Fault);
    assert!(error.message().contains("as planned"), "{error}");
}

#[test]
fn errors_with_one_text_are_equal() {
    assert_eq!(Error::of(NotFound, "gone"), Error::new("gone"));
}
