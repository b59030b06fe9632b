//! Brings the game's templates up to their sources. `instances` then has the entities follow.
//!
//! A template whose source is missing or broken stays as it is. A file that has been saved counts only if all of
//! it fits, and until then its last good version does.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use rekindle_abi::Entity;
use rekindle_api::{Error, ErrorKind};
use rustc_hash::{FxHashMap, FxHashSet};

use super::identify::{identify_nodes, without_types};
use super::scene::MAX_WITHDRAWN;
use super::{Report, Scope, TypePlan, casts};
use crate::migrate::Precedence;
use crate::modules::{Build, Refusal, Verdict};
use crate::notice::{Change, ChangeKind};
use crate::state::templates::{IN_FILE, NodeId, Template, TemplateId, TemplateSource, Use};
use crate::state::types::{AssetRequest, User, is_version};
use crate::state::{Declared, ModuleId, ROOT, SceneBase, State};
use crate::store::NONE;
use crate::templates::{Expansion, Flaw, KnownTypes, SceneFile, Sources};

/// The templates as they are to be.
#[derive(Default)]
pub struct TemplatePlan {
    pub all: Vec<Rc<Template>>,
    /// Those whose nodes differ, with what wins where play has changed a value too.
    pub edited: BTreeMap<TemplateId, Precedence>,
    pub offers: FxHashMap<Rc<str>, Result<TemplateId, Error>>,
    /// The modules whose instances are to be looked at, each with its entities and those that are instances.
    pub wishes: Vec<(ModuleId, Declared, FxHashMap<Entity, TemplateId>)>,
    pub assets: Vec<AssetRequest>,
    pub news: SceneNews,
    hints: Vec<Change>,
}

/// What a plan has found out about the sources.
#[derive(Default)]
pub struct SceneNews {
    /// The files in use, each with the version that fits the game.
    pub files: BTreeMap<Rc<str>, Option<Rc<SceneFile>>>,
    pub flaws: Vec<Flaw>,
    pub wanted_types: Vec<String>,
}

/// The sources that a state has with these builds, once `types` has changed it.
pub fn sources_of(
    (state, types): (&State, &TypePlan),
    builds: &[Rc<Build>],
    wanted: &[Use],
    read: &dyn Fn(&str) -> Result<Rc<SceneFile>, Flaw>,
) -> Result<Sources, [Rc<TemplateSource>; 2]> {
    let (mut with_code, mut parked) = (Vec::new(), Vec::new());
    for (ty, entry) in state.types.iter().filter(|(_, entry)| !is_version(&entry.name)) {
        let users = types.changes.get(&ty).map_or(&entry.users, |change| &change.users);
        parked.extend(entry.renamings.names().cloned());
        if types.heir(ty) != ty && !types.changes.contains_key(&ty) {
            parked.push(entry.name.clone());
            continue;
        }
        match users.iter().any(|user: &User| user.strong || user.module != ROOT) {
            true => with_code.push((ty, Arc::clone(types.target(state, ty)))),
            false if entry.homes.is_empty() => {}
            false => parked.push(entry.name.clone()),
        }
    }
    let declarations = builds.iter().filter_map(|build| build.declaration.get());
    let declared: Vec<_> = declarations.flat_map(|it| &it.prefabs).cloned().collect();
    Sources::new(&declared, wanted, read, KnownTypes::new(with_code, parked))
}

impl Scope<'_> {
    /// The module under which changes to instances are reported.
    pub(super) fn reporter(&self) -> ModuleId {
        let builds = || self.candidates.iter().map(|candidate| &candidate.build);
        let has_prefabs =
            |build: &&Rc<Build>| build.declaration.get().is_some_and(|it| !it.prefabs.is_empty());
        builds().find(has_prefabs).or(builds().next()).map_or(ROOT, |build| build.id)
    }

    /// There is no plan for a game without prefabs and scene files. `wanted` is to be made though nothing uses it yet.
    pub(super) fn plan_templates(
        &self,
        types: &TypePlan,
        scenes: &[(ModuleId, &Declared)],
        wanted: &[Use],
        report: &mut Report,
    ) -> Result<Option<TemplatePlan>, Refusal> {
        let declarations =
            || self.next.iter().filter_map(|build| Some((build.id, build.declaration.get()?)));
        let mut known = if self.wipes { Vec::new() } else { self.state.templates.all.clone() };
        let wished: BTreeMap<_, _> = declarations()
            .flat_map(|(module, it)| {
                it.instances.iter().map(move |(_, named)| (named.clone(), module))
            })
            .collect();
        if known.is_empty()
            && wanted.is_empty()
            && wished.is_empty()
            && declarations().all(|(_, it)| it.prefabs.is_empty())
        {
            return Ok(None);
        }

        let mut refused = BTreeMap::new();
        let (mut plan, sources) = loop {
            let in_game = known.iter().map(|template| &template.origin);
            let named: Vec<_> = in_game.chain(wished.keys()).chain(wanted).cloned().collect();
            let read = |path: &str| self.version_of(path, &refused);
            let mut sources = sources_of((self.state, types), self.next, &named, &read)
                .map_err(|both| self.clash(&both))?;
            if follow_moved_file(&mut known, &wished, &sources) {
                continue;
            }
            let mut planner = Planner {
                scope: self,
                types,
                sources: &mut sources,
                plan: TemplatePlan { all: known.clone(), ..TemplatePlan::default() },
            };
            planner.make_all(&wished, wanted);
            let plan = planner.plan;
            let before = refused.len();
            for flaw in &plan.news.flaws {
                if let Some(path) = flaw.blocks.iter().find(|path| self.is_untried(path, &sources))
                {
                    refused
                        .entry(Rc::clone(path))
                        .or_insert_with(|| (flaw.clone(), sources.wanted_types.clone()));
                }
            }
            if refused.len() == before {
                break (plan, sources);
            }
        };

        let is_new_mistake = |flaw: &&Flaw| {
            !flaw.waits && flaw.module.is_some_and(|it| self.candidate(it).is_some())
        };
        if let Some(Flaw { module, message, .. }) =
            plan.news.flaws.iter().find(is_new_mistake).filter(|_| !self.restoring)
        {
            return Err(Refusal::of(module.unwrap_or(ROOT), Verdict::Rejected, message));
        }
        plan.hints.drain(..).for_each(|hint| report.add(self.reporter(), hint));
        self.add_wishes(&mut plan, scenes, &sources);
        self.add_news(&mut plan, sources, refused);
        Ok(Some(plan))
    }

    fn version_of(&self, path: &str, refused: &Refused) -> Result<Rc<SceneFile>, Flaw> {
        let versions = (self.read_scene)(path);
        let latest = refused.get(path).map_or(versions.latest, |(flaw, _)| Err(flaw.clone()));
        latest.or_else(|flaw| versions.good.ok_or(flaw))
    }

    /// Whether a plan has used a version of a file that has never fitted the game.
    fn is_untried(&self, path: &str, sources: &Sources) -> bool {
        let used = sources.files.get(path).and_then(|file| file.as_ref().ok());
        used.is_some_and(|used| {
            (self.read_scene)(path).good.is_none_or(|good| !Rc::ptr_eq(used, &good))
        })
    }

    fn clash(&self, both: &[Rc<TemplateSource>; 2]) -> Refusal {
        let modules =
            both.each_ref().map(|source| source.module.map_or(ROOT, |(module, _)| module));
        let ([one, other], name) =
            (modules.map(|module| &self.state.records[module].name), both[0].origin.name());
        let culprit =
            modules.into_iter().rfind(|&module| self.candidate(module).is_some()).unwrap_or(ROOT);
        match modules[0] == modules[1] {
            true => Refusal::of(
                culprit,
                Verdict::Rejected,
                format!("`{one}` declares the prefab `{name}` twice; rename one"),
            ),
            false => Refusal::of(
                culprit,
                Verdict::Clash,
                format!(
                    "`{one}` and `{other}` both declare the prefab `{name}`; rename one, or change the other's with `amend_prefab`"
                ),
            ),
        }
    }

    /// A module that is not merged has the same instances as before, but a name may stand for a new template.
    fn add_wishes(
        &self,
        plan: &mut TemplatePlan,
        scenes: &[(ModuleId, &Declared)],
        sources: &Sources,
    ) {
        let mut before = self.state.templates.all.iter();
        let has_new_names =
            plan.all.iter().any(|new| before.next().is_none_or(|old| old.origin != new.origin));
        let ids: BTreeMap<_, _> = plan.all.iter().map(|it| &it.origin).zip(0..).collect();
        for (module, declaration) in
            self.next.iter().filter_map(|build| Some((build.id, build.declaration.get()?)))
        {
            let looks_again = has_new_names && !self.restoring && !declaration.instances.is_empty();
            let merged = scenes.iter().find(|scene| scene.0 == module).map(|scene| scene.1);
            let Some(scene) = merged.or(looks_again.then_some(&declaration.scene)) else {
                continue;
            };
            let wish = |(at, named): &(usize, Use)| {
                let origin = sources.resolve(named, None).unwrap_or_else(|_| named.clone());
                Some((scene.entities[*at].id, *ids.get(&origin)?)).filter(|(top, _)| *top != NONE)
            };
            plan.wishes.push((
                module,
                scene.clone(),
                declaration.instances.iter().filter_map(wish).collect(),
            ));
        }
    }

    fn add_news(&self, plan: &mut TemplatePlan, mut sources: Sources, refused: Refused) {
        let news = &mut plan.news;
        for (path, used) in sources.files {
            news.flaws.extend((self.read_scene)(&path).latest.err());
            news.files.insert(path, used.ok());
        }
        for (flaw, mut wanted_types) in refused.into_values() {
            news.flaws.push(flaw);
            sources.wanted_types.append(&mut wanted_types);
        }
        news.flaws.append(&mut sources.remarks);
        (news.wanted_types, plan.assets) =
            (sources.wanted_types.into_iter().collect(), sources.assets);
    }
}

/// The files whose latest versions do not fit, each with why, and with the types that were wanted then.
type Refused = BTreeMap<Rc<str>, (Flaw, BTreeSet<String>)>;

/// Where `build` now spawns a file that says just what another did, has that one's templates go by the new path.
fn follow_moved_file(
    known: &mut [Rc<Template>],
    wished: &BTreeMap<Use, ModuleId>,
    sources: &Sources,
) -> bool {
    let moved = |new: &Use| {
        let digest = sources.files.get(new.name())?.as_ref().ok()?.scene.digest;
        let is_it = |old: &&Rc<Template>| {
            matches!(old.origin, Use::Scene(_))
                && old.digests.own == digest
                && !wished.contains_key(&old.origin)
        };
        Some((Rc::clone(known.iter().find(is_it)?.origin.name()), Rc::clone(new.name())))
    };
    let is_new = |named: &&Use| matches!(named, Use::Scene(path) if known.iter().all(|it| it.origin.file() != Some(path)));
    let Some((from, to)) = wished.keys().filter(is_new).find_map(moved) else { return false };
    for template in known.iter_mut().filter(|it| it.origin.file() == Some(&from)) {
        Rc::make_mut(template).origin = match &template.origin {
            Use::Scene(_) => Use::Scene(Rc::clone(&to)),
            prefab => Use::Prefab(format!("{to}{IN_FILE}{}", prefab.short_name()).into()),
        };
    }
    true
}

struct Planner<'a> {
    scope: &'a Scope<'a>,
    types: &'a TypePlan,
    sources: &'a mut Sources,
    plan: TemplatePlan,
}

impl Planner<'_> {
    fn make_all(&mut self, wished: &BTreeMap<Use, ModuleId>, wanted: &[Use]) {
        let mut origins: BTreeSet<_> =
            self.sources.prefabs().chain(wanted.iter().cloned()).collect();
        for (named, &module) in wished {
            let origin = self.sources.resolve(named, None);
            let found = origin
                .clone()
                .and_then(|origin| self.sources.source(&origin).map_or(Ok(()), |it| it.map(drop)));
            if let Err(error) = found {
                let message = format!("an instance that `build` spawns waits, since {error}");
                self.plan.news.flaws.push(Flaw {
                    file: None,
                    module: Some(module),
                    message,
                    waits: true,
                    blocks: Vec::new(),
                });
            }
            origins.insert(origin.unwrap_or_else(|_| named.clone()));
        }
        self.add_places(origins);

        for id in 0..self.plan.all.len() {
            let origin = self.plan.all[id].origin.clone();
            let outcome = match self.sources.source(&origin) {
                Ok(Ok(source)) => self.remake(id, &source),
                Ok(Err(_)) => continue,
                Err(flaw) => Err(flaw),
            };
            if let Use::Prefab(name) = &origin {
                let offer = match &outcome {
                    Err(flaw) if !self.plan.all[id].is_made() => Err(Error::of(
                        ErrorKind::Unavailable,
                        format!("the prefab `{name}` cannot be made: {}", flaw.message),
                    )),
                    _ => Ok(id as TemplateId),
                };
                self.plan.offers.insert(Rc::clone(name), offer);
            }
            self.plan.news.flaws.extend(outcome.err());
        }
        self.offer_short_names();
        self.follow_renamed_types();
    }

    /// Files the values of the templates that stay as they are under their types' next names.
    fn follow_renamed_types(&mut self) {
        if self.types.renames.is_empty() {
            return;
        }
        let TemplatePlan { all, edited, .. } = &mut self.plan;
        for (_, template) in (0..).zip(all).filter(|(id, _)| !edited.contains_key(id)) {
            Rc::make_mut(template).base.layers_mut().for_each(|it| self.types.rename_in(it));
        }
    }

    /// Gives each origin a template, which is that of a prefab that has gone if this is that one renamed or moved.
    fn add_places(&mut self, mut origins: BTreeSet<Use>) {
        let all = &mut self.plan.all;
        all.iter().for_each(|template| _ = origins.remove(&template.origin));
        let has_gone = |at: &usize| {
            all[*at].is_made() && matches!(self.sources.source(&all[*at].origin), Ok(Err(_)))
        };
        let mut gone: Vec<_> = (0..all.len()).filter(has_gone).collect();
        let mut free: Vec<_> = (0..all.len()).rev().filter(|&at| all[at].is_free()).collect();
        for origin in origins {
            let source = self
                .sources
                .source(&origin)
                .ok()
                .and_then(Result::ok)
                .filter(|_| matches!(origin, Use::Prefab(_)));
            let is_it = |&at: &usize| {
                source.as_ref().is_some_and(|new| {
                    all[at].digests.own == new.digest
                        || all[at].origin.short_name() == origin.short_name()
                })
            };
            if let Some(at) = gone.iter().position(is_it) {
                Rc::make_mut(&mut all[gone.remove(at)]).origin = origin;
                continue;
            }
            let was_offered = |&&at: &&usize| {
                self.scope.state.templates.offers.contains_key(all[at].origin.name())
            };
            if let Some(&at) = gone.iter().find(was_offered).filter(|_| source.is_some()) {
                let hint = format!(
                    "if this is the prefab `{}` renamed, undo the edit, and first rename it in an edit of its own",
                    all[at].origin.short_name()
                );
                self.plan.hints.push(Change::new(ChangeKind::Hint, origin.short_name(), hint));
            }
            match free.pop() {
                Some(at) => all[at] = Rc::new(Template::bare(origin)),
                None => all.push(Rc::new(Template::bare(origin))),
            }
        }
    }

    fn offer_short_names(&mut self) {
        let in_files = self.plan.offers.iter().filter(|(name, _)| name.contains(IN_FILE));
        for (name, own) in
            in_files.map(|(name, offer)| (Rc::clone(name), offer.clone())).collect::<Vec<_>>()
        {
            let short: Rc<str> = Use::Prefab(name).short_name().into();
            let offer = match self.sources.resolve(&Use::Prefab(Rc::clone(&short)), None) {
                Ok(meant) => self.plan.offers.get(meant.name()).cloned().unwrap_or(own),
                Err(error) if error.kind() == ErrorKind::Conflict => Err(error),
                // Its file has been broken since the game was stored.
                Err(_) => own,
            };
            self.plan.offers.insert(short, offer);
        }
    }

    fn remake(&mut self, id: usize, source: &Rc<TemplateSource>) -> Result<(), Flaw> {
        let (old, survey) = (Rc::clone(&self.plan.all[id]), self.sources.survey(source)?);
        if let Some(flaw) = survey.parked_type.filter(|_| old.is_made()) {
            return Err(flaw);
        }
        let digests = survey.digests;
        let has_same_company = old.digests.company == digests.company;
        // The same code and files make no edit, even if they give other values each time.
        let has_same_code = digests.code != 0 && digests.code == old.digests.code;
        let mut new = Template { digests, ..(*old).clone() };
        if !(has_same_company && (has_same_code || digests.content == old.digests.content)) {
            let expansion = self.sources.expand(source)?;
            let ids = self.node_ids(&old, &mut new, &expansion);
            new.base = self.next_base(&old.base, &expansion, &ids);
            self.plan.edited.insert(
                id as TemplateId,
                if has_same_company { old.base.precedence } else { Precedence::Play },
            );
        }
        new.base.precedence = Precedence::Edit;
        self.plan.all[id] = Rc::new(new);
        Ok(())
    }

    /// The number of each node of an expansion.
    fn node_ids(
        &mut self,
        old: &Template,
        new: &mut Template,
        expansion: &Expansion,
    ) -> Vec<NodeId> {
        let before = &old.base.declared;
        let found = if !old.is_made() {
            vec![Some(before.entities[0].id)]
        } else if expansion.has_shape_of(before)
            && (old.digests.own == new.digests.own || expansion.has_unique_names())
        {
            before.entities.iter().map(|node| Some(node.id)).collect()
        } else {
            let base = without_types(&old.base, |ty| !self.has_code(ty));
            let positions = Vec::from_iter(0..expansion.nodes.len() as NodeId);
            identify_nodes(&base, &self.sources.declared(expansion, &positions))
        };
        let mut next_id = || {
            new.next_node += 1;
            new.next_node - 1
        };
        (0..expansion.nodes.len())
            .map(|at| found.get(at).copied().flatten().map_or_else(&mut next_id, |id| id.index))
            .collect()
    }

    fn has_code(&self, ty: rekindle_abi::TypeIndex) -> bool {
        self.types.has_users(self.scope.state, self.types.heir(ty))
    }

    fn next_base(&mut self, old: &SceneBase, expansion: &Expansion, ids: &[NodeId]) -> SceneBase {
        let mut declared = self.sources.declared(expansion, ids);
        let ids: FxHashSet<_> = ids.iter().copied().collect();
        let stays = |node: Entity| ids.contains(&node.index);
        // The values of a type that has gone stay on their entities, and so does their base.
        for (&ty, values) in old.declared.columns.iter().filter(|(ty, _)| !self.has_code(**ty)) {
            declared.columns.insert(ty, Rc::new(values.filtered(stays)));
        }
        let gone = |layer: &Declared| {
            let mut layer = layer.filtered(|node| !stays(node));
            self.types.rename_in(&mut layer);
            layer
        };
        let mut withdrawn: Vec<_> =
            old.layers().map(gone).filter(|layer| !layer.is_empty()).collect();
        withdrawn.drain(..withdrawn.len().saturating_sub(MAX_WITHDRAWN));
        let casts = match old.declared.entities.len() == 1 || old.declared.says_the_same(&declared)
        {
            true => old.casts.clone(),
            false => casts::with_replaced(&old.casts, &old.declared),
        };
        SceneBase { declared, withdrawn, casts, ..SceneBase::default() }
    }
}
