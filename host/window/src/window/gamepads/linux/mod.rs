//! The gamepads of Linux, read from the kernel's event devices. That needs no library of the system.

mod layout;
mod scanner;

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::Duration;

use evdev::raw_stream::RawDevice;
use evdev::{EventSummary, KeyCode, SynchronizationCode};

use super::{Change, Source};
use layout::{Layout, Reading};
use scanner::Scanner;

const FOLDER: &str = "/dev/input";
const BETWEEN_SCANS: Duration = Duration::from_millis(500);

/// An open event device that is a gamepad.
trait Device: Send + 'static {
    /// Adds what has happened since the last call. It fails once the gamepad is unplugged.
    fn read(&mut self, readings: &mut Vec<Reading>) -> io::Result<()>;
}

struct Pads<D> {
    found: Receiver<(D, Layout)>,
    open: Vec<(usize, D, Layout)>,
    next_number: usize,
    /// The thread that scans ends when this is dropped.
    _stop: SyncSender<()>,
}

pub(super) fn source() -> io::Result<Box<dyn Source>> {
    Ok(Box::new(Pads::watch(Scanner::new(FOLDER.as_ref(), Kernel::open))?))
}

impl<D: Device> Pads<D> {
    /// Opening and closing a device can take longer than a frame, so a thread looks for new ones.
    fn watch(mut scanner: Scanner<(D, Layout)>) -> io::Result<Self> {
        let ((finder, found), (stop, stopped)) = (mpsc::channel(), mpsc::sync_channel(0));
        std::thread::Builder::new().name("rekindle-gamepads".into()).spawn(move || {
            loop {
                scanner.scan().into_iter().for_each(|pad| _ = finder.send(pad));
                if stopped.recv_timeout(BETWEEN_SCANS) != Err(mpsc::RecvTimeoutError::Timeout) {
                    return;
                }
            }
        })?;
        Ok(Self { found, open: Vec::new(), next_number: 0, _stop: stop })
    }
}

impl<D: Device> Source for Pads<D> {
    fn poll(&mut self, tell: &mut dyn FnMut(usize, Change)) {
        for (device, layout) in self.found.try_iter() {
            tell(self.next_number, Change::Connected);
            self.open.push((self.next_number, device, layout));
            self.next_number += 1;
        }
        let mut readings = Vec::new();
        self.open.retain_mut(|(number, device, layout)| {
            let is_there = device.read(&mut readings).is_ok();
            for reading in readings.drain(..) {
                layout.translate(reading, |change| tell(*number, change));
            }
            if !is_there {
                tell(*number, Change::Disconnected);
            }
            is_there
        });
    }
}

struct Kernel {
    device: RawDevice,
    /// Whether events have been missed: those from before it was opened, or those that overflowed the kernel's queue.
    is_behind: bool,
}

impl Kernel {
    /// Opens a device, and keeps it if it is a gamepad.
    fn open(path: &Path) -> io::Result<Option<(Self, Layout)>> {
        let file = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(path)?;
        let device = RawDevice::from_fd(file.into())?;
        if !device.supported_keys().is_some_and(|keys| keys.contains(KeyCode::BTN_SOUTH)) {
            return Ok(None);
        }
        let ranges = device.get_absinfo()?.map(|(axis, it)| (axis, it.minimum(), it.maximum()));
        let layout = Layout::new(device.input_id().vendor(), ranges.collect());
        Ok(Some((Self { device, is_behind: true }, layout)))
    }

    fn read_whole_state(&self, readings: &mut Vec<Reading>) -> io::Result<()> {
        let down = self.device.get_key_state()?;
        for key in self.device.supported_keys().into_iter().flat_map(|keys| keys.iter()) {
            readings.push(Reading::Button(key, down.contains(key)));
        }
        let axes = self.device.get_absinfo()?;
        readings.extend(axes.map(|(axis, info)| Reading::Axis(axis, info.value())));
        Ok(())
    }
}

impl Device for Kernel {
    fn read(&mut self, readings: &mut Vec<Reading>) -> io::Result<()> {
        loop {
            let events = match self.device.fetch_events() {
                Ok(events) => events,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            for event in events {
                match event.destructure() {
                    EventSummary::Key(_, key, value) => {
                        readings.push(Reading::Button(key, value != 0))
                    }
                    EventSummary::AbsoluteAxis(_, axis, value) => {
                        readings.push(Reading::Axis(axis, value))
                    }
                    EventSummary::Synchronization(_, SynchronizationCode::SYN_DROPPED, _) => {
                        self.is_behind = true;
                    }
                    _ => {}
                }
            }
        }
        if std::mem::take(&mut self.is_behind) {
            self.read_whole_state(readings)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::path::PathBuf;

    use rekindle::Key;

    use super::*;

    /// A gamepad whose south button is down for as long as its file is there.
    impl Device for PathBuf {
        fn read(&mut self, readings: &mut Vec<Reading>) -> io::Result<()> {
            self.metadata().map(|_| readings.push(Reading::Button(KeyCode::BTN_SOUTH, true)))
        }
    }

    #[test]
    fn a_gamepad_comes_and_goes_with_its_file() {
        let folder = tempfile::tempdir().unwrap();
        let open = |path: &Path| Ok(Some((path.to_owned(), Layout::new(0, Vec::new()))));
        let mut pads = Pads::watch(Scanner::new(folder.path(), open)).unwrap();
        let mut next_changes = || {
            let mut changes = Vec::new();
            while changes.is_empty() {
                pads.poll(&mut |number, change| changes.push((number, change)));
                std::thread::sleep(Duration::from_millis(1));
            }
            changes
        };
        let (file, south) = (folder.path().join("event3"), Change::Button(Key::PadSouth, 1.0));
        std::fs::write(&file, "").unwrap();
        assert_eq!(next_changes(), [(0, Change::Connected), (0, south)]);
        std::fs::remove_file(&file).unwrap();
        assert_eq!(next_changes(), [(0, Change::Disconnected)]);
    }

    #[test]
    fn a_file_that_is_no_device_is_an_error() {
        let file = tempfile::NamedTempFile::new().unwrap();
        assert!(Kernel::open(file.path()).is_err());
    }
}
