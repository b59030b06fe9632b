//! What `rekindle.toml` and scene files have in common: their lines, and how they spell values.

use std::ops::Range;

use rekindle_api::Value;
use toml_edit::{Document, Item, TableLike};

/// Something in a file, with its line.
#[derive(Clone, Debug, PartialEq)]
pub struct At<T> {
    pub line: usize,
    pub value: T,
}

/// What is wrong, and where.
pub type Flaw = At<String>;

/// A file's text. A string that spans lines is the same whichever line ends the file was saved with.
pub fn decode(bytes: &[u8]) -> Result<String, Flaw> {
    let text = str::from_utf8(bytes).map_err(|error| {
        Lines::of(bytes)
            .at(Some(error.valid_up_to()..0), "this is not UTF-8; save it as that".into())
    })?;
    Ok(text.replace("\r\n", "\n"))
}

pub fn parse(text: &str) -> Result<(Document<&str>, Lines), Flaw> {
    let lines = Lines::of(text.as_bytes());
    let document = Document::parse(text)
        .map_err(|error| lines.at(error.span(), error.message().trim().replace('\n', "; ")))?;
    Ok((document, lines))
}

/// The offsets of a file's line ends.
pub struct Lines(Vec<usize>);

impl Lines {
    fn of(bytes: &[u8]) -> Self {
        Self((0..bytes.len()).filter(|&at| bytes[at] == b'\n').collect())
    }

    pub fn at<T>(&self, span: Option<Range<usize>>, value: T) -> At<T> {
        let start = span.unwrap_or_default().start;
        At { line: 1 + self.0.partition_point(|&end| end < start), value }
    }

    pub fn pairs<'t>(
        &self,
        table: &'t dyn TableLike,
    ) -> impl Iterator<Item = At<(&'t str, &'t Item)>> {
        table.iter().map(|pair| self.at(table.key(pair.0).and_then(|key| key.span()), pair))
    }

    pub fn value(&self, item: &Item) -> Result<Value, Flaw> {
        match item {
            Item::Value(value) => self.plain(value),
            Item::Table(table) => self.fields(table),
            Item::ArrayOfTables(tables) => {
                tables.iter().map(|it| self.fields(it)).collect::<Result<_, _>>().map(Value::List)
            }
            Item::None => Ok(Value::Option(None)),
        }
    }

    fn plain(&self, value: &toml_edit::Value) -> Result<Value, Flaw> {
        use toml_edit::Value as Toml;
        Ok(match value {
            Toml::String(text) => Value::String(text.value().clone()),
            Toml::Integer(number) => Value::Int((*number.value()).into()),
            Toml::Float(number) => Value::F64(*number.value()),
            Toml::Boolean(truth) => Value::Bool(*truth.value()),
            Toml::Array(items) => {
                Value::List(items.iter().map(|it| self.plain(it)).collect::<Result<_, _>>()?)
            }
            Toml::InlineTable(table) => self.fields(table)?,
            Toml::Datetime(_) => {
                let message = "no value is a date or a time; for text, put it in quotes";
                return Err(self.at(value.span(), message.into()));
            }
        })
    }

    /// Sorted, since the order of a table's keys means nothing.
    fn fields(&self, table: &dyn TableLike) -> Result<Value, Flaw> {
        let fields = table.iter().map(|(key, item)| Ok((key.to_owned(), self.value(item)?)));
        let mut fields = fields.collect::<Result<Vec<_>, _>>()?;
        fields.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Value::Struct(fields))
    }
}

/// What an item is, for a message.
pub fn describe(item: &Item) -> String {
    use toml_edit::Value as Toml;
    match item {
        Item::Value(Toml::String(text)) => format!("the text {:?}", text.value()),
        Item::Value(Toml::Integer(number)) => number.value().to_string(),
        Item::Value(Toml::Float(number)) => format!("{:?}", number.value()),
        Item::Value(Toml::Boolean(truth)) => truth.value().to_string(),
        Item::Value(Toml::Datetime(_)) => "a date or a time".into(),
        Item::Value(Toml::Array(_)) | Item::ArrayOfTables(_) => "a list".into(),
        _ => "a table".into(),
    }
}
