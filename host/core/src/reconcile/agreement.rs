//! Whether modules agree on a type that they share.

use std::rc::Rc;
use std::sync::Arc;

use rekindle_api::schema::Schema;

use crate::migrate::outline::changes_between;
use crate::modules::{Build, Refusal, Verdict};
use crate::state::types::{User, can_coexist};
use crate::state::{ModuleId, ROOT, State};
use crate::store::Repr;

/// The users that can have a type together. Those that only hold it and cannot are left out.
///
/// `users` has the `arriving` ones first, and only those are refused. `builds` are all that would
/// be running. If the type `varies`, a library may hold a version that differs by additions.
pub fn agree(
    state: &State,
    live: Option<&Repr>,
    mut users: Vec<User>,
    builds: &[Rc<Build>],
    arriving: impl Fn(ModuleId) -> bool,
    varies: bool,
) -> Result<Vec<User>, Refusal> {
    let as_now = |user: &User| live.is_some_and(|live| live.traits.shape == user.repr.traits.shape);
    // The embedder may use a type that belongs to one module, so it cannot be what decides that.
    let guest = |user: &User| user.module == ROOT && user.repr.traits.opaque;
    let precedence =
        |user: &&User| (!user.strong, guest(user), arriving(user.module), !as_now(user));
    let Some(first) = users.iter().min_by_key(precedence).cloned() else { return Ok(users) };
    let name = |module: ModuleId| &state.records[module].name;
    let ty = first.repr.name();
    let is_mod = |module| builds.iter().any(|build| build.id == module && build.rank.is_mod);
    let held_by = |build: &Build| build.declaration.get()?.catalogue.get(ty).cloned();
    let games_version =
        || builds.iter().filter(|build| !build.rank.is_mod).find_map(|build| held_by(build));
    let differ = |own, other| {
        let used = users.iter().find(|user| user.module == own && is_mod(own));
        match used
            .zip(games_version())
            .filter(|(user, (shape, _))| user.repr.traits.shape != *shape)
        {
            Some((user, (_, schema))) => format!(
                "`{}` was made for another version of the game, and must be built again: in `{ty}`, {}",
                name(own),
                changes_between(&user.repr.schema, &schema)
            ),
            None => differ(ty, name(own), name(other)),
        }
    };

    for user in users.iter().filter(|user| user.module != first.module) {
        let (own, other) = if arriving(user.module) { (user, &first) } else { (&first, user) };
        let (us, them) = (name(own.module), name(other.module));
        let embedder = user.module == ROOT || first.module == ROOT;
        let shares = user.repr.shares_with(&first.repr);
        // Even a read gets an answer, and the embedder's is the only weak use that asks for one.
        if !(user.strong || user.module == ROOT && arriving(ROOT)) {
            continue;
        }
        let (verdict, reason) = match first.repr.traits {
            traits if traits.shape != user.repr.traits.shape => {
                (Verdict::Waiting, differ(own.module, other.module))
            }
            traits if traits.opaque && !(shares && embedder) => (
                Verdict::Clash,
                format!(
                    "`{ty}` has fields that the host cannot see into, so it belongs to `{them}` alone, \
                     and `{us}` cannot use it; share a type without `skip` or `serde` fields"
                ),
            ),
            _ if shares => continue,
            _ => (
                Verdict::Waiting,
                format!("`{us}` and `{them}` cannot share `{ty}`: {}", why_not(own, other)),
            ),
        };
        return Err(Refusal::of(own.module, verdict, reason));
    }

    // A library that holds another version of the type may use it at any moment.
    let idle_embedder = first.module == ROOT && !first.strong && !arriving(ROOT);
    let first_arrives = arriving(first.module);
    for build in builds.iter().filter(|it| !idle_embedder && (first_arrives || arriving(it.id))) {
        let differs = |(shape, schema): (u64, Arc<Schema>)| {
            shape != first.repr.traits.shape
                && !(varies && can_coexist(&schema, &first.repr.schema))
        };
        // A mod holds all of the game's types, and is refused only for one that it uses.
        if held_by(build).is_some_and(differs) && !(build.rank.is_mod && games_version().is_some())
        {
            let pairs = [(build.id, first.module), (first.module, build.id)];
            if let Some((own, other)) = pairs.into_iter().find(|pair| arriving(pair.0)) {
                return Err(Refusal::of(own, Verdict::Waiting, differ(own, other)));
            }
        }
    }
    users.retain(|user| user.repr.shares_with(&first.repr));
    Ok(users)
}

fn differ(ty: &str, us: &str, them: &str) -> String {
    format!(
        "`{us}` and `{them}` have different versions of the type `{ty}`; they swap in together \
         once both are built from the same source, and neither is rejected"
    )
}

fn why_not(one: &User, other: &User) -> String {
    let [Some(a), Some(b)] = [one, other].map(|user| user.repr.code().map(|code| &code.origin))
    else {
        return "one has no code for it".into();
    };
    if one.repr.traits.heap && (a.own_allocator || b.own_allocator) {
        let module = if a.own_allocator { &a.module } else { &b.module };
        format!(
            "it holds heap memory, and `{module}` has its own global allocator; drop that, or share only plain data"
        )
    } else if !one.repr.traits.described && a.compiler != b.compiler {
        format!(
            "its layout is the compiler's choice, and they were built by {} and by {}; build both with \
             one compiler, or share only plain data",
            a.compiler, b.compiler
        )
    } else {
        "they lay it out differently; build both from the same source, with the same features"
            .into()
    }
}
