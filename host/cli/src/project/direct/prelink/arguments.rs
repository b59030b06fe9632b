//! Sorts what rustc gives the linker.

use std::path::Path;

const LLD: &str = "-fuse-ld=lld";

/// The options that mean the same with a prelink. Any other may change what the archives give, as `--wrap` does.
const HARMLESS: [&str; 12] = [
    "-m64",
    "-nodefaultlibs",
    "-shared",
    "-Wl,--as-needed",
    "-Wl,--eh-frame-hdr",
    "-Wl,--gc-sections",
    "-Wl,--no-undefined-version",
    "-Wl,--strip-debug",
    "-Wl,-z,noexecstack",
    "-Wl,-z,relro,-z,now",
    crate::project::direct::wrapper::QUICK_LINK,
    LLD,
];
const HARMLESS_BEGINNINGS: [&str; 2] = ["-B", "-Wl,--version-script="];

pub struct Arguments<'a> {
    words: &'a [&'a str],
    pub output: &'a str,
    /// The plugin's objects, and the archives that edits change.
    pub own_files: Vec<&'a str>,
    /// The other archives.
    pub archives: Vec<&'a str>,
}

impl<'a> Arguments<'a> {
    /// It gives `None` for a link that is not known to come out the same in two steps.
    pub fn read(words: &'a [&'a str], edited_crates: &[String]) -> Option<Self> {
        let (mut output, mut own_files, mut archives) = (None, Vec::new(), Vec::new());
        let (mut rest, mut is_static) = (words.iter().copied(), false);
        while let Some(word) = rest.next() {
            match word {
                "-o" => output = rest.next(),
                "-L" => _ = rest.next(),
                "-Wl,-Bstatic" => is_static = true,
                "-Wl,-Bdynamic" => is_static = false,
                _ if HARMLESS.contains(&word) => {}
                _ if HARMLESS_BEGINNINGS.iter().any(|it| word.starts_with(it)) => {}
                // A static library may need something from the archives.
                _ if word.starts_with("-l") && !is_static => {}
                _ if word.starts_with('-') => return None,
                _ if word.ends_with(".o") => own_files.push(word),
                _ if edited_crates.iter().any(|name| Some(&**name) == crate_of(word)) => {
                    own_files.push(word);
                }
                _ if crate_of(word).is_some() => archives.push(word),
                _ => return None,
            }
        }
        words.contains(&LLD).then_some(Self { words, output: output?, own_files, archives })
    }

    pub fn choosing_the_linker(&self) -> impl Iterator<Item = &'a str> {
        self.words.iter().copied().filter(|word| *word == LLD || word.starts_with("-B"))
    }

    /// The same link, with a prelink in place of the archives.
    pub fn with_prelink(&self, prelink: &'a str) -> impl Iterator<Item = &'a str> {
        self.words.iter().filter_map(move |&word| {
            match self.archives.iter().position(|&archive| archive == word) {
                None => Some(word),
                Some(0) => Some(prelink),
                Some(_) => None,
            }
        })
    }
}

/// The crate whose archive this is, as `glam` for `deps/libglam-2d60281151e63646.rlib`.
fn crate_of(file: &str) -> Option<&str> {
    let name = Path::new(file).file_name()?.to_str()?;
    name.strip_prefix("lib")?.strip_suffix(".rlib")?.split('-').next()
}

#[cfg(test)]
mod tests {
    use super::Arguments;

    const LINK: &str = "a.o -Wl,-Bstatic d/libtypes-1f.rlib d/libglam-2e.rlib s/libstd-3d.rlib \
                        -Wl,-Bdynamic -lc -L d -Bs/gcc-ld -fuse-ld=lld -o d/libgame.so -shared";

    #[test]
    fn only_the_archives_that_no_edit_changes_are_replaced() {
        let words = Vec::from_iter(LINK.split(' '));
        let arguments = Arguments::read(&words, &["types".into()]).unwrap();
        assert_eq!(arguments.own_files, ["a.o", "d/libtypes-1f.rlib"]);
        let expected = LINK.replace("d/libglam-2e.rlib s/libstd-3d.rlib", "pre.o");
        assert_eq!(Vec::from_iter(arguments.with_prelink("pre.o")).join(" "), expected);
    }

    #[test]
    fn a_link_with_anything_unknown_is_left_alone() {
        for (usual, other) in [
            ("-shared", "-shared -Wl,--wrap=malloc"),
            ("-shared", "-shared -fuse-ld=mold"),
            ("-fuse-ld=lld", "-m64"),
            ("-Wl,-Bstatic", "-Wl,-Bstatic -lnative"),
            ("d/libglam-2e.rlib", "-Wl,--whole-archive d/libglam-2e.rlib"),
            ("d/libglam-2e.rlib", "d/libshared.so"),
        ] {
            let link = LINK.replace(usual, other);
            assert!(Arguments::read(&Vec::from_iter(link.split(' ')), &[]).is_none(), "{other}");
        }
    }
}
