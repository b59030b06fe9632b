//! An export as one ZIP file, beside its folder.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::bundle::in_the_way;

/// The comment by which a later export knows that it may replace the file.
const COMMENT: &str = "Made by rekindle export";

pub struct Archive {
    pub path: PathBuf,
    /// The export's folder, and its name.
    dir: PathBuf,
    name: String,
}

impl Archive {
    /// Fails if it would overwrite a file that no export wrote.
    pub fn beside(dir: &Path) -> Result<Self> {
        let name = dir.file_name().and_then(|name| name.to_str());
        let name = name.context("`--zip` needs a folder whose name is valid Unicode")?.to_owned();
        let path = dir.with_file_name(format!("{name}.zip"));
        let former = File::open(&path).ok().and_then(|file| ZipArchive::new(file).ok());
        let is_ours = former.is_some_and(|former| former.comment() == COMMENT.as_bytes());
        if path.symlink_metadata().is_ok() && !is_ours {
            return Err(in_the_way(&path));
        }
        Ok(Self { path, dir: dir.to_owned(), name })
    }

    /// Packs these files and folders of the export. They unpack into a folder of its name.
    pub fn write(&self, entries: &[PathBuf], program: &Path) -> Result<()> {
        let pack = || -> Result<()> {
            let drafts = tempfile::tempdir_in(&self.dir)?;
            let draft = drafts.path().join("draft");
            let mut zip = ZipWriter::new(BufWriter::new(File::create(&draft)?));
            zip.set_comment(COMMENT)?;
            for entry in entries {
                let (source, name) = (self.dir.join(entry), Path::new(&self.name).join(entry));
                let options = SimpleFileOptions::default();
                if source.is_dir() {
                    zip.add_directory_from_path(name, options)?;
                    continue;
                }
                let mut file = File::open(source)?;
                let is_large = file.metadata()?.len() > u64::from(u32::MAX / 2);
                let mode = if entry == program { 0o755 } else { 0o644 };
                zip.start_file_from_path(
                    name,
                    options.unix_permissions(mode).large_file(is_large),
                )?;
                io::copy(&mut file, &mut zip)?;
            }
            zip.finish()?.into_inner()?;
            Ok(std::fs::rename(draft, &self.path)?)
        };
        pack().with_context(|| format!("{} could not be written", self.path.display()))
    }
}
