//! Ranges, heaps and paths as state.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use crate::support::*;

#[derive(Reflect, Clone, Debug)]
struct Plan {
    heights: Range<f32>,
    dice: RangeInclusive<u8>,
    cell: IVec2,
    file: PathBuf,
    queue: BinaryHeap<Reverse<(u32, String)>>,
}

fn plan(top: f32) -> Plan {
    let (cell, file, queue) = (ivec2(1, 2), "maps/é.txt".into(), BinaryHeap::new());
    Plan { heights: 0.0..top, dice: 1..=6, cell, file, queue }
}

#[test]
fn they_are_merged_saved_and_addressed() {
    let mut app = game_of(with_resource(|| plan(1.0)));
    let live = app.resources.get_mut::<Plan>().unwrap();
    live.heights.start = -1.0;
    live.queue.extend([3, 1, 2].map(|cost| Reverse((cost, cost.to_string()))));
    assert_eq!(live.dice.by_ref().count(), 6);
    reload(&mut app, with_resource(|| plan(5.0)));

    let mut app = restarted(&app, with_resource(|| plan(5.0)));
    assert_eq!(shown(&app, "Plan.file"), "\"maps/é.txt\"");
    let live = app.resources.get_mut::<Plan>().unwrap();
    assert_eq!((live.heights.clone(), live.dice.next()), (-1.0..5.0, None));
    assert_eq!((live.queue.pop(), live.queue.len()), (Some(Reverse((1, "1".into()))), 2));
    set(&mut app, "Plan.dice.end", 20);
    assert_eq!(app.resources.get::<Plan>().unwrap().dice, 1..=20);
}

#[test]
fn a_path_need_not_be_unicode() {
    #[cfg(unix)]
    let name = std::os::unix::ffi::OsStringExt::from_vec(b"a\xff\xc3/\0\xc3\xa9".to_vec());
    #[cfg(windows)]
    let name = std::os::windows::ffi::OsStringExt::from_wide(&[97, 0xd800, 47, 0, 0xdc00]);
    let path = <PathBuf as From<std::ffi::OsString>>::from(name);
    assert_eq!(Value::of(&path).to(), Ok(path));
    assert_fails(Value::String("a\0b".into()).to::<PathBuf>(), &["not a path"]);
}

/// A job whose order goes by its urgency alone: the highest first, or with `Reverse` the lowest.
macro_rules! job {
    ($name:ident, $key:path) => {
        #[derive(Reflect, Clone, Debug, PartialEq, Eq)]
        #[reflect(name = "t::Job")]
        struct $name {
            urgency: i32,
            number: u32,
        }

        impl Ord for $name {
            fn cmp(&self, other: &Self) -> Ordering {
                $key(self.urgency).cmp(&$key(other.urgency))
            }
        }

        impl PartialOrd for $name {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Some(self.cmp(other))
            }
        }
    };
}

#[test]
fn a_heap_keeps_the_order_of_equals_and_follows_a_new_ord() {
    job!(Job, std::convert::identity);
    job!(LazyJob, Reverse);
    let jobs = || {
        let mut heap = BinaryHeap::new();
        (0..50).for_each(|number| heap.push(Job { urgency: number as i32 * 7 % 3, number }));
        heap
    };
    let mut app = game_of(with_type::<BinaryHeap<Job>>().on_start(move |app| {
        app.insert_resource(jobs());
    }));
    let mut restored = restarted(&app, with_type::<BinaryHeap<Job>>());
    let heap = restored.resources.remove::<BinaryHeap<Job>>().unwrap();
    assert_eq!(heap.into_sorted_vec(), jobs().into_sorted_vec());

    reload(&mut app, with_type::<BinaryHeap<LazyJob>>());
    assert_eq!(app.resources.get::<BinaryHeap<LazyJob>>().unwrap().peek().unwrap().urgency, 0);
}
