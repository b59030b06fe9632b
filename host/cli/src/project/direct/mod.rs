//! Builds without cargo, when only the sources of the project's own libraries have changed.
//!
//! Cargo spends longer on finding that nothing else has changed than a small plugin takes to link. So each call
//! that it makes to rustc is noted (`wrapper`), and after an edit the calls for the edited crates, and for those
//! that need them, are made again (`compile`).
//!
//! The compilers write to a folder of ours. Cargo's own files stay as they are, and since the sources are newer
//! it will compile them again. Only the plugins are moved to where cargo puts them last, which it does anew in
//! every build.
//!
//! On any doubt, cargo runs. That is so for a crate that it has not compiled since `dev` began, for a change to
//! anything but such crates' sources, and after another cargo or another toolchain has been at work.

mod compile;
mod folder;
mod others;
mod prelink;
mod unit;
mod wrapper;

use std::collections::BTreeSet;
use std::path::PathBuf;

use cargo_metadata::Artifact;

use super::inputs::{Stamps, is_configuration};
use super::progress::{Progress, Stopped};
use super::run::BuildRun;
use super::tool::Tool;
use super::workspace::Workspace;
use compile::{Verdict, compile};
use folder::Folder;
use others::{OtherInputs, dep_info_of};
use unit::Unit;
use wrapper::Call;
pub use wrapper::{Listener, stand_in};

#[derive(Default)]
pub struct Direct {
    /// The crates that cargo has been seen to compile. With each, this has all that need it: cargo compiles
    /// those after it, and all are forgotten together.
    units: Vec<Unit>,
    /// Present while cargo's last run is one that succeeded.
    basis: Option<Basis>,
    /// The compilers of the last build that had yet to tidy up.
    finishing: Vec<Tool>,
    folder: Option<Folder>,
}

/// A run of cargo that later builds start from.
struct Basis {
    /// With the diagnostics of the builds since.
    run: BuildRun,
    others: OtherInputs,
    /// Each plugin that has a unit: its file's name in our folder, and where it belongs.
    plugins: Vec<(String, PathBuf)>,
    /// All plugins as the last build left them. Another cargo may replace one that no edit concerns.
    products: Stamps,
}

impl Direct {
    /// Notes a run of cargo that these `changed` files led to, and its calls.
    pub fn note_cargo(
        &mut self,
        run: &BuildRun,
        calls: Option<Vec<Call>>,
        changed: &BTreeSet<PathBuf>,
        workspace: &Workspace,
    ) {
        let seen: Option<Vec<_>> = calls.and_then(|all| all.into_iter().map(Unit::of).collect());
        let Some(seen) = seen else { return self.forget() };
        let anew: BTreeSet<_> = seen.iter().map(Unit::dep_info).collect();
        self.units.retain(|unit| !anew.contains(&unit.dep_info()));
        // A call may depend on configuration that cargo does not compile for, such as a variable that no source
        // reads yet.
        let is_rust = |file: &PathBuf| file.extension().is_some_and(|it| it == "rs");
        if !changed.iter().all(is_rust) || !self.units.iter().all(Unit::is_as_cargo_left_it) {
            self.units.clear();
        }
        self.units.extend(seen);
        self.basis = run.succeeded.then(|| self.basis_of(run, workspace)).flatten();
    }

    /// Has cargo make the next build, and each later one of a crate that it has not compiled by then.
    pub fn forget(&mut self) {
        (self.units, self.basis) = (Vec::new(), None);
    }

    fn basis_of(&mut self, run: &BuildRun, workspace: &Workspace) -> Option<Basis> {
        for unit in &mut self.units {
            (unit.is_dirty, unit.is_ours) = (false, false);
            unit.sources.clear();
        }
        let (mut plugins, mut others) = (Vec::new(), Vec::new());
        for (artifact, _) in run.local_packages() {
            let plugin = artifact.filenames.iter().find(|it| run.libraries.contains(&it.into()));
            let is_its = |unit: &&mut Unit| is_unit_of(unit, artifact, plugin.is_some());
            let Some(unit) = self.units.iter_mut().find(is_its) else {
                others.push(artifact);
                continue;
            };
            let out_dir = unit.out_dir().to_owned();
            unit.read_sources(&out_dir)?;
            plugins.extend(unit.library_name().zip(plugin.map(PathBuf::from)));
        }
        let others = OtherInputs::of(run, &others, workspace)?;
        if let Some(folder) = &self.folder {
            folder.clear();
        }
        Some(Basis { run: run.clone(), others, plugins, products: products_of(run) })
    }

    /// Builds after a change to these files. It gives `None` where cargo has to.
    pub fn build(
        &mut self,
        changed: &BTreeSet<PathBuf>,
        progress: &mut Progress<'_>,
    ) -> Result<Option<BuildRun>, Stopped> {
        self.finishing.drain(..).for_each(|compiler| _ = compiler.succeeded());
        let is_possible = self.prepare(changed).is_some();
        let (true, Some(basis), Some(folder)) = (is_possible, &mut self.basis, &self.folder) else {
            return Ok(None);
        };
        let mut run =
            BuildRun { is_direct: true, compiled: Vec::new(), linking: None, ..basis.run.clone() };
        for unit in self.units.iter().filter(|unit| unit.is_dirty) {
            run.diagnostics.replace(&unit.root, &unit.package, Vec::new());
        }
        let verdict =
            compile(&mut self.units, &folder.path, &mut self.finishing, &mut run, progress)?;
        basis.run.diagnostics = run.diagnostics.clone();
        let ours = self.units.iter().filter(|unit| unit.is_ours);
        run.direct_sources =
            ours.flat_map(|it| &it.sources).map(|(file, _)| file.clone()).collect();
        run.succeeded = verdict == Verdict::Compiled;

        // Another cargo may have replaced a library while a compiler was reading it.
        let mut involved = self.units.iter().filter(|unit| unit.is_ours || unit.is_dirty);
        let publish =
            || basis.plugins.iter().try_for_each(|(name, place)| folder.publish(name, place));
        let is_sound = verdict != Verdict::InDoubt
            && involved.all(Unit::is_as_cargo_left_it)
            && basis.products.hold()
            && (!run.succeeded || publish().is_ok());
        basis.products = products_of(&run);
        Ok(is_sound.then_some(run))
    }

    /// Marks the units that have to be compiled, and readies the folder. It gives `None` on any doubt.
    fn prepare(&mut self, changed: &BTreeSet<PathBuf>) -> Option<()> {
        let basis = self.basis.as_ref().filter(|basis| basis.products.hold())?;
        for file in changed {
            let real = dunce::canonicalize(file).ok()?;
            let is_manifest = is_configuration(file) || file.ends_with("Cargo.lock");
            let is_read = self.units.iter().any(|unit| unit.reads(&real));
            if is_manifest || !is_read || basis.others.contains(&real) {
                return None;
            }
            self.units.iter_mut().for_each(|unit| unit.is_dirty |= unit.reads(&real));
        }
        while let Some(at) = self.units.iter().position(|unit| {
            !unit.is_dirty && self.units.iter().any(|other| other.is_dirty && unit.needs(other))
        }) {
            self.units[at].is_dirty = true;
        }
        // A unit without sources is no crate of the project's own.
        let is_fit = |unit: &Unit| {
            unit.is_plain_library() && !unit.sources.is_empty() && unit.is_as_cargo_left_it()
        };
        if changed.is_empty() || !self.units.iter().filter(|unit| unit.is_dirty).all(is_fit) {
            return None;
        }
        // `cargo clean` takes the folder, and its lock.
        self.folder.take_if(|folder| !folder.path.is_dir());
        if self.folder.is_none() {
            self.folder = Folder::beside(&basis.plugins.first()?.1);
        }
        Some(())
    }
}

fn products_of(run: &BuildRun) -> Stamps {
    Stamps::of(
        run.libraries.iter().flat_map(|library| [library.clone(), library.with_extension("d")]),
    )
}

fn is_unit_of(unit: &Unit, artifact: &Artifact, is_plugin: bool) -> bool {
    if !is_plugin {
        return dep_info_of(artifact) == Some(unit.dep_info());
    }
    // Of a plugin, cargo names only the file in its final place.
    let has_root = same_file::is_same_file(&unit.root, &artifact.target.src_path).unwrap_or(false);
    has_root && unit.library_name().is_some()
}
