//! From the text of `rekindle.toml` to its entries.

use rekindle_api::Value;
use toml_edit::{Item, TableLike};

use super::WindowSettings;
use crate::toml_text::{self, At, Flaw, Lines, describe};
use crate::{asset_path, nearest};

const KEYS: [&str; 8] =
    ["assets", "disabled", "layers", "name", "plugins", "resources", "timestep", "window"];
const WINDOW_KEYS: [&str; 5] = ["fullscreen", "height", "icon", "title", "width"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Entries {
    pub assets: Option<String>,
    pub disabled: Vec<At<String>>,
    pub layers: Vec<At<String>>,
    pub name: Option<String>,
    pub plugins: Vec<At<String>>,
    pub timestep: Option<f32>,
    /// With the icon's path relative to the asset folder.
    pub window: WindowSettings,
    /// Addresses and their values, sorted by address.
    pub resources: Vec<At<(String, Value)>>,
}

pub fn parse(bytes: &[u8]) -> Result<Entries, Flaw> {
    let text = toml_text::decode(bytes)?;
    let (document, source) = toml_text::parse(&text)?;

    let mut entries = Entries::default();
    for At { line, value: (key, item) } in source.pairs(document.as_table()) {
        let wrong = |wanted: &str| At {
            line,
            value: format!("`{key}` must be {wanted}, but is {}", describe(item)),
        };
        let names = |example: &str| {
            let list = item.as_array();
            source.names(key, list.ok_or_else(|| wrong(&format!("a list such as [{example:?}]")))?)
        };
        match key {
            "assets" => {
                let dir = item.as_str().filter(|dir| !dir.is_empty());
                entries.assets =
                    Some(dir.ok_or_else(|| wrong("a folder's path in quotes"))?.into());
            }
            "disabled" => entries.disabled = names("spinner")?,
            "layers" => entries.layers = names("enemies")?,
            "name" => {
                let name = item.as_str().filter(|name| is_fit_for_a_file(name));
                let wanted = "1 to 64 letters, digits, spaces, `-` or `_` in quotes";
                entries.name = Some(name.ok_or_else(|| wrong(wanted))?.into());
            }
            "plugins" => entries.plugins = names("mods")?,
            "timestep" => {
                let number = item.as_float().or(item.as_integer().map(|it| it as f64));
                let seconds = number.map(|it| it as f32).filter(|it| it.is_finite() && *it > 0.0);
                entries.timestep = Some(
                    seconds.ok_or_else(|| wrong("a positive number of seconds such as 0.02"))?,
                );
            }
            "resources" => {
                let table = item.as_table_like();
                let table = table.ok_or_else(|| wrong("a table such as [resources.Stats]"))?;
                entries.resources = source.resources(table)?;
            }
            "window" => {
                let table = item.as_table_like();
                entries.window = source.window(table.ok_or_else(|| wrong("a table: [window]"))?)?;
            }
            _ => {
                let value = format!("there is no setting `{key}`{}", nearest(key, KEYS));
                return Err(At { line, value });
            }
        }
    }
    Ok(entries)
}

fn is_fit_for_a_file(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_".contains(letter);
    (1..=64).contains(&name.len()) && name.trim() == name && name.chars().all(is_plain)
}

impl Lines {
    fn names(&self, key: &str, list: &toml_edit::Array) -> Result<Vec<At<String>>, Flaw> {
        let name = |item: &toml_edit::Value| match item.as_str() {
            Some(name) if !name.is_empty() => Ok(self.at(item.span(), name.to_owned())),
            _ => {
                let found = describe(&Item::Value(item.clone()));
                Err(self.at(item.span(), format!("`{key}` lists names in quotes, but has {found}")))
            }
        };
        list.iter().map(name).collect()
    }

    fn window(&self, table: &dyn TableLike) -> Result<WindowSettings, Flaw> {
        let mut window = WindowSettings::default();
        for At { line, value: (key, item) } in self.pairs(table) {
            let wrong = |wanted: &str| At {
                line,
                value: format!("`window.{key}` must be {wanted}, but is {}", describe(item)),
            };
            let side = || {
                let most = WindowSettings::MAX_SIDE;
                let pixels = item.as_integer().and_then(|it| u32::try_from(it).ok());
                let pixels = pixels.filter(|it| (1..=most).contains(it));
                pixels.ok_or_else(|| wrong(&format!("a whole number of pixels from 1 to {most}")))
            };
            match key {
                "fullscreen" => {
                    window.fullscreen = item.as_bool().ok_or_else(|| wrong("true or false"))?;
                }
                "height" => window.size.y = side()?,
                "icon" => {
                    let path = item.as_str().filter(|path| asset_path::split_mod(path).is_none());
                    let path = path.and_then(|path| asset_path::normal(path).ok());
                    let wanted = "a path within the asset folder such as \"icon.png\"";
                    window.icon = Some(path.ok_or_else(|| wrong(wanted))?.into());
                }
                "title" => {
                    let title = item.as_str().filter(|text| !text.contains(char::is_control));
                    window.title = Some(title.ok_or_else(|| wrong("a line in quotes"))?.into());
                }
                "width" => window.size.x = side()?,
                _ => {
                    let others = nearest(key, WINDOW_KEYS);
                    return Err(At { line, value: format!("`window` has no `{key}`{others}") });
                }
            }
        }
        Ok(window)
    }

    /// One entry for each field that is given, or for a resource that is given whole.
    fn resources(&self, table: &dyn TableLike) -> Result<Vec<At<(String, Value)>>, Flaw> {
        let mut entries = Vec::new();
        for At { line, value: (resource, item) } in self.pairs(table) {
            let Some(fields) = item.as_table_like() else {
                entries.push(At { line, value: (resource.to_owned(), self.value(item)?) });
                continue;
            };
            for At { line, value: (field, item) } in self.pairs(fields) {
                entries
                    .push(At { line, value: (format!("{resource}.{field}"), self.value(item)?) });
            }
        }
        entries.sort_by(|a, b| a.value.0.cmp(&b.value.0));
        Ok(entries)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: &str = r#"assets = "art"
disabled = ["a", "b"]
timestep = 0.5

[resources.Rules]
lives = 1000
motto = "one\ntwo"
size = { height = 2.5, width = true }
waves = [{ count = 1 }, { count = 2 }]
"#;

    /// What the entries say, whichever lines they are on.
    fn meaning(text: &str) -> impl PartialEq + std::fmt::Debug + use<> {
        let entries = parse(text.as_bytes()).unwrap();
        let disabled: Vec<_> = entries.disabled.into_iter().map(|it| it.value).collect();
        let resources: Vec<_> = entries.resources.into_iter().map(|it| it.value).collect();
        (entries.assets, disabled, entries.timestep, resources)
    }

    fn flaw(text: impl AsRef<[u8]>) -> String {
        let At { line, value } = parse(text.as_ref()).unwrap_err();
        format!("{line}: {value}")
    }

    #[test]
    fn entries_have_their_values_and_lines() {
        let entries = parse(PLAIN.as_bytes()).unwrap();
        assert_eq!((entries.assets.as_deref(), entries.timestep), (Some("art"), Some(0.5)));
        assert_eq!(entries.disabled[1], At { line: 2, value: "b".into() });
        let lives = ("Rules.lives".into(), Value::Int(1000));
        assert_eq!(entries.resources[0], At { line: 6, value: lives });
    }

    #[test]
    fn a_bom_and_crlf_change_nothing() {
        let windows = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
        assert_eq!(parse(windows.as_bytes()), parse(PLAIN.as_bytes()));
        let escaped = parse(b"resources.Motto = \"one\\r\\ntwo\"\r\n").unwrap();
        assert_eq!(escaped.resources[0].value.1, Value::String("one\r\ntwo".into()));
        assert!(flaw("\u{feff}\r\n\r\ntimestep = 0").starts_with("3: "));
    }

    #[test]
    fn every_spelling_means_the_same() {
        let dotted = r#"
            'timestep' = +5e-1
            "\u0061ssets" = '''art'''
            disabled = [ # a comment
                'a', """b""",
            ]
            resources . "Rules".size.width = true
            resources.Rules.size.height = 25e-1
            resources.Rules.waves = [{count=0b1},{count=0o2}]
            resources.Rules.motto = "one\u000atwo"
            resources.Rules.lives = 0x3_E8"#;
        let tables = "disabled=['a','b']\ntimestep=0.50\nassets='art'\n\
            [resources.Rules.size]\nwidth=true\nheight=2.5\n\
            [[resources.Rules.waves]]\ncount=1\n[[resources.Rules.waves]]\ncount=+2\n\
            [resources.Rules]\nlives=1_000\nmotto='''\none\ntwo'''";
        for spelling in [dotted, tables, &tables.replace('\n', "\r\n")] {
            assert_eq!(meaning(spelling), meaning(PLAIN), "{spelling}");
        }
    }

    #[test]
    fn flaws_name_their_line_and_the_way_out() {
        for (text, expected) in [
            ("\ntimstep = 1", "2: there is no setting `timstep`; did you mean `timestep`?"),
            ("[resource.Stats]", "1: there is no setting `resource`; did you mean `resources`?"),
            ("timestep = -1", "1: `timestep` must be a positive number of seconds"),
            ("timestep = nan", "but is NaN"),
            ("timestep = 1e-60", "but is 1e-60"),
            ("timestep = '0.1'", "but is the text \"0.1\""),
            ("disabled = 'a'", "1: `disabled` must be a list such as [\"spinner\"]"),
            ("layers = [\n'a',\n3]", "3: `layers` lists names in quotes, but has 3"),
            ("plugins = ['']", "but has the text \"\""),
            ("assets = ['a']", "but is a list"),
            ("resources = 1", "must be a table"),
            ("[window]\nwidht = 1", "2: `window` has no `widht`; did you mean `width`"),
            ("window.height = 0", "1: `window.height` must be a whole number of pixels from 1"),
            ("window.title = \"a\\u0000\"", "must be a line in quotes"),
            (
                "window.icon = '../icon.png'",
                "1: `window.icon` must be a path within the asset folder",
            ),
            ("window.icon = true", "such as \"icon.png\", but is true"),
            ("window = true", "must be a table"),
            ("[resources.A]\nb = 2020-01-01", "2: no value is a date"),
            ("assets = 'a'\nassets = 'b'", "2: duplicate key"),
            ("\n\nassets = ", "3: "),
        ] {
            assert!(flaw(text).contains(expected), "{text}: {}", flaw(text));
        }
        assert_eq!(flaw(b"\n# caf\xe9"), "2: this is not UTF-8; save it as that");
    }

    #[test]
    fn nesting_without_end_is_refused() {
        assert!(flaw(format!("resources.A.b = {}", "[".repeat(100_000))).starts_with("1: "));
    }
}
