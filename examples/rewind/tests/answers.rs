//! The example does what it says, for a client that speaks the protocol of `rekindle ctl`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use rekindle_tools::control::sys::connect;

#[test]
fn it_rewinds_and_answers_on_its_socket() {
    let folder = tempfile::tempdir().unwrap();
    let socket = folder.path().join("control");
    let mut command = Command::new(env!("CARGO_BIN_EXE_rewind"));
    command.arg(&socket).env("REKINDLE_RUNTIME_DIR", folder.path().join("runtime"));
    let mut host = command.current_dir(&folder).stdout(Stdio::piped()).spawn().unwrap();
    let printed = BufReader::new(host.stdout.take().unwrap()).lines().map(Result::unwrap);
    let printed: Vec<_> = printed.take(3).collect();
    assert_eq!(printed[0], "after two seconds: 0.0");
    assert!(printed[1].starts_with("a second before: 5."), "{printed:?}");

    let stream = connect(&socket).unwrap();
    let mut replies = BufReader::new(&stream).lines();
    let mut ask = |request: &str| {
        writeln!(&stream, "{request}").unwrap();
        replies.next().unwrap().unwrap()
    };
    assert!(ask(r#"{"command":"seek","position":0}"#).contains(r#""last":120"#));
    assert_eq!(ask(r#"{"command":"get","address":"Ball.height"}"#), r#"{"ok":true,"result":10.0}"#);
    assert_eq!(ask(r#"{"command":"step","frames":2}"#), r#"{"ok":true,"result":{"frame":2}}"#);
    ask(r#"{"command":"quit"}"#);
    assert!(host.wait().unwrap().success());
    assert!(!socket.exists());
}
