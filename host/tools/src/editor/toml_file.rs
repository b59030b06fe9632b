//! A TOML file that is changed in a few places, and is otherwise written back byte for byte.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rekindle::Step;
use toml_edit::{ArrayOfTables, DocumentMut, Item, RawString, Table, TableLike};

use super::arrays;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct TomlFile {
    pub path: PathBuf,
    pub document: DocumentMut,
    /// What was read, which is empty if there was no file.
    read: String,
}

fn read(path: &Path) -> Result<String> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        text => text.with_context(|| format!("cannot read {}", path.display())),
    }
}

fn parse(text: &str) -> Result<DocumentMut> {
    Ok(text.replace("\r\n", "\n").parse()?)
}

impl TomlFile {
    pub fn open(path: PathBuf) -> Result<Self> {
        let read = read(&path)?;
        let document = parse(&read).with_context(|| format!("{} is broken", path.display()))?;
        Ok(Self { path, document, read })
    }

    pub fn was(&self, bytes: &[u8]) -> bool {
        self.read.as_bytes() == bytes
    }

    /// The new content. The parser drops a byte order mark and carriage returns, and ends the last line.
    pub fn text(&self) -> String {
        let mut text = self.document.to_string();
        if !(self.read.is_empty() || self.read.ends_with('\n')) {
            text.truncate(text.strip_suffix('\n').unwrap_or(&text).len());
        }
        if self.read.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.read.starts_with(BYTE_ORDER_MARK) && !text.starts_with(BYTE_ORDER_MARK) {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        text
    }

    /// Writes it whole or not at all, through any link, unless somebody else has written it since it was read.
    pub fn save(&self) -> Result<()> {
        let (path, text) =
            (dunce::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone()), self.text());
        let write = || {
            let Ok(permissions) = fs::metadata(&path).map(|it| it.permissions()) else {
                return Ok(fs::File::create_new(&path)?.write_all(text.as_bytes())?);
            };
            ensure!(!permissions.readonly(), "it is read-only");
            let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
            draft.write_all(text.as_bytes())?;
            draft.as_file().set_permissions(permissions)?;
            draft.as_file().sync_all()?;
            ensure!(read(&path)? == self.read, "it has changed meanwhile; try again");
            Ok(draft.persist(&path).map(drop)?)
        };
        match text == self.read {
            true => Ok(()),
            false => write().with_context(|| format!("cannot write {}", self.path.display())),
        }
    }

    /// The change that takes this one back, once it is saved.
    pub fn opposite(&self) -> Result<Self> {
        Ok(Self { path: self.path.clone(), document: parse(&self.read)?, read: self.text() })
    }

    /// A table for the very end. Comments there may be settings to switch on, which must not fall under it.
    pub fn last_table(&mut self) -> Table {
        let (mut table, above) =
            (Table::new(), self.document.trailing().as_str().unwrap_or_default());
        if !above.trim().is_empty() {
            table.decor_mut().set_prefix(format!("{}\n\n", above.trim_end()));
            self.document.set_trailing("");
        }
        table.set_position(Some(isize::MAX));
        table
    }

    /// The item that steps lead to.
    fn item(&mut self, steps: &[Step]) -> Result<&mut Item> {
        let found = steps.iter().try_fold(self.document.as_item_mut(), |item, step| match step {
            Step::Key(key) => item.get_mut(&**key),
            Step::Item(at) => item.get_mut(*at),
        });
        found.context("the file has no such table")
    }

    pub fn table(&mut self, steps: &[Step]) -> Result<&mut dyn TableLike> {
        self.item(steps)?.as_table_like_mut().context("the file has no such table")
    }

    /// Adds a table to the list under a key of another, and gives the steps to it.
    pub fn append(&mut self, steps: &[Step], key: &str, mut new: Table) -> Result<Vec<Step>> {
        let is_inline = self.item(steps)?.is_inline_table();
        let empty = if is_inline {
            toml_edit::value(toml_edit::Array::new())
        } else {
            ArrayOfTables::new().into()
        };
        let count = match self.table(steps)?.entry(key).or_insert(empty) {
            Item::ArrayOfTables(all) => {
                new.decor_mut().set_prefix("\n");
                all.push(new);
                all.len()
            }
            inline => {
                let all = inline.as_array_mut().context("the file has no such list")?;
                arrays::insert(all, all.len(), new.into_inline_table().into());
                all.len()
            }
        };
        Ok([steps, &[Step::Key(key.into()), Step::Item(count - 1)]].concat())
    }

    /// Removes a table from its list, with the comment right above it. Those further up are about other things.
    pub fn remove(&mut self, steps: &[Step]) -> Result<()> {
        let Some((&Step::Item(at), list)) = steps.split_last() else {
            anyhow::bail!("it is no entity of the file")
        };
        let Item::ArrayOfTables(all) = self.item(list)? else {
            arrays::remove(
                self.item(list)?.as_array_mut().context("the file has no such list")?,
                at,
            );
            return Ok(());
        };
        let text = |raw: Option<&RawString>| {
            raw.and_then(RawString::as_str).unwrap_or_default().to_owned()
        };
        let above = text(all.remove(at).decor().prefix());
        let kept = above.rfind("\n\n").map_or("", |end| &above[..=end]);
        match all.get_mut(at) {
            Some(next) => {
                let own = text(next.decor().prefix());
                next.decor_mut().set_prefix(format!("{kept}{own}"));
            }
            None => {
                let trailing = text(Some(self.document.trailing()));
                self.document.set_trailing(format!("{kept}{trailing}"));
            }
        }
        Ok(())
    }
}
