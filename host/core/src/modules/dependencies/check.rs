//! Explains a dependency that is malformed, missing, mismatched or cyclic.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::Dependency;
use rustc_hash::FxHashMap;
use semver::{Version, VersionReq};

use super::required;
use crate::code::Origin;
use crate::modules::{Arrival, Build, Refusal, Verdict};
use crate::state::ModuleId;

fn is_any(dependency: &Dependency) -> bool {
    matches!(dependency.versions.trim(), "" | "*")
}

fn accepts(dependency: &Dependency, other: &Origin) -> bool {
    is_any(dependency)
        || (VersionReq::parse(&dependency.versions).ok())
            .zip(Version::parse(&other.metadata.version).ok())
            .is_some_and(|(range, version)| range.matches(&version))
}

/// Such as "`game` requires `physics` ^1.2".
fn demand(module: &Origin, dependency: &Dependency) -> String {
    let Dependency { name, versions, optional, .. } = dependency;
    let verb = if *optional { "works only with" } else { "requires" };
    let range = VersionReq::parse(versions).ok().filter(|_| !is_any(dependency));
    let range = range.map(|range| format!(" {range}")).unwrap_or_default();
    format!("`{}` {verb} `{name}`{range}", module.module)
}

fn version_of(module: &Origin) -> String {
    match &*module.metadata.version {
        "" => "no version".into(),
        version => format!("version {version}"),
    }
}

/// Why `module` cannot run beside the modules that `find` gives, if it cannot.
pub(super) fn unmet<'a>(
    module: &Origin,
    find: impl Fn(&str) -> Option<&'a Origin>,
) -> Option<String> {
    module.metadata.dependencies.iter().find_map(|dependency| {
        let (demand, name) = (|| demand(module, dependency), &dependency.name);
        match find(name) {
            None if dependency.optional => None,
            None => Some(format!("{}, which is not in the game; add that module", demand())),
            Some(other) if accepts(dependency, other) => None,
            Some(other) => Some(format!(
                "{}, and `{name}` has {}; change one of the two",
                demand(),
                version_of(other)
            )),
        }
    })
}

fn malformed(Origin { module, metadata, .. }: &Origin) -> Option<String> {
    let version = &metadata.version;
    if let Some(error) = Version::parse(version).err().filter(|_| !version.is_empty()) {
        return Some(format!(
            "the version {version:?} of `{module}` cannot be read: {error}; write one such as \"1.2.0\""
        ));
    }
    metadata.dependencies.iter().find_map(|dependency @ Dependency { name, versions, .. }| {
        if name == module {
            return Some(format!("`{module}` depends on itself; drop that dependency"));
        }
        let error = VersionReq::parse(versions).err().filter(|_| !is_any(dependency))?;
        Some(format!(
            "`{module}` asks for the versions {versions:?} of `{name}`, which cannot be read: \
             {error}; write a range as Cargo does, such as \"1.2\" or \"*\""
        ))
    })
}

/// The modules that a transaction has to do with, by name, while it runs their builds.
pub struct Expected {
    /// The running builds, and in their place those that have been built.
    present: FxHashMap<String, Arc<Origin>>,
    /// The arrivals, built or not.
    coming: FxHashMap<String, Arc<Origin>>,
}

impl Expected {
    pub fn new(running: &[Rc<Build>], arrivals: &[Arrival]) -> Self {
        let named = |origin: &Arc<Origin>| (origin.module.clone(), Arc::clone(origin));
        Self {
            present: running.iter().map(|build| named(build.origin())).collect(),
            coming: arrivals.iter().map(|arrival| named(&arrival.instance.origin)).collect(),
        }
    }

    pub fn built(&mut self, module: &Arc<Origin>) {
        self.present.insert(module.module.clone(), Arc::clone(module));
    }

    /// Refuses a module whose `build` would not find what it counts on. `family` are the builds
    /// that its own arrival has made so far.
    pub fn admit(&self, module: &Origin, family: &[Arc<Origin>]) -> Result<(), Refusal> {
        if let Some(reason) = malformed(module) {
            return Err(Refusal::new(Verdict::Rejected, reason));
        }
        if let Some(names) = self.cycle(module) {
            let reason = format!(
                "modules form a cycle: `{}` requires `{}`; drop one of these dependencies, or make \
                 it optional",
                module.module,
                names.join("`, which requires `")
            );
            return Err(Refusal::new(Verdict::Clash, reason));
        }
        // An optional dependency that comes later has given way in a cycle, and is checked then.
        let settled = |name: &str| {
            let present = family.iter().find(|it| it.module == name).or(self.present.get(name))?;
            let replaced = self.coming.get(name).is_some_and(|next| !Arc::ptr_eq(next, present));
            (!replaced || required(module).any(|it| it.name == name)).then_some(&**present)
        };
        unmet(module, settled).map_or(Ok(()), |reason| Err(Refusal::new(Verdict::Waiting, reason)))
    }

    /// The shortest chain of required modules that leads back to `start`.
    fn cycle<'a>(&'a self, start: &'a Origin) -> Option<Vec<&'a str>> {
        let (mut needed_by, mut queue) = (FxHashMap::default(), vec![start]);
        let mut next = 0;
        while let Some(&module) = queue.get(next) {
            next += 1;
            for Dependency { name, .. } in required(module) {
                if *name == start.module {
                    let back = std::iter::successors(Some(&*module.module), |it| {
                        needed_by.get(it).copied()
                    });
                    let mut names: Vec<_> = [&**name].into_iter().chain(back).collect();
                    names.pop();
                    names.reverse();
                    return Some(names);
                }
                if !needed_by.contains_key(&**name) {
                    needed_by.insert(&**name, &*module.module);
                    queue.extend(self.coming.get(name).or(self.present.get(name)).map(|it| &**it));
                }
            }
        }
        None
    }
}

/// Checks the builds that would be running, and blames an `arriving` one.
pub fn check_all(next: &[Rc<Build>], arriving: impl Fn(ModuleId) -> bool) -> Result<(), Refusal> {
    let dependents = next.iter().filter(|build| !build.origin().metadata.dependencies.is_empty());
    let by_name = std::cell::LazyCell::new(|| {
        next.iter().map(|build| (build.name(), build)).collect::<FxHashMap<_, _>>()
    });
    for build in dependents {
        let module = build.origin();
        if arriving(build.id) {
            match unmet(module, |name| by_name.get(name).map(|other| &**other.origin())) {
                Some(reason) => return Err(Refusal::of(build.id, Verdict::Waiting, reason)),
                None => continue,
            }
        }
        for dependency in &module.metadata.dependencies {
            let other = by_name.get(&*dependency.name).filter(|other| arriving(other.id));
            if let Some(other) = other.filter(|other| !accepts(dependency, other.origin())) {
                let reason = format!(
                    "this build of `{}` has {}, and {}; update or remove `{}`",
                    other.name(),
                    version_of(other.origin()),
                    demand(module, dependency),
                    build.name()
                );
                return Err(Refusal::of(other.id, Verdict::Waiting, reason));
            }
        }
    }
    Ok(())
}
