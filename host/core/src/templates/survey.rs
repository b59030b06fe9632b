//! Finds out what a template depends on and how large it is, without writing it out.

use std::rc::Rc;

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::types::Unknown;
use super::{Flaw, Sources};
use crate::state::templates::{Digests, TemplateSource, Use};

const MAX_NESTING: usize = 32;
const MAX_NODES: usize = 1_000_000;
const MAX_MEBIBYTES: usize = 1024;

#[derive(Clone)]
pub struct Survey {
    pub digests: Digests,
    /// Where a file names a type that is parked or renamed. Half of an edit would be merged without that type, so none is.
    pub parked_type: Option<Flaw>,
    /// At most so many, with roughly so many bytes.
    nodes: usize,
    bytes: usize,
    /// How many prefabs and scenes it has within each other, with itself.
    nesting: usize,
}

fn joined(hash: u64, more: u64) -> u64 {
    xxh3_64_with_seed(&more.to_le_bytes(), hash).max(1)
}

impl Survey {
    fn depend_on(&mut self, content: u64, code: u64) {
        let digests = &mut self.digests;
        digests.content = joined(digests.content, content);
        digests.code = if digests.code == 0 || code == 0 { 0 } else { joined(digests.code, code) };
    }

    fn grow(&mut self, count: usize, nodes: usize, bytes: usize) {
        self.nodes = self.nodes.saturating_add(count.saturating_mul(nodes));
        self.bytes = self.bytes.saturating_add(count.saturating_mul(bytes));
    }
}

impl Sources {
    pub fn survey(&mut self, source: &Rc<TemplateSource>) -> Result<Survey, Flaw> {
        self.survey_within(source, &mut Vec::new())
    }

    /// `outer` are the templates that are being surveyed, and hold this one.
    fn survey_within(
        &mut self,
        source: &Rc<TemplateSource>,
        outer: &mut Vec<Use>,
    ) -> Result<Survey, Flaw> {
        if let Some(known) = self.surveys.get(&source.origin) {
            return known.clone();
        }
        let digests = Digests { own: source.digest, content: 1, code: 1, company: 0 };
        let mut survey = Survey { digests, parked_type: None, nodes: 0, bytes: 0, nesting: 1 };
        outer.push(source.origin.clone());
        let outcome = self.layers(source).iter().try_for_each(|layer| {
            self.add_uses(layer, &mut survey, outer)?;
            self.add_own(layer, &mut survey)
        });
        outer.pop();
        let outcome = outcome.map(|()| survey);
        self.surveys.insert(source.origin.clone(), outcome.clone());
        outcome
    }

    fn add_uses(
        &mut self,
        source: &TemplateSource,
        survey: &mut Survey,
        outer: &mut Vec<Use>,
    ) -> Result<(), Flaw> {
        for (named, mentions) in &source.uses {
            let flaw = |message| Flaw::at(source, mentions.line, message);
            let too_deep = || {
                flaw(format!(
                    "prefabs and scenes are more than {MAX_NESTING} deep in each other; flatten some"
                ))
            };
            let used = self.used_by(source, named, mentions.line)?;
            if let Some(start) = outer.iter().position(|other| *other == used.origin) {
                let names: Vec<_> = outer[start..]
                    .iter()
                    .chain([&used.origin])
                    .map(|it| format!("`{}`", it.short_name()))
                    .collect();
                return Err(flaw(format!(
                    "{} would never end; remove one of these",
                    names.join(" within ")
                )));
            }
            if outer.len() >= MAX_NESTING {
                return Err(too_deep());
            }
            let inner = self.survey_within(&used, outer).map_err(|flaw| flaw.within(source))?;
            if inner.nesting >= MAX_NESTING {
                return Err(too_deep());
            }
            survey.nesting = survey.nesting.max(inner.nesting + 1);
            survey.depend_on(inner.digests.content, inner.digests.code);
            survey.digests.company = survey.digests.company.wrapping_add(inner.digests.company);
            survey.grow(mentions.count, inner.nodes - 1, inner.bytes);
            check_size(survey).map_err(flaw)?;
            let parked_type = inner.parked_type.map(|flaw| flaw.within(source));
            survey.parked_type = survey.parked_type.take().or(parked_type);
        }
        Ok(())
    }

    fn add_own(&mut self, source: &TemplateSource, survey: &mut Survey) -> Result<(), Flaw> {
        survey
            .depend_on(source.digest, source.module.map_or(source.digest, |(_, library)| library));
        survey.grow(1, source.nodes.len(), source.weight);
        let mut company = u64::from(source.amends);
        for (name, mentions) in &source.types {
            let flaw = |message| Flaw::at(source, mentions.line, message);
            match self.types.find(name) {
                Ok(known) => {
                    let defaults =
                        if mentions.needs_defaults { known.digest_of_defaults() } else { 0 };
                    survey.depend_on(joined(known.digest(), defaults), known.library());
                    survey.grow(mentions.count, 0, known.repr.schema.root().size as usize);
                }
                Err(Unknown::Ambiguous(message)) => return Err(flaw(message)),
                Err(Unknown::Slip(message)) => {
                    self.wanted_types.insert(name.to_string());
                    return Err(flaw(message).waiting());
                }
                Err(
                    ref unknown @ (Unknown::Absent(ref message) | Unknown::Parked(ref message)),
                ) => {
                    let flaw = flaw(message.clone()).waiting();
                    if matches!(unknown, Unknown::Parked(_)) && source.file().is_some() {
                        survey.parked_type.get_or_insert_with(|| flaw.clone());
                    }
                    self.wanted_types.insert(name.to_string());
                    self.remarks.push(flaw);
                    company = company.wrapping_add(xxh3_64(name.as_bytes()));
                }
            }
        }
        survey.digests.company = survey.digests.company.wrapping_add(company);
        check_size(survey).map_err(|message| Flaw::at(source, 1, message))
    }
}

fn check_size(survey: &Survey) -> Result<(), String> {
    if survey.nodes > MAX_NODES + 1 {
        return Err("this makes more than 1,000,000 entities at once; spawn it in parts".into());
    }
    if survey.bytes > MAX_MEBIBYTES << 20 {
        return Err(format!(
            "this makes more than {MAX_MEBIBYTES} MiB of values at once; spawn it in parts"
        ));
    }
    Ok(())
}
