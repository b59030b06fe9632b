//! Finds the socket of the user's PulseAudio or PipeWire server.

use std::ffi::OsString;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rekindle_api::log::warn;

/// Connects to the first server that listens, of those that the environment's `variable`s name.
pub fn connect(variable: impl Fn(&str) -> Option<OsString>) -> Result<UnixStream, String> {
    let named = variable("PULSE_SERVER").unwrap_or_default();
    let mut candidates = Vec::from_iter(named.to_string_lossy().split_whitespace().map(path_of));
    let named = candidates.len();
    for (folder, file) in [("PULSE_RUNTIME_PATH", "native"), ("XDG_RUNTIME_DIR", "pulse/native")] {
        if let Some(folder) = variable(folder).filter(|folder| !folder.is_empty()) {
            candidates.push(Ok(PathBuf::from(folder).join(file)));
        }
    }

    let mut failures = Vec::new();
    for candidate in candidates {
        let connect = |path: PathBuf| {
            UnixStream::connect(&path).map_err(|error| format!("{}: {error}", path.display()))
        };
        match candidate.and_then(connect) {
            Ok(socket) => {
                if named > 0 && failures.len() >= named {
                    let reasons = failures[..named].join("; ");
                    warn!("sound goes to the user's own server, not to `PULSE_SERVER`: {reasons}");
                }
                return Ok(socket);
            }
            Err(failure) => failures.push(failure),
        }
    }
    if failures.is_empty() {
        return Err("no PulseAudio or PipeWire server is running for this user".into());
    }
    Err(failures.join("; "))
}

/// Reads one address of `PULSE_SERVER`, which may begin with a machine's name in braces.
fn path_of(address: &str) -> Result<PathBuf, String> {
    let after_machine = address.strip_prefix('{').and_then(|rest| rest.split_once('}'));
    let address = after_machine.map_or(address, |(_, rest)| rest);
    match address.strip_prefix("unix:") {
        Some(path) => Ok(path.into()),
        None if address.starts_with('/') => Ok(address.into()),
        None => Err(format!("`{address}` is on a network, and only a socket's path will do")),
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::UnixListener;

    use super::*;

    #[test]
    fn the_first_server_that_listens_is_found_in_each_way_of_naming_it() {
        let dir = tempfile::tempdir().unwrap();
        std::fs::create_dir(dir.path().join("pulse")).unwrap();
        let socket = dir.path().join("pulse/native");
        let _server = UnixListener::bind(&socket).unwrap();
        // A server that has ended leaves its file behind.
        drop(UnixListener::bind(dir.path().join("native")).unwrap());
        let reach = |variables: &[(&str, &str)]| {
            connect(|name| {
                let (_, value) = variables.iter().find(|(it, _)| *it == name)?;
                Some(value.replace("DIR", dir.path().to_str().unwrap()).into())
            })
        };

        for variables in [
            &[("PULSE_SERVER", "unix:DIR/pulse/native")][..],
            &[("PULSE_SERVER", "DIR/pulse/native")],
            &[("PULSE_SERVER", "DIR/missing {desk}unix:DIR/pulse/native")],
            &[("PULSE_RUNTIME_PATH", "DIR/pulse")],
            &[("PULSE_SERVER", "unix:DIR/missing"), ("XDG_RUNTIME_DIR", "DIR")],
            &[("PULSE_RUNTIME_PATH", "DIR"), ("XDG_RUNTIME_DIR", "DIR")],
        ] {
            let reached = reach(variables).unwrap().peer_addr().unwrap();
            assert_eq!(reached.as_pathname(), Some(&*socket), "{variables:?}");
        }

        let reasons = reach(&[("PULSE_SERVER", "tcp:desk.invalid DIR/missing")]).unwrap_err();
        assert!(reasons.contains("`tcp:desk.invalid` is on a network"), "{reasons}");
        assert!(reasons.contains("/missing: "), "{reasons}");
        assert!(reach(&[]).unwrap_err().contains("no PulseAudio"));
    }
}
