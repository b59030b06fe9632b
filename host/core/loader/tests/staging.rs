//! Good and bad files, and what their libraries need.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rekindle_loader::{FileError, LibraryFile};
use support::*;

fn tiny(bench: &Bench) -> PathBuf {
    bench.c_plugin("libtiny.so", "", "return 1;", &["-Wl,-z,noseparate-code,-z,norelro"])
}

fn stage_bytes(bench: &Bench, bytes: &[u8]) -> Result<LibraryFile, FileError> {
    let path = bench.path("libbytes.so");
    // Truncating an existing file would make ext4 flush it.
    let _ = fs::remove_file(&path);
    fs::write(&path, bytes).unwrap();
    bench.stage(&path)
}

#[track_caller]
fn assert_invalid(result: Result<LibraryFile, FileError>, words: &[&str]) {
    let Err(FileError::Invalid(message)) = result else { panic!("not invalid: {result:?}") };
    assert!(words.iter().all(|word| message.contains(word)), "{message}");
}

#[test]
fn a_staged_file_describes_its_library_and_goes_on_drop() {
    let bench = Bench::new();
    let [small, large] = two_builds();
    let file = bench.stage(&large).unwrap();
    assert_eq!(file.source(), large);
    assert_eq!(file.entry_name(), "test_plugin_fixture");
    assert_eq!(file.entry_bytes(), b"FIXTURE\0\x02\0\0\0\0\0\0\0");
    assert_eq!(file.hash(), xxhash_rust::xxh3::xxh3_128(&fs::read(&large).unwrap()));
    assert_ne!(file.hash(), bench.stage(&small).unwrap().hash());
    assert_eq!(bench.copies(), 1);
    drop(file);
    assert_eq!(bench.copies(), 0);
}

#[test]
fn an_open_copy_outlives_its_source_and_can_be_staged_again() {
    let bench = Bench::new();
    let source = tiny(&bench);
    let file = bench.stage(&source).unwrap();
    let (copy, hash) = (file.copy_path().to_owned(), file.hash());
    let image = open(file);
    fs::write(&source, "overwritten in place").unwrap();
    assert_eq!(call(&image, c"", nothing), 1);

    let again = LibraryFile::stage_as(&bench.private, &copy, &source, PREFIX).unwrap();
    assert_eq!((again.hash(), again.source()), (hash, &*source));
    assert_ne!(open(again).entry(), image.entry());
}

#[test]
fn every_truncation_is_incomplete() {
    let bench = Bench::new();
    let small = fs::read(tiny(&bench)).unwrap();
    let large = fs::read(rust_plugin(&[])).unwrap();
    let cuts = (0..small.len()).map(|cut| &small[..cut]);
    for bytes in cuts.chain((1..large.len()).rev().step_by(200_003).map(|cut| &large[..cut])) {
        let result = stage_bytes(&bench, bytes);
        assert!(matches!(result, Err(FileError::Incomplete(_))), "{}: {result:?}", bytes.len());
    }
    assert_eq!(bench.copies(), 0);
}

#[test]
fn a_zeroed_tail_is_incomplete() {
    let bench = Bench::new();
    for (path, step) in [(tiny(&bench), 1), (rust_plugin(&[]), 200_003)] {
        let mut bytes = fs::read(path).unwrap();
        // The last 24 bytes hold nothing that loading needs, and the 7 before are zeros anyway.
        for start in (0..=bytes.len() - 32).rev().step_by(step) {
            let end = bytes.len().min(start + step + 32);
            bytes[start..end].fill(0);
            let result = stage_bytes(&bench, &bytes);
            assert!(matches!(result, Err(FileError::Incomplete(_))), "{start}: {result:?}");
        }
    }
}

#[test]
fn no_damaged_byte_makes_staging_panic_or_leave_a_copy() {
    let bench = Bench::new();
    let mut bytes = fs::read(tiny(&bench)).unwrap();
    let mut refused = 0;
    for index in 0..bytes.len() {
        bytes[index] ^= 0xFF;
        refused += usize::from(stage_bytes(&bench, &bytes).is_err());
        bytes[index] ^= 0xFF;
    }
    assert!(refused > 100, "{refused}");
    assert_eq!(bench.copies(), 0);
}

#[test]
fn foreign_files_are_named_for_what_they_are() {
    let bench = Bench::new();
    let good = fs::read(tiny(&bench)).unwrap();
    for (offset, byte, word) in
        [(18, 243, "riscv"), (4, 1, "32-bit"), (5, 2, "big-endian"), (16, 1, "object file")]
    {
        let mut bytes = good.clone();
        bytes[offset] = byte;
        assert_invalid(stage_bytes(&bench, &bytes), &[word]);
    }
    assert_invalid(stage_bytes(&bench, b"MZ\x90\0"), &["Windows"]);
    assert_invalid(stage_bytes(&bench, b"garbage"), &["not a library"]);
    assert_invalid(bench.stage(Path::new("/bin/sh")), &["a program"]);
}

#[test]
fn what_is_not_a_file_neither_blocks_nor_crashes() {
    let bench = Bench::new();
    let [folder, pipe, cycle] = ["libdir.so", "libpipe.so", "libloop.so"].map(|it| bench.path(it));
    assert_eq!(bench.stage(&folder).unwrap_err(), FileError::Gone);
    fs::create_dir(&folder).unwrap();
    assert_invalid(bench.stage(&folder), &["a folder"]);
    succeed(Command::new("mkfifo").arg(&pipe));
    assert_invalid(bench.stage(&pipe), &["a pipe"]);
    std::os::unix::fs::symlink(&cycle, &cycle).unwrap();
    assert_invalid(bench.stage(&cycle), &["cannot be read"]);
}

#[test]
fn other_libraries_are_told_apart_without_running() {
    let bench = Bench::new();
    let code = "__attribute__((constructor)) void test_plugin_function(void) { __builtin_trap(); }";
    let plain = bench.cc("libplain.so", code, &[]);
    assert_eq!(bench.stage(&plain).unwrap_err(), FileError::NotAPlugin { proc_macro: false });

    let (source, derive) = (bench.path("derive.rs"), bench.path("libderive.so"));
    fs::write(&source, "").unwrap();
    succeed(Command::new("rustc").args(["--crate-type=proc-macro", "-o"]).arg(&derive).arg(source));
    assert_eq!(bench.stage(&derive).unwrap_err(), FileError::NotAPlugin { proc_macro: true });

    let two = bench.cc("libtwo.so", "int test_plugin_a = 1, test_plugin_b;", &[]);
    assert_invalid(bench.stage(&two), &["`test_plugin_a` and `test_plugin_b`", "types crate"]);
}

#[test]
fn a_refusal_names_the_cause_and_the_source() {
    let bench = Bench::new();
    let absent = bench.cc("libabsent.so", "int absent(void) { return 1; }", &[]);
    let build = |name, flags| bench.c_plugin(name, "int absent(void);", "return absent();", flags);
    let (linked, unlinked) = (build("liba.so", &["-L.", "-labsent"]), build("libb.so", &[]));
    fs::remove_file(absent).unwrap();

    let refusal = |path| try_open(bench.stage(path).unwrap()).unwrap_err().to_string();
    let message = refusal(&linked);
    assert!(
        message.contains("libabsent.so: cannot open") && message.contains("install"),
        "{message}"
    );
    let message = refusal(&unlinked);
    let expected = format!("{}: undefined symbol: absent", unlinked.display());
    assert!(message.contains(&expected), "{message}");
    bench.assert_all_unloaded();
}

#[test]
fn origin_finds_the_neighbours_of_the_source() {
    let bench = Bench::new();
    bench.cc("game/lib/libfar.so", "int far(void) { return 1; }", &[]);
    let flags = ["-Lgame/lib", "-lfar", "-Wl,-rpath,${ORIGIN}/../lib"];
    bench.cc("game/bin/libnear.so", "int far(void); int near(void) { return far() + 10; }", &flags);
    bench.cc("game/bin/liblate.so", "int late = 100;", &[]);
    let source = bench.c_plugin(
        "game/bin/libplugin.so",
        "#include <dlfcn.h>\nint near(void);",
        r#"return near() + *(int *)dlsym(dlopen("liblate.so", RTLD_NOW), "late");"#,
        &["-Lgame/bin", "-lnear", "-Wl,-rpath,$ORIGIN"],
    );
    let kept = bench.path("kept");
    fs::rename(&source, &kept).unwrap();

    for _ in 0..2 {
        let image = open(LibraryFile::stage_as(&bench.private, &kept, &source, PREFIX).unwrap());
        assert_eq!(call(&image, c"", nothing), 111);
    }
    bench.private.remove_now();
    assert!(bench.path("game/lib/libfar.so").exists());
}

#[test]
fn a_missing_or_truncated_neighbour_is_reported_and_can_be_mended() {
    let bench = Bench::new();
    let neighbour = bench.cc("deps/libmended.so", "int mended(void) { return 9; }", &[]);
    let flags = ["-Ldeps", "-lmended", "-Wl,-rpath,$ORIGIN/deps"];
    let plugin = bench.c_plugin("libplugin.so", "int mended(void);", "return mended();", &flags);
    let bytes = fs::read(&neighbour).unwrap();

    fs::remove_dir_all(bench.path("deps")).unwrap();
    let error = try_open(bench.stage(&plugin).unwrap()).unwrap_err();
    assert!(error.to_string().contains("libmended.so"), "{error}");

    fs::write(bench.path("deps/libmended.so"), &bytes[..2000]).unwrap();
    let error = bench.stage(&plugin).unwrap_err();
    assert!(matches!(&error, FileError::Incomplete(it) if it.contains("libmended.so")), "{error}");

    fs::write(&neighbour, bytes).unwrap();
    assert_eq!(call(&bench.load(&plugin), c"", nothing), 9);
}
