//! Whether plugins that were built for an old version go on working with a new one.

use cargo_metadata::semver::Version;
use rekindle::outline::differences;

use super::describe::{Plugin, Service, Type};
use super::report::{Finding, Verdict};

pub fn breaks(old: &Plugin, new: &Plugin) -> Vec<Finding> {
    let mut found = Vec::new();
    if old.name != new.name {
        let message = format!("the module `{}` is now called `{}`", old.name, new.name);
        found.push(Verdict::Failed.because(message));
    }
    // No one can rely on a name that the host made up.
    for system in old.systems.iter().filter(|system| !system.name.contains('#')) {
        let fate = match new.systems.iter().find(|other| other.name == system.name) {
            None => "is gone".into(),
            Some(now) if now.phase != system.phase => format!("has moved to {}", now.phase),
            Some(_) => continue,
        };
        let message =
            format!("the system `{}` {fate}, and others may be ordered by it", system.name);
        found.push(Verdict::Failed.because(message));
    }
    for ty in old.types.iter().filter(|ty| !ty.name.starts_with("rekindle::")) {
        found.extend(change_of(ty, new.types.iter().find(|other| other.name == ty.name)));
    }
    for service in &old.services {
        let now = new.services.iter().find(|other| other.name == service.name);
        found.extend(break_of(service, now).map(|message| Verdict::Failed.because(message)));
    }
    if is_breaking_release(&old.version, &new.version) {
        for finding in &mut found {
            finding.verdict = Verdict::Ok;
        }
        let message = format!("going from {} to {} allows for breaks", old.version, new.version);
        found.push(Verdict::Ok.because(message));
    }
    found
}

/// Whether the new version is a later one that those who asked for the old one do not get.
fn is_breaking_release(old: &str, new: &str) -> bool {
    let (Ok(old), Ok(new)) = (Version::parse(old), Version::parse(new)) else { return false };
    let series = |version: &Version| match version {
        Version { major: 0, minor: 0, patch, .. } => (0, 0, *patch),
        Version { major: 0, minor, .. } => (0, *minor, 0),
        Version { major, .. } => (*major, 0, 0),
    };
    series(&new) > series(&old)
}

fn break_of(old: &Service, new: Option<&Service>) -> Option<String> {
    let name = &old.name;
    let Some(new) = new else { return Some(format!("the service `{name}` is gone")) };
    let [mut lost, _] = differences(&old.parts, &new.parts);
    if old.reply != new.reply {
        lost.push(format!("its reply was `{}` and is `{}`", old.reply, new.reply));
    }
    (!lost.is_empty()).then(|| format!("calls to `{name}` would fail: {}", lost.join(", ")))
}

fn change_of(old: &Type, new: Option<&Type>) -> Option<Finding> {
    const BY_PATH: &str = "settings and plugins that reach it by path may break";

    let name = &old.name;
    let Some(new) = new else {
        return Some(match old.shared {
            true => Verdict::Failed.because(format!("the shared type `{name}` is gone")),
            false => Verdict::Warning.because(format!("`{name}` is gone; {BY_PATH}")),
        });
    };
    let [lost, added] = differences(&old.parts, &new.parts);
    if !old.shared {
        let message = format!("in `{name}`, {}; {BY_PATH}", lost.join(", "));
        return (!lost.is_empty()).then(|| Verdict::Warning.because(message));
    }
    if lost.is_empty() && !added.is_empty() && !old.stored && !new.stored {
        let added = added.join(", ");
        return Some(Verdict::Warning.because(format!(
            "in `{name}`, {added}; its users keep working only if it is nothing but an event"
        )));
    }
    let what = match [lost, added].concat() {
        all if !all.is_empty() => all.join(", "),
        _ if old.layout != new.layout => "it is laid out differently".into(),
        _ => return None,
    };
    Some(Verdict::Failed.because(format!(
        "plugins that share `{name}` must be built again: {what}; add a new type instead, or raise \
         the major version"
    )))
}
