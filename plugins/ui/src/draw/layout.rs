//! Has taffy find the size and the place of each widget, as if nothing had scrolled.

use rekindle_api::prelude::{App, Vec2, vec2};
use rekindle_ui_types::protocol::{FillPanel, Kind, Widget};
use taffy::prelude::*;
use taffy::{Overflow, Point};

use crate::look::{Letters, Look};

/// In sizes of a letter: the least width of a menu, and its greatest unless it is given one.
const MENU_WIDTHS: (f32, f32) = (16.0, 34.0);
pub const TITLE_SIZE: f32 = 1.6;

const SOUND_TREE: &str = "only nodes of this tree are given to it";

/// Where something is within what it is in.
#[derive(Clone, Copy, Default)]
pub struct Block {
    pub corner: Vec2,
    pub size: Vec2,
    /// For what scrolls, the height of all that is in it.
    pub content_height: f32,
}

pub struct PanelLayout {
    pub size: Vec2,
    pub title: Block,
    /// The scroller that holds the widgets.
    pub body: Block,
    pub widgets: Vec<Block>,
}

/// A leaf that is as large as its text, and some more.
struct TextLeaf<'a> {
    text: &'a str,
    letters: Letters,
    unbroken: Vec2,
    extra: Vec2,
}

/// A widget's node, and the node that its children go in.
#[derive(Clone, Copy)]
struct Nodes {
    own: NodeId,
    inner: NodeId,
}

struct Builder<'a, 'b> {
    app: &'b mut App,
    look: &'b Look,
    tree: TaffyTree<TextLeaf<'a>>,
    is_menu: bool,
}

pub fn compute(app: &mut App, look: &Look, content: &FillPanel) -> PanelLayout {
    let FillPanel { form, widgets, .. } = content;
    let mut builder = Builder { app, look, tree: TaffyTree::new(), is_menu: form.is_menu };
    let room = (look.window - 2.0 * look.pixels(look.theme.margin)).max(Vec2::ZERO);
    // A panel is an item of a row, so that it is as wide as its content until it has to shrink.
    let root = Style { size: length_of(room), align_items: AlignItems::START, ..Style::default() };
    let root = builder.add(None, root);
    let panel = builder.add(Some(root), builder.panel_style(content, room));
    let title = (!form.title.is_empty()).then(|| {
        let style = Style { flex_shrink: 0.0, ..Style::default() };
        let letters = Letters { size: look.em(TITLE_SIZE), bold: true };
        builder.add_text(panel, style, &form.title, letters, vec2(0.0, look.em(0.4)))
    });
    let body = builder.add_scroller(panel, Style::default());
    let mut nodes = Vec::<Nodes>::new();
    for widget in widgets {
        let parent =
            widget.parent.and_then(|at| Some((nodes.get(at as usize)?, &widgets[at as usize])));
        let is_in_row = parent.is_some_and(|(_, parent)| matches!(parent.kind, Kind::Row));
        let parent = parent.map_or(body.inner, |(nodes, _)| nodes.inner);
        nodes.push(builder.add_widget(parent, widget, is_in_row));
    }

    let Builder { app, mut tree, .. } = builder;
    let outcome =
        tree.compute_layout_with_measure(root, Size::MAX_CONTENT, |inputs, _, leaf, style| {
            taffy::compute_leaf_layout(
                inputs,
                style,
                |_, _| 0.0,
                |known, available| {
                    let size = leaf.map_or(Vec2::ZERO, |leaf| {
                        leaf.size(app, look, known.width, available.width)
                    });
                    Size { width: size.x, height: size.y }
                },
            )
        });
    outcome.expect(SOUND_TREE);
    let block = |Nodes { own, inner }| {
        let [own, inner] = [own, inner].map(|node| tree.layout(node).expect(SOUND_TREE));
        let (corner, size) =
            (vec2(own.location.x, own.location.y), vec2(own.size.width, own.size.height));
        Block { corner, size, content_height: inner.size.height }
    };
    let plain = |node| block(Nodes { own: node, inner: node });
    PanelLayout {
        size: plain(panel).size,
        title: title.map(plain).unwrap_or_default(),
        body: block(body),
        widgets: nodes.into_iter().map(block).collect(),
    }
}

impl TextLeaf<'_> {
    fn size(
        &self,
        app: &mut App,
        look: &Look,
        known: Option<f32>,
        available: AvailableSpace,
    ) -> Vec2 {
        let room = match known.map_or(available, AvailableSpace::Definite) {
            AvailableSpace::Definite(width) => width - self.extra.x,
            AvailableSpace::MinContent => 0.0,
            AvailableSpace::MaxContent => f32::INFINITY,
        };
        if room >= self.unbroken.x {
            return self.unbroken + self.extra;
        }
        look.measure(app, self.text, self.letters, room.max(1.0)) + self.extra
    }
}

impl<'a> Builder<'a, '_> {
    fn add(&mut self, parent: Option<NodeId>, style: Style) -> NodeId {
        let node = self.tree.new_leaf(style).expect(SOUND_TREE);
        if let Some(parent) = parent {
            self.tree.add_child(parent, node).expect(SOUND_TREE);
        }
        node
    }

    fn add_text(
        &mut self,
        parent: NodeId,
        style: Style,
        text: &'a str,
        letters: Letters,
        extra: Vec2,
    ) -> NodeId {
        let (node, unbroken) =
            (self.add(Some(parent), style), self.look.measure(self.app, text, letters, 0.0));
        let leaf = TextLeaf { text, letters, unbroken, extra };
        self.tree.set_node_context(node, Some(leaf)).expect(SOUND_TREE);
        node
    }

    fn add_scroller(&mut self, parent: NodeId, style: Style) -> Nodes {
        let overflow = Point { x: Overflow::Visible, y: Overflow::Hidden };
        let own = self
            .add(Some(parent), Style { overflow, flex_direction: FlexDirection::Column, ..style });
        Nodes { own, inner: self.add(Some(own), Style { flex_shrink: 0.0, ..self.column() }) }
    }

    fn add_widget(&mut self, parent: NodeId, widget: &'a Widget, is_in_row: bool) -> Nodes {
        let look = self.look;
        // In a column, nothing gives up height or gains any.
        let share = f32::from(is_in_row);
        let shrinking = Style { flex_shrink: share, ..Style::default() };
        let growing = |style: Style| Style { flex_grow: share, flex_shrink: share, ..style };
        let fixed = |size| Style { size: length_of(size), flex_shrink: 0.0, ..Style::default() };
        let node = match &widget.kind {
            Kind::Label | Kind::Heading => {
                self.add_text(parent, shrinking, &widget.text, look.letters_of(widget), Vec2::ZERO)
            }
            Kind::Image(sprite) => {
                let align =
                    if self.is_menu || is_in_row { AlignSelf::CENTER } else { AlignSelf::START };
                let size = sprite.size.map(|side| look.pixels(side));
                self.add(Some(parent), Style { align_self: Some(align), ..fixed(size) })
            }
            Kind::Space(size) => {
                let way = if is_in_row { Vec2::X } else { Vec2::Y };
                self.add(Some(parent), fixed(way * look.pixels(*size)))
            }
            Kind::Row => {
                let justify_content =
                    if self.is_menu { JustifyContent::SAFE_CENTER } else { JustifyContent::START };
                let (flex_direction, align_items) = (FlexDirection::Row, AlignItems::CENTER);
                self.add(
                    Some(parent),
                    growing(Style {
                        flex_direction,
                        align_items,
                        justify_content,
                        ..self.column()
                    }),
                )
            }
            Kind::Column => self.add(Some(parent), growing(self.column())),
            Kind::Scroll(height) => {
                let max_size = Size { width: auto(), height: length(look.pixels(*height)) };
                let margin = Rect { right: length(look.gutter()), ..Rect::zero() };
                return self
                    .add_scroller(parent, growing(Style { max_size, margin, ..Style::default() }));
            }
            Kind::Button
            | Kind::Toggle(_)
            | Kind::Slider { .. }
            | Kind::TextField(_)
            | Kind::Binding(_) => {
                let control = look.control_width(&widget.kind);
                let between =
                    if control > 0.0 && !widget.text.is_empty() { look.em(1.0) } else { 0.0 };
                let extra = look.inset() * 2.0 + vec2(control + between, 0.0);
                // A button's letters are bold while it has the focus, and need room for that.
                let letters =
                    Letters { bold: matches!(widget.kind, Kind::Button), ..look.letters() };
                self.add_text(parent, growing(Style::default()), &widget.text, letters, extra)
            }
        };
        Nodes { own: node, inner: node }
    }

    fn column(&self) -> Style {
        let gap = length(self.look.pixels(self.look.theme.gap));
        Style { flex_direction: FlexDirection::Column, gap, ..Style::default() }
    }

    fn panel_style(&self, FillPanel { form, .. }: &FillPanel, room: Vec2) -> Style {
        let look = self.look;
        let (least, most) = match form.width {
            Some(width) => (look.pixels(width), look.pixels(width)),
            None if form.is_menu => (look.em(MENU_WIDTHS.0), look.em(MENU_WIDTHS.1)),
            None => (0.0, room.x),
        };
        let padding = match (form.is_bare, form.is_menu) {
            (true, _) => 0.0,
            (false, true) => look.pixels(look.theme.padding),
            (false, false) => look.pixels(look.theme.padding * 0.7),
        };
        Style {
            min_size: Size { width: length(least.min(room.x)), height: zero() },
            max_size: Size { width: length(most.min(room.x)), height: length(room.y) },
            padding: length(padding),
            ..self.column()
        }
    }
}

fn length_of(size: Vec2) -> Size<Dimension> {
    Size { width: length(size.x), height: length(size.y) }
}
