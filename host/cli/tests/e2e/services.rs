//! Plugins that call each other.

use crate::support::{Host, Plugin, Types, assert_mentions, json};

fn types() -> Types {
    Types::new(
        "types",
        "#[derive(Reflect, Default)] pub struct Greet { pub name: String }
        #[derive(Reflect, Default, Debug)] pub struct Greeting { pub text: String }
        impl Service for Greet { type Reply = Greeting; }",
    )
}

fn provider() -> Plugin {
    Plugin::new("provider").uses(&types()).items("use types::*;").build(
        r#"app.add_service(|_, greet: &Greet| {
            assert!(greet.name != "nobody", "no name");
            if greet.name == "doom" { std::process::abort() }
            Greeting { text: format!("hello {}", greet.name), ..Default::default() }
        });"#,
    )
}

/// It greets the resource `String` in each frame.
fn caller() -> Plugin {
    Plugin::new("caller")
        .uses(&types())
        .items("use types::*;")
        .build(r#"app.insert_resource("you".to_owned());"#)
        .show(
            "let name = app.get_resource::<String>().unwrap().clone();
            app.call(&Greet { name, ..Default::default() })",
        )
}

#[test]
fn the_caller_follows_its_provider_and_holds_none_of_its_builds() {
    let (provider, caller) = (provider(), caller());
    let mut host = Host::run(&[&provider, &caller]);
    assert_eq!(host.shown(&caller), r#"Ok(Greeting { text: "hello you" })"#);
    host.reload(&provider.edit("hello", "welcome"));
    assert_mentions(host.shown(&caller), &["welcome you"]);
    host.delete(&provider);
    host.wait_for_builds(1);
    assert_mentions(host.shown(&caller), &["no module offers the service `types::Greet`"]);
    host.offer(&provider, "loaded");
    assert_mentions(host.shown(&caller), &["hello you"]);
    host.quit();
}

#[test]
fn versions_that_differ_by_additions_convert() {
    let grown = types()
        .edit("pub name", "pub loud: bool, pub name")
        .edit("pub text", "pub mood: u8, pub text");
    let (provider, caller) = (provider(), caller());
    let mut host = Host::run(&[&provider, &caller]);
    host.reload(&provider.uses(&grown));
    assert_eq!(host.shown(&caller), r#"Ok(Greeting { text: "hello you" })"#);
    host.reload(&provider);
    host.wait_for_builds(2);
    host.reload(&caller.uses(&grown));
    assert_eq!(host.shown(&caller), r#"Ok(Greeting { mood: 0, text: "hello you" })"#);
    host.quit();
}

#[test]
fn an_empty_map_in_a_reply_outlives_its_provider() {
    let types = Types::new(
        "types",
        "#[derive(Reflect)] pub struct Ask;
        impl Service for Ask { type Reply = std::collections::HashMap<u8, u8>; }",
    );
    let provider = Plugin::new("provider")
        .uses(&types)
        .build("app.add_service(|_, _: &types::Ask| Default::default());");
    let caller = Plugin::new("caller")
        .uses(&types)
        .metadata(r#".optional("provider", "*")"#)
        .resume("let map = app.call(&types::Ask).unwrap(); app.insert_resource(Transient(map));")
        .show("app.get_resource::<Transient<std::collections::HashMap<u8, u8>>>().unwrap().0.get(&1).copied()");
    let mut host = Host::run(&[&provider, &caller]);
    host.delete(&provider);
    host.wait_for_builds(1);
    assert_eq!(host.shown(&caller), "None");
    host.quit();
}

#[test]
fn a_panic_is_blamed_on_the_provider() {
    let (provider, caller) = (provider(), caller());
    let mut host = Host::run(&[&provider, &caller]);
    host.set("String", "nobody");
    let fault = host.wait("faulted");
    assert_eq!([fault.text("module"), fault.text("system")], ["provider", "Greet"]);
    assert_mentions(host.shown(&caller), &["Err(", "no name"]);
    assert_eq!(host.events("faulted").len(), 1);
    host.quit();
}

#[test]
fn a_crash_is_blamed_on_the_provider() {
    let (provider, caller) = (provider(), caller());
    let mut host = Host::run(&[&provider, &caller]);
    host.try_ctl(&["set", "String", "doom"]);
    let fault = host.wait("faulted");
    assert_eq!(
        ["module", "system", "kind"].map(|key| fault.text(key)),
        ["provider", "Greet", "crash"]
    );
    host.wait("recovered");
    assert_mentions(host.shown(&caller), &["`provider`", "paused"]);
    host.quit();
}

#[test]
fn ctl_lists_and_calls() {
    let mut host = Host::run(&[&provider()]);
    let fields = json!([{ "name": "name", "type": "String" }]);
    let services = host.ctl(&["services"]);
    assert_eq!(services[0]["name"], "rekindle::MeasureText");
    assert_eq!(
        services.as_array().unwrap()[1..],
        [
            json!({ "name": "types::Greet", "module": "provider", "fields": fields, "reply": "Greeting" })
        ]
    );
    assert_eq!(host.ctl(&["call", "MeasureText", r#"{"text": "one\ntwo"}"#])["lines"], 2);
    assert_mentions(host.try_ctl(&["services"]).success(), &["name: String  ", "  Greeting"]);
    assert_eq!(host.ctl(&["call", "Greet", r#"{"name": "me"}"#]), json!({ "text": "hello me" }));
    assert_eq!(host.ctl(&["call", "types::Greet"]), json!({ "text": "hello " }));
    assert_mentions(host.ctl_error(&["call", "Greet", r#"{"nam": "me"}"#]), &["`nam`"]);
    assert_mentions(host.ctl_error(&["call", "Gret"]), &["`types::Greet`"]);
    assert_mentions(host.ctl_error(&["call", "Greet", r#"{"name": "nobody"}"#]), &["no name"]);
    assert_eq!(host.wait("faulted")["module"], "provider");
    host.quit();
}
