//! The compiled plugin, with a sound server that the test plays itself.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::io::{BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use pulseaudio::protocol::{self, Command as Message, MAX_VERSION};
use rekindle::{Plugins, loader};

use crate::support::*;

const PATIENCE: Duration = Duration::from_secs(60);

/// The server is named by the environment, so each test starts itself again in a process of its own.
/// There, this gives the path of the socket.
fn isolated() -> Option<PathBuf> {
    const SOCKET: &str = "REKINDLE_TEST_SOUND_SOCKET";
    if let Some(path) = std::env::var_os(SOCKET) {
        return Some(path.into());
    }
    let dir = tempfile::tempdir().unwrap();
    let socket = dir.path().join("native");
    let mut again = Command::new(std::env::current_exe().unwrap());
    again.args(["--exact", std::thread::current().name().unwrap()]);
    again.env("PULSE_SERVER", format!("unix:{}", socket.display())).env(SOCKET, socket);
    again.env("HOME", dir.path());
    for other in ["PULSE_COOKIE", "PULSE_RUNTIME_PATH", "XDG_RUNTIME_DIR"] {
        again.env_remove(other);
    }
    let report = String::from_utf8(again.output().unwrap().stdout).unwrap();
    assert!(report.contains("ok. 1 passed"), "{report}");
    None
}

fn loaded() -> (Game, Plugins) {
    let (mut game, mut plugins) = (Game::without_audio(), Plugins::unwatched([]).unwrap());
    let file = format!("{DLL_PREFIX}rekindle_audio{DLL_SUFFIX}");
    plugins.set_files([std::env::current_exe().unwrap().with_file_name(file)]);
    plugins.load(&mut game.app);
    assert!(game.app.has_module("audio"));
    (game, plugins)
}

struct Stream(BufReader<UnixStream>);

impl Stream {
    /// Runs frames of no length until the plugin connects.
    fn connection(server: &UnixListener, game: &mut Game) -> Self {
        server.set_nonblocking(true).unwrap();
        let start = Instant::now();
        loop {
            game.app.update(0.0);
            if let Ok((socket, _)) = server.accept() {
                socket.set_read_timeout(Some(PATIENCE)).unwrap();
                return Self(BufReader::new(socket));
            }
            assert!(start.elapsed() < PATIENCE, "the plugin did not connect");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    fn accept(server: &UnixListener, game: &mut Game) -> Self {
        let mut stream = Self::connection(server, game);
        stream.answer(&protocol::AuthReply { version: MAX_VERSION, ..Default::default() });
        stream.answer(&protocol::SetClientNameReply { client_id: 1 });
        let asked = stream.answer(&protocol::CreatePlaybackStreamReply::default());
        let Message::CreatePlaybackStream(asked) = asked else { panic!("{asked:?}") };
        let format = protocol::SampleFormat::Float32Le;
        assert_eq!(
            asked.sample_spec,
            protocol::SampleSpec { format, channels: 2, sample_rate: RATE }
        );
        stream
    }

    fn answer(&mut self, reply: &impl protocol::CommandReply) -> Message {
        let (tag, message) = protocol::read_command_message(&mut self.0, MAX_VERSION).unwrap();
        protocol::write_reply_message(self.0.get_mut(), tag, reply, MAX_VERSION).unwrap();
        message
    }

    /// Asks for a tenth of a second, and gives its last sample.
    fn hear(&mut self) -> f32 {
        let length = RATE / 10 * 8;
        let request = Message::Request(protocol::Request { channel: 0, length });
        for message in [Message::Started(0), request] {
            protocol::write_command_message(self.0.get_mut(), !0, &message, MAX_VERSION).unwrap();
        }
        let mut bytes = Vec::new();
        while bytes.len() < length as usize {
            let block = protocol::read_descriptor(&mut self.0).unwrap().length;
            self.0.by_ref().take(block.into()).read_to_end(&mut bytes).unwrap();
        }
        f32::from_le_bytes(*bytes.last_chunk().unwrap())
    }
}

#[test]
fn a_device_goes_on_from_what_it_last_played_and_each_builds_thread_ends() {
    let Some(socket) = isolated() else { return };
    let server = UnixListener::bind(socket).unwrap();
    let (mut game, mut plugins) = loaded();
    let music = game.music(&ramp());
    let mut stream = Stream::accept(&server, &mut game);
    assert_near(stream.hear(), 0.1);
    assert_near(stream.hear(), 0.2);

    plugins.reload(&mut game.app, Some("audio"), false).unwrap();
    let mut stream = Stream::accept(&server, &mut game);
    assert_near(stream.hear(), 0.3);
    assert_eq!(game.source(music).position, 0.0);

    assert!(game.app.remove_module("audio"));
    drop((game, plugins));
    assert!(loader::wait_for_unloads(PATIENCE), "a thread keeps a build in memory");
    assert_eq!(logged(), [""; 0]);
}

#[test]
fn a_game_that_stands_still_falls_silent_and_goes_on_from_its_own_position() {
    let Some(socket) = isolated() else { return };
    let server = UnixListener::bind(socket).unwrap();
    let (mut game, _plugins) = loaded();
    game.music(&wav(1000, (0..1000u16).map(|at| 0.1 + f32::from(at) / 2000.0)));
    let mut stream = Stream::accept(&server, &mut game);
    let start = Instant::now();
    while stream.hear() != 0.0 {
        assert!(start.elapsed() < PATIENCE, "the music did not stop");
    }
    assert_near(Stream::accept(&server, &mut game).hear(), 0.15);
}

#[test]
fn without_a_device_it_says_so_once_and_plays_when_one_comes() {
    let Some(socket) = isolated() else { return };
    let (mut game, _plugins) = loaded();
    let music = game.music(&ramp());
    for _ in 0..2 {
        game.listen(16);
        let saved = game.app.snapshot().unwrap();
        game.app.restore(&saved).unwrap();
    }
    assert_eq!(game.source(music).position, 0.5);

    let server = UnixListener::bind(socket).unwrap();
    assert_near(Stream::accept(&server, &mut game).hear(), 0.6);
    // That stream is dropped, as when the server restarts.
    assert_near(Stream::accept(&server, &mut game).hear(), 0.6);
    assert!(matches!(&logged()[..], [warning] if warning.contains("no sound device")));
}

#[test]
fn a_server_that_never_answers_holds_up_neither_frames_nor_unloading() {
    let Some(socket) = isolated() else { return };
    let server = UnixListener::bind(socket).unwrap();
    let (mut game, plugins) = loaded();
    let _mute = Stream::connection(&server, &mut game);
    game.listen(10);
    drop((game, plugins));
    assert!(loader::wait_for_unloads(PATIENCE), "a thread keeps a build in memory");
}
