//! Recordings that are damaged, newer, too large or forged, made as `docs/formats.md` says.

use std::fs;

use xxhash_rust::xxh3::xxh3_64;

use super::*;

/// The bytes of each record, and of its snapshot.
type Records = Vec<[Vec<u8>; 2]>;

fn head(record: usize, snapshot: usize) -> Vec<u8> {
    let lengths = [record, snapshot].map(|len| (len as u32).to_le_bytes()).concat();
    [&lengths[..], &(xxh3_64(&lengths) as u32).to_le_bytes()].concat()
}

fn join(records: &[[Vec<u8>; 2]]) -> Vec<u8> {
    let (mut file, mut sum) = (b"RKNDRECD\x02\0\0\0".to_vec(), [0; 8]);
    for [record, snapshot] in records {
        sum = xxh3_64(&[&sum[..], record, snapshot].concat()).to_le_bytes();
        file.extend([&head(record.len(), snapshot.len())[..], record, snapshot, &sum].concat());
    }
    file
}

fn split(file: &[u8]) -> Records {
    let (mut rest, mut records) = (&file[12..], Vec::new());
    while let Some(head) = rest.split_off(..12) {
        let len = |at: usize| u32::from_le_bytes(head.as_chunks().0[at]) as usize;
        records.push([0, 1].map(|at| rest.split_off(..len(at)).unwrap().to_vec()));
        rest.split_off(..8).unwrap();
    }
    records
}

/// A jump, three frames with their ends, a check and the end.
fn recorded() -> (Folder, Records) {
    let folder = Folder::new();
    folder.run_to_end(&["--record", "play", "--frames", "3"]).success();
    let file = fs::read(folder.path("play")).unwrap();
    let records = split(&file);
    assert_eq!(join(&records), file);
    assert_eq!(records.iter().map(|it| it[0][0]).collect::<Vec<_>>(), [0, 2, 3, 2, 3, 2, 3, 1, 6]);
    (folder, records)
}

#[track_caller]
fn refused(folder: &Folder, file: &[u8], parts: &[&str]) {
    folder.write("bad", file);
    let finished = replay(folder, &["bad"]);
    assert!(finished.events("ready").is_empty());
    assert_mentions(finished.failure(1), &[&["bad cannot be replayed"], parts].concat());
}

#[test]
fn what_is_no_whole_recording_is_refused_with_the_cause() {
    let (folder, records) = recorded();
    let file = join(&records);
    let changed = |at: usize, byte: u8| {
        let mut file = file.clone();
        file[at] ^= byte;
        file
    };
    let third = join(&records[..5]).len();
    refused(&folder, b"", &["cut short"]);
    refused(&folder, &file[..40], &["cut short"]);
    refused(&folder, b"some text", &["not a Rekindle recording"]);
    refused(&folder, &changed(8, 1), &["version 3", "newer host"]);
    refused(&folder, &changed(third + 1, 1), &[&format!("at byte {third}"), "length"]);
    refused(&folder, &changed(third + 13, 1), &["checksum", &format!("first {third} bytes")]);
    refused(&folder, &[&file[..], b"more"].concat(), &["follows its end"]);
    let without_a_frame = [&join(&records[..3])[..], &file[third..]].concat();
    refused(&folder, &without_a_frame, &["checksum"]);
    refused(&folder, &[&file[..third], &head(1 << 30, 0), &[0; 8]].concat(), &["32 MiB"]);
    refused(&folder, &[&file[..third], &head(1, 3 << 30), &[0; 8]].concat(), &["2 GiB"]);
    assert_mentions(replay(&folder, &["plugins"]).failure(1), &["not a file"]);
    assert_mentions(replay(&folder, &["absent"]).failure(1), &["absent cannot be replayed"]);

    // Only where such a file takes no room.
    if cfg!(unix) {
        fs::File::options()
            .write(true)
            .open(folder.path("play"))
            .unwrap()
            .set_len(17 << 30)
            .unwrap();
        assert_mentions(replay(&folder, &["play"]).failure(1), &["larger than 16 GiB"]);
    }
}

#[test]
fn a_cut_anywhere_leaves_the_frames_before_it() {
    let (folder, records) = recorded();
    for (count, frames) in [(1, 0), (2, 0), (3, 1), (6, 2), (7, 3), (8, 3)] {
        for more in [0, 5, 20] {
            folder.write("cut", &join(&records)[..join(&records[..count]).len() + more]);
            assert_eq!(verify(&folder, "cut"), frames, "{count} records and {more} bytes");
        }
    }
}

#[test]
fn a_forgery_with_right_checksums_can_do_no_more_than_edit() {
    let (folder, records) = recorded();
    let with = |at: usize, record: &[u8]| {
        let mut records = records.clone();
        records.insert(at, [record.to_vec(), Vec::new()]);
        join(&records)
    };
    let save = br#"{"command":"save","file":"stolen"}"#;
    refused(&folder, &with(1, &[&[4, save.len() as u8], &save[..]].concat()), &["no edit"]);
    assert!(!folder.path("stolen").exists());
    refused(&folder, &with(0, &records[1][0]), &["out of place"]);
    refused(&folder, &with(1, &records[2][0]), &["out of place"]);
    refused(&folder, &with(1, &records[0][0]), &["snapshot"]);
    refused(&folder, &with(1, &[&[2], &f32::NAN.to_le_bytes()[..], &[0, 0]].concat()), &["delta"]);
    refused(&folder, &with(2, &[&[3, 0, 1][..], &[9; 12]].concat()), &["no type"]);
    refused(&folder, &with(1, &[99]), &["damaged"]);
}
