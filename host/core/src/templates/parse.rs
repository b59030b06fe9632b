//! From the text of a scene file to its sources. `docs/scenes.md` has the format.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use toml_edit::{Item, TableLike};

use super::Flaw;
use crate::asset_path::normal;
use crate::nearest;
use crate::state::templates::{
    Content, IN_FILE, Place, Setting, SourceNode, Step, TemplateSource, Use,
};
use crate::toml_text::{self, At, Lines, describe};

/// The keys of an entity that are no components.
const KEYS: [&str; 5] = ["children", "name", "parent", "prefab", "scene"];

/// A scene file that is well formed. Whether its values fit the game's types is yet to be seen.
pub struct SceneFile {
    pub scene: Rc<TemplateSource>,
    /// By their short names.
    pub prefabs: BTreeMap<Rc<str>, Rc<TemplateSource>>,
}

impl SceneFile {
    pub fn parse(path: &str, bytes: &[u8]) -> Result<Self, Flaw> {
        let on_line = |At { line, value }| Flaw::of_file(path, format!("line {line}: {value}"));
        let text = toml_text::decode(bytes).map_err(on_line)?;
        let (document, lines) = toml_text::parse(&text).map_err(on_line)?;
        let mut parser =
            Parser { lines: &lines, path, words: FxHashSet::default(), nodes: Vec::new() };
        let (scene, prefabs) = parser.file(document.as_table()).map_err(on_line)?;
        Ok(Self { scene, prefabs })
    }

    pub fn sources(&self) -> impl Iterator<Item = &Rc<TemplateSource>> {
        self.prefabs.values().chain([&self.scene])
    }
}

type Outcome<T> = Result<T, toml_text::Flaw>;
type Prefabs = BTreeMap<Rc<str>, Rc<TemplateSource>>;

struct Parser<'a> {
    lines: &'a Lines,
    path: &'a str,
    /// Each name of a type or a prefab, once.
    words: FxHashSet<Rc<str>>,
    /// The nodes of the source that is being read, each with the name that it gives for its parent.
    nodes: Vec<(SourceNode, Option<At<&'a str>>)>,
}

impl<'a> Parser<'a> {
    fn word(&mut self, text: &str) -> Rc<str> {
        self.words.get(text).cloned().unwrap_or_else(|| {
            let word: Rc<str> = text.into();
            self.words.insert(Rc::clone(&word));
            word
        })
    }

    fn file(&mut self, table: &'a dyn TableLike) -> Outcome<(Rc<TemplateSource>, Prefabs)> {
        let (mut prefabs, mut entities) = (Prefabs::new(), None);
        for At { line, value: (key, item) } in self.lines.pairs(table) {
            match (key, item.as_table_like()) {
                ("entity", _) => entities = Some(At { line, value: item }),
                ("prefab", Some(all)) => {
                    for At { line, value: (name, item) } in self.lines.pairs(all) {
                        prefabs.insert(name.into(), self.prefab(line, name, item)?);
                    }
                }
                ("prefab", None) => {
                    return Err(At {
                        line,
                        value: "write a prefab under a heading such as [prefab.coin]".into(),
                    });
                }
                _ => {
                    let hint = nearest(key, ["entity", "prefab"]);
                    return Err(At { line, value: format!("a scene file has no `{key}`{hint}") });
                }
            }
        }
        let place = Place::Table { steps: Vec::new(), line: 1 };
        self.nodes.push((
            SourceNode { name: "".into(), parent: 0, uses: None, settings: Vec::new(), place },
            None,
        ));
        if let Some(entities) = entities {
            self.children(0, &[], "entity", entities)?;
        }
        Ok((self.finish(Use::Scene(self.path.into()))?, prefabs))
    }

    fn prefab(&mut self, line: usize, name: &str, item: &'a Item) -> Outcome<Rc<TemplateSource>> {
        let flaw = |value| Err(At { line, value });
        let Some(table) = item.as_table_like() else {
            return flaw(format!(
                "the prefab `{name}` must be a table of components, but is {}",
                describe(item)
            ));
        };
        if name.is_empty() || name.contains(IN_FILE) {
            return flaw(format!(
                "a prefab cannot be called {name:?}; give it a name without `{IN_FILE}`"
            ));
        }
        if let Some(key) = ["name", "parent"].into_iter().find(|key| table.contains_key(key)) {
            return flaw(format!(
                "a prefab has no `{key}`; that is for its instances and its children"
            ));
        }
        let steps = vec![Step::Key(self.word("prefab")), Step::Key(name.into())];
        self.node(0, steps, At { line, value: table })?;
        self.finish(Use::Prefab(format!("{}{IN_FILE}{name}", self.path).into()))
    }

    fn children(
        &mut self,
        parent: u32,
        above: &[Step],
        key: &str,
        At { line, value: item }: At<&'a Item>,
    ) -> Outcome<()> {
        let wrong = || At {
            line,
            value: format!(
                "`{key}` must be a list of tables, each under a heading in two brackets, but is {}",
                describe(item)
            ),
        };
        let tables: Vec<(_, &dyn TableLike)> = match item {
            Item::ArrayOfTables(all) => all.iter().map(|it| (it.span(), it as _)).collect(),
            _ => {
                let inline =
                    |it: &'a toml_edit::Value| it.as_inline_table().map(|it| (it.span(), it as _));
                item.as_array()
                    .and_then(|all| all.iter().map(inline).collect())
                    .ok_or_else(wrong)?
            }
        };
        let key = Step::Key(self.word(key));
        for (at, (span, table)) in tables.into_iter().enumerate() {
            self.node(
                parent,
                [above, &[key.clone(), Step::Item(at)]].concat(),
                self.lines.at(span, table),
            )?;
        }
        Ok(())
    }

    fn node(
        &mut self,
        parent: u32,
        steps: Vec<Step>,
        At { line: start, value: table }: At<&'a dyn TableLike>,
    ) -> Outcome<()> {
        let (mut name, mut uses, mut named_parent, mut children) = ("", None, None, None);
        let mut settings = Vec::new();
        for At { line, value: (key, item) } in self.lines.pairs(table) {
            let flaw = |value| At { line, value };
            let text = || {
                item.as_str().ok_or_else(|| {
                    flaw(format!("`{key}` must be text in quotes, but is {}", describe(item)))
                })
            };
            match key {
                "name" => name = text()?,
                "parent" if parent != 0 => {
                    return Err(flaw(
                        "one of `children` has its parent already; remove `parent`".into(),
                    ));
                }
                "parent" => named_parent = Some(At { line, value: text()? }),
                "children" => children = Some(At { line, value: item }),
                "prefab" | "scene" if uses.is_some() => {
                    return Err(flaw("give either `prefab` or `scene`".into()));
                }
                "prefab" => uses = Some(Use::Prefab(self.word(text()?))),
                "scene" => {
                    uses = Some(Use::Scene(
                        self.word(&normal(text()?).map_err(|error| flaw(error.to_string()))?),
                    ))
                }
                _ if is_misspelt(key) => {
                    return Err(flaw(format!("an entity has no `{key}`{}", nearest(key, KEYS))));
                }
                _ => settings.push(self.setting(line, key, item)?),
            }
        }
        let at = self.nodes.len() as u32;
        let above = children.map(|children| (children, steps.clone()));
        let place = Place::Table { steps, line: start };
        self.nodes
            .push((SourceNode { name: name.into(), parent, uses, settings, place }, named_parent));
        above.map_or(Ok(()), |(children, steps)| self.children(at, &steps, "children", children))
    }

    fn setting(&mut self, line: usize, ty: &str, item: &Item) -> Outcome<Setting> {
        let mut field_lines = Vec::new();
        self.add_field_lines(line, "", item, &mut field_lines);
        let content = Content::Written(String::new(), self.lines.value(item)?);
        Ok(Setting { ty: self.word(ty), content, line, field_lines })
    }

    fn add_field_lines(
        &self,
        usual: usize,
        above: &str,
        item: &Item,
        all: &mut Vec<(String, usize)>,
    ) {
        let Some(table) = item.as_table_like() else { return };
        for At { line, value: (key, item) } in self.lines.pairs(table) {
            if line != usual {
                all.push((format!("{above}{key}"), line));
            }
            if item.is_table_like() {
                self.add_field_lines(line, &format!("{above}{key}."), item, all);
            }
        }
    }

    /// Makes a source of the nodes that have been read.
    fn finish(&mut self, origin: Use) -> Outcome<Rc<TemplateSource>> {
        let (mut nodes, named_parents): (Vec<_>, Vec<_>) = self.nodes.drain(..).unzip();
        if named_parents.iter().any(Option::is_some) {
            find_parents(&mut nodes, &named_parents)?;
            nodes = parents_first(nodes)?;
        }
        Ok(Rc::new(TemplateSource::new(origin, None, nodes)))
    }
}

/// Whether a key is a slip for one of [`KEYS`]. A type's name has a capital or a crate.
fn is_misspelt(key: &str) -> bool {
    !key.contains(|letter: char| letter.is_uppercase() || letter == ':')
        && KEYS.iter().any(|known| strsim::damerau_levenshtein(key, known) <= 2)
}

fn find_parents(nodes: &mut [SourceNode], named_parents: &[Option<At<&str>>]) -> Outcome<()> {
    let mut by_name: FxHashMap<Rc<str>, Option<u32>> = FxHashMap::default();
    for (at, node) in (0..).zip(&*nodes).filter(|(_, node)| !node.name.is_empty()) {
        by_name.entry(Rc::clone(&node.name)).and_modify(|only| *only = None).or_insert(Some(at));
    }
    for (node, named) in nodes.iter_mut().zip(named_parents) {
        let &Some(At { line, value: name }) = named else { continue };
        node.parent = match by_name.get(name) {
            Some(&Some(parent)) => parent,
            Some(None) => {
                return Err(At {
                    line,
                    value: format!(
                        "several entities are called `{name}`; give the parent a name of its own"
                    ),
                });
            }
            None => {
                return Err(At {
                    line,
                    value: format!("there is no entity `{name}`{}", nearest(name, by_name.keys())),
                });
            }
        };
    }
    Ok(())
}

/// The nodes in an order that has each parent before its children, and siblings as they are written.
fn parents_first(nodes: Vec<SourceNode>) -> Outcome<Vec<SourceNode>> {
    let mut children = vec![Vec::new(); nodes.len()];
    nodes.iter().enumerate().skip(1).for_each(|(at, node)| children[node.parent as usize].push(at));
    let mut waiting: Vec<_> = nodes.into_iter().map(Some).collect();
    let (mut sorted, mut pending) = (Vec::new(), vec![(0, 0)]);
    while let Some((at, parent)) = pending.pop() {
        pending.extend(children[at].iter().rev().map(|&child| (child, sorted.len() as u32)));
        sorted.extend(waiting[at].take().map(|node| SourceNode { parent, ..node }));
    }
    // What is left is on a cycle or below one. Going up for long enough ends on it.
    let Some(left) = waiting.iter().flatten().next() else { return Ok(sorted) };
    let line = std::iter::successors(Some(left), |node| waiting[node.parent as usize].as_ref());
    let node = line.take(waiting.len()).last().unwrap_or(left);
    Err(At {
        line: node.line(),
        value: format!("`{}` is its own ancestor; remove one `parent`", node.name),
    })
}
