//! A running binary.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::time::Duration;

use tempfile::NamedTempFile;

use super::{
    Event, Finished, Folder, Json, Plugin, eventually, eventually_within, system, timeout, wrapper,
};

/// A running host, and through `Deref` its [`Folder`]. It is killed when dropped, and if the test
/// is failing, all that it printed is shown.
pub struct Host {
    folder: Folder,
    process: Child,
    /// Files, unlike pipes, never fill up, and hold at once all that has been written.
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    reader: BufReader<File>,
    partial_line: Vec<u8>,
    /// Each event so far, and whether a wait has taken it.
    seen: Vec<(Event, bool)>,
    patience: Duration,
}

/// Starting and ending.
impl Host {
    /// Runs these plugins in a new folder, and checks that all of them load.
    #[track_caller]
    pub fn run(plugins: &[&Plugin]) -> Self {
        let mut host = Folder::with(plugins).run(&[]);
        assert_eq!(host.events("loaded").len(), plugins.len(), "a plugin did not load");
        for plugin in plugins {
            host.wait_for("loaded", |event| event["module"] == plugin.name());
        }
        host
    }

    /// Starts any command, and waits for nothing.
    #[track_caller]
    pub fn spawn(folder: &Folder, mut command: Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new().unwrap());
        let writer = |file: &NamedTempFile| File::options().append(true).open(file).unwrap();
        system::prepare(&mut command);
        let process = command.stdout(writer(&stdout)).stderr(writer(&stderr)).spawn().unwrap();
        Self {
            folder: folder.clone(),
            process,
            reader: BufReader::new(stdout.reopen().unwrap()),
            stdout,
            stderr,
            partial_line: Vec::new(),
            seen: Vec::new(),
            patience: timeout(),
        }
    }

    /// Lets each wait take this long, as a cold `cargo build` may.
    pub fn set_patience(&mut self, patience: Duration) {
        self.patience = patience;
    }

    /// The process that was started, which is the supervisor if there is one.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// The process that runs the game now.
    #[track_caller]
    pub fn game_pid(&mut self) -> u32 {
        let mut starts = self.all_events();
        starts.retain(|event| ["ready", "recovered", "renewed"].contains(&event.kind()));
        starts.last().and_then(|event| event["pid"].as_u64()).expect("the host is ready") as u32
    }

    /// Kills the supervisor, and waits for the game's socket too, which closes a moment later.
    #[track_caller]
    pub fn kill(&mut self) {
        self.signal("KILL");
        self.finish();
        let is_closed = || self.try_ctl(&["status"]).stderr.contains("no host is listening");
        eventually("the socket to close", is_closed);
    }

    pub fn is_running(&mut self) -> bool {
        self.process.try_wait().unwrap().is_none()
    }

    /// Sends a signal, such as `INT`, to the process that was started.
    #[track_caller]
    pub fn signal(&self, name: &str) {
        system::signal(name, self.pid());
    }

    /// Waits for the host to end.
    #[track_caller]
    pub fn finish(&mut self) -> Finished {
        let status =
            eventually_within(self.patience, "the exit", || self.process.try_wait().unwrap());
        Finished { code: status.code(), stdout: self.stdout(), stderr: self.stderr() }
    }

    /// Asks the host to quit, and checks that it exits with 0 and never had to recover. Its
    /// events can still be read.
    #[track_caller]
    pub fn quit(&mut self) {
        self.ctl(&["quit"]);
        assert_eq!(self.finish().code, Some(0));
        let mut recoveries = self.read().iter().filter(|(event, _)| event.kind() == "recovered");
        assert!(recoveries.all(|(_, awaited)| *awaited), "the game crashed or hung");
    }
}

/// Output.
impl Host {
    pub fn stdout(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stdout).unwrap()).into_owned()
    }

    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.stderr).unwrap()).into_owned()
    }

    #[track_caller]
    fn read(&mut self) -> &mut [(Event, bool)] {
        while self.reader.read_until(b'\n', &mut self.partial_line).unwrap() > 0 {
            if self.partial_line.ends_with(b"\n") {
                let line = String::from_utf8(std::mem::take(&mut self.partial_line)).unwrap();
                self.seen.push((Event::parse(&line), false));
            }
        }
        &mut self.seen
    }

    /// Every event so far, in order, whether or not a wait has taken it.
    #[track_caller]
    pub fn all_events(&mut self) -> Vec<Event> {
        self.read().iter().map(|(event, _)| event.clone()).collect()
    }

    /// Those of [`all_events`](Self::all_events) that are of one kind.
    #[track_caller]
    pub fn events(&mut self, kind: &str) -> Vec<Event> {
        self.all_events().into_iter().filter(|event| event.kind() == kind).collect()
    }

    /// The messages that a module has logged so far.
    #[track_caller]
    pub fn logs(&mut self, module: &str) -> Vec<String> {
        let logs = self.events("log").into_iter().filter(|event| event["module"] == module);
        logs.map(|event| event.text("message").to_owned()).collect()
    }

    /// Takes the first event that matches and that no wait has taken yet, however old it is.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, matches: impl Fn(&Event) -> bool) -> Event {
        eventually_within(self.patience, what, || {
            let running = self.is_running();
            let found = self.read().iter_mut().find(|(event, taken)| !taken && matches(event));
            assert!(running || found.is_some(), "the host ended before {what}");
            let (event, taken) = found?;
            *taken = true;
            Some(event.clone())
        })
    }

    /// Takes the next event of a kind.
    #[track_caller]
    pub fn wait(&mut self, kind: &str) -> Event {
        self.wait_for(kind, |_| true)
    }

    /// Takes the next event of a kind that matches.
    #[track_caller]
    pub fn wait_for(&mut self, kind: &str, matches: impl Fn(&Event) -> bool) -> Event {
        self.wait_until(&format!("`{kind}`"), |event| event.kind() == kind && matches(event))
    }

    /// Takes the next log record that has this text in it.
    #[track_caller]
    pub fn wait_log(&mut self, text: &str) -> Event {
        self.wait_until(&format!("the log `{text}`"), |event| {
            event.kind() == "log" && event.text("message").contains(text)
        })
    }

    /// Has later waits pass over every event so far.
    #[track_caller]
    pub fn skip_events(&mut self) {
        self.read().iter_mut().for_each(|(_, taken)| *taken = true);
    }
}

/// Builds.
impl Host {
    /// Puts a file in place, and checks that the host's next word on it is of this kind.
    #[track_caller]
    pub fn offer_file(&mut self, file_name: &str, content: &[u8], kind: &str) -> Event {
        let is_verdict = |event: &Event| {
            ["loaded", "reloaded", "rejected", "waiting"].contains(&event.kind())
                && event["path"].as_str().is_some_and(|path| path.ends_with(file_name))
        };
        for (event, taken) in self.read() {
            *taken |= is_verdict(event);
        }
        self.write(format!("plugins/{file_name}"), content);
        let verdict = self.wait_until(&format!("a verdict on {file_name}"), is_verdict);
        assert_eq!(verdict.kind(), kind, "{}", *verdict);
        verdict
    }

    /// Installs a build, and checks that it is `loaded`, `reloaded`, `rejected` or `waiting`.
    #[track_caller]
    pub fn offer(&mut self, plugin: &Plugin, kind: &str) -> Event {
        self.offer_file(&plugin.file_name(), &plugin.bytes(), kind)
    }

    /// Installs a build that must be `reloaded`.
    #[track_caller]
    pub fn reload(&mut self, plugin: &Plugin) -> Event {
        self.offer(plugin, "reloaded")
    }

    /// Installs a build that must be `rejected`, and returns the reason.
    #[track_caller]
    pub fn reject(&mut self, plugin: &Plugin) -> String {
        self.offer(plugin, "rejected").text("reason").to_owned()
    }

    /// Loads a further plugin, to be sure that the host has looked at all earlier changes to files.
    #[track_caller]
    pub fn catch_up(&mut self) {
        let marker = Plugin::new("zz_marker");
        self.offer(&marker, "loaded");
        self.delete(&marker);
    }

    /// How many builds of plugins the game's process has mapped.
    #[track_caller]
    pub fn mapped_builds(&mut self) -> usize {
        let files = system::mapped_files(self.game_pid());
        files.iter().filter(|file| file.to_string_lossy().contains(".build-")).count()
    }

    /// Waits until so many builds are mapped.
    #[track_caller]
    pub fn wait_for_builds(&mut self, count: usize) {
        eventually(&format!("{count} mapped builds"), || self.mapped_builds() == count);
    }

    /// Deletes a plugin's file, and waits until its module is `removed`.
    #[track_caller]
    pub fn delete(&mut self, plugin: &Plugin) {
        self.uninstall(plugin);
        self.wait_for("removed", |event| event["module"] == plugin.name());
    }
}

/// `rekindle ctl`.
impl Host {
    /// Runs `rekindle ctl --control PATH ARGS`, whatever comes of it.
    #[track_caller]
    pub fn try_ctl(&self, args: &[&str]) -> Finished {
        Finished::run(self.command(&["ctl", "--control"]).arg(self.control()).args(args))
    }

    /// Runs a command that must succeed, with `--json`. It gives null if nothing is printed.
    #[track_caller]
    pub fn ctl(&self, args: &[&str]) -> Json {
        match self.try_ctl(&[&["--json"], args].concat()).success().trim() {
            "" => Json::Null,
            answer => answer.parse().unwrap_or_else(|error| panic!("{error}: {answer}")),
        }
    }

    /// Runs a command that must fail, and returns what it printed.
    #[track_caller]
    pub fn ctl_error(&self, args: &[&str]) -> String {
        self.try_ctl(args).failure(1)
    }

    #[track_caller]
    pub fn get(&self, address: &str) -> Json {
        self.ctl(&["get", address])
    }

    #[track_caller]
    pub fn set(&self, address: &str, value: impl Into<Json>) {
        self.ctl(&["set", address, &value.into().to_string()]);
    }

    /// Waits until there is a value at an address that `holds`, and returns it.
    #[track_caller]
    pub fn wait_value(&self, address: &str, holds: impl Fn(&Json) -> bool) -> Json {
        eventually_within(self.patience, &format!("a value at `{address}`"), || {
            let answer = self.try_ctl(&["--json", "get", address]);
            answer.stdout.parse().ok().filter(|value| answer.code == Some(0) && holds(value))
        })
    }

    /// Pauses the game, and runs so many frames.
    #[track_caller]
    pub fn step(&self, frames: u32) {
        self.ctl(&["pause"]);
        self.ctl(&["step", &frames.to_string()]);
    }

    /// Pauses the game, runs a frame, and returns what a plugin [shows](Plugin::show).
    #[track_caller]
    pub fn shown(&self, plugin: &Plugin) -> String {
        self.step(1);
        let shown = self.get(&format!("{}::Shown", plugin.crate_name()));
        shown.as_str().expect("it is text").to_owned()
    }

    /// Pauses the game, and checks that one frame runs this version of a
    /// [counter](Plugin::counter) once. It returns the count.
    #[track_caller]
    pub fn assert_counts(&self, plugin: &Plugin, version: &str) -> u64 {
        let address = format!("{}::Count", plugin.crate_name());
        self.ctl(&["pause"]);
        let before = self.get(&address)["frames"].as_u64().expect("a count");
        self.ctl(&["step"]);
        let count = self.get(&address);
        assert_eq!((&count["frames"], &count["by"]), (&(before + 1).into(), &version.into()));
        before + 1
    }

    /// One field of each item in a list that `ctl status` gives, such as the `name` of `parked`.
    #[track_caller]
    pub fn status_of(&self, list: &str, field: &str) -> Vec<String> {
        column(&self.ctl(&["status"])[list], field)
    }

    /// The names of the entities that have one.
    #[track_caller]
    pub fn entity_names(&self) -> Vec<String> {
        let mut names = column(&self.ctl(&["entities"])["entities"], "name");
        names.retain(|name| !name.is_empty());
        names.sort();
        names
    }

    /// The names of the systems that start with `prefix`, in running order.
    #[track_caller]
    pub fn systems(&self, prefix: &str) -> Vec<String> {
        let mut names = column(&self.ctl(&["systems"]), "name");
        names.retain(|name| name.starts_with(prefix));
        names
    }
}

#[track_caller]
fn column(list: &Json, field: &str) -> Vec<String> {
    let Some(items) = list.as_array() else { panic!("not a list: {list}") };
    items.iter().filter_map(|item| Some(item[field].as_str()?.to_owned())).collect()
}

impl std::ops::Deref for Host {
    type Target = Folder;

    fn deref(&self) -> &Folder {
        &self.folder
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let check = !wrapper().is_empty() && !std::thread::panicking() && self.is_running();
        let quit = check.then(|| (self.try_ctl(&["quit"]), self.finish()).1);
        let _ = self.process.kill();
        let _ = self.process.wait();
        if std::thread::panicking() {
            eprintln!("-- the host's output\n{}-- its errors\n{}", self.stdout(), self.stderr());
        }
        quit.map(Finished::success);
    }
}
