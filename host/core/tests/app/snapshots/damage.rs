//! Files that are cut, corrupt, too new or past the limits.

use rekindle::__derive::{field, variant};
use rekindle::Snapshot;
use rekindle::schema::{Kind, Schema};

use super::forgery::{Forgery, body, sealed};
use super::fuzz::exercise;
use super::sample::played;
use crate::support::*;

/// Checks that each file is refused with these words, and that the game is untouched.
#[track_caller]
fn assert_refused(files: impl IntoIterator<Item = Vec<u8>>, words: &[&str]) {
    let mut app = played(3);
    let before = app.snapshot().unwrap();
    for file in files {
        assert_fails(app.restore(&file), words);
    }
    assert!(app.snapshot().unwrap() == before);
}

fn whole() -> Vec<u8> {
    played(10).snapshot().unwrap()
}

fn forged(change: impl FnOnce(&mut Forgery)) -> Vec<u8> {
    let mut forgery = Forgery::of(&whole());
    change(&mut forgery);
    forgery.bytes()
}

#[test]
fn a_forgery_without_changes_is_the_file_itself() {
    assert!(forged(|_| {}) == whole());
}

#[test]
fn a_file_that_is_cut_anywhere_is_refused() {
    let whole = whole();
    assert_refused((0..whole.len()).map(|len| whole[..len].to_vec()), &["cut short"]);
    assert_refused([[&whole[..], b"\n"].concat()], &["after its end"]);
}

#[test]
fn a_file_with_any_byte_changed_is_refused() {
    let whole = whole();
    let flipped = |at: usize| {
        let mut file = whole.clone();
        file[at] ^= 1 << (at % 8);
        file
    };
    assert_refused((12..whole.len() - 16).map(flipped), &["checksum"]);
    assert_refused((0..12).chain(whole.len() - 16..whole.len()).map(flipped), &["snapshot"]);
}

#[test]
fn a_newer_file_is_refused_with_both_versions() {
    let mut file = whole();
    file[8] = 200;
    assert_refused([file], &["version 200", "up to 2", "newer host"]);
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(17 << 30).unwrap();
    assert_fails(game().load(&file), &["16 GiB"]);
}

#[test]
fn counts_that_a_file_merely_claims_are_refused() {
    let whole = whole();
    let schemas_at = 40 + 14 * 8;
    let claim = [&body(&whole)[..schemas_at], &[0xff, 0xff, 0xff, 0xff, 0xff, 0x7f]].concat();
    assert_refused([sealed(&claim)], &["more than the data holds"]);
    let far = Entity::from_bits(1 << 32 | u64::from(u32::MAX - 1));
    let spare = forged(|file| file.head.spare.push(far));
    let row = forged(|file| file.head.tables[0].rows.push((far, 0, 0)));
    assert_refused([spare, row], &["no slot"]);
}

/// A file whose resource `Vec<i64>` is made of these kinds instead, and has these bytes.
fn with_odd_type(kinds: Vec<Kind>, packed: Vec<u8>) -> Vec<u8> {
    forged(|Forgery { head, .. }| {
        let named = |schema: &Schema| schema.root().name == "Vec<i64>";
        let at = head.schemas.iter().position(named).unwrap();
        let template = head.schemas[at].root().clone();
        head.schemas[at].nodes = (kinds.into_iter())
            .map(|kind| {
                let mut node = template.clone();
                node.kind = kind;
                node
            })
            .collect();
        let ty = head.types.iter_mut().find(|ty| ty.schema as usize == at).unwrap();
        (ty.resource, ty.declared) = (Some(packed), None);
    })
}

#[test]
fn types_past_the_limits_are_refused() {
    assert_refused([with_odd_type(vec![Kind::Bool; 5000], vec![0])], &["4,096"]);
    assert_refused([with_odd_type(vec![Kind::Option(0)], vec![0])], &["32 deep"]);
    let vast = vec![Kind::Array(1, u64::MAX), Kind::Array(2, u64::MAX), Kind::Struct(vec![])];
    assert_refused([with_odd_type(vast, vec![0; 100])], &["ends too early"]);
}

#[test]
fn values_past_the_nesting_limit_are_refused_on_a_small_stack() {
    on_a_small_stack(|| {
        let boxes = with_odd_type(vec![Kind::List(0)], vec![1; 100_000]);
        // Each box is within the limit, and so are the levels between two.
        let kinds = (1..31).map(Kind::Option).chain([Kind::Box(0)]).collect();
        let levels = with_odd_type(kinds, [vec![1; 250 * 30], vec![0]].concat());
        for deep in [boxes, levels] {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, &deep).unwrap();
            assert_fails(Snapshot::read(&file).and_then(|file| file.to_value()), &["deep"]);
            assert_refused([deep], &["deep"]);
        }
    });
}

#[test]
fn a_value_just_within_the_nesting_limit_is_used_on_a_small_stack() {
    on_a_small_stack(|| {
        type Level<'a> = &'a dyn Fn(u32) -> Kind;
        let only = |node| vec![field("only", &[], node, 0)];
        // Each kind of level, and the bytes that lead into it.
        let levels: [(Level<'_>, &[u8]); 4] = [
            (&Kind::Option, &[1]),
            (&|node| Kind::Array(node, 1), &[]),
            (&|node| Kind::Struct(only(node)), &[]),
            (&|node| Kind::Enum(vec![variant("Only", &[], only(node))]), &[0]),
        ];
        for (level, bytes) in levels {
            let kinds = (1..4).map(level).chain([Kind::Map(4, 0), Kind::Bool]).collect();
            let (down, entry) = (bytes.repeat(3), vec![1, 0]);
            let packed = [[down.clone(), entry].concat().repeat(255), down, vec![0]].concat();
            let file = with_odd_type(kinds, packed);
            assert!(exercise(&file, false));
            let mut app = game();
            app.restore(&file).unwrap();
            assert_fails(app.get_value("Vec<i64>"), &["deep"]);
        }
    });
}
