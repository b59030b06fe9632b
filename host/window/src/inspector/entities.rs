//! The tab of entities: their tree, and the components of the one that is chosen.

use egui::collapsing_header::paint_default_icon;
use egui::{
    Align, Align2, Label, Layout, RichText, ScrollArea, Sense, TextEdit, TextStyle, Ui, vec2,
};
use rekindle::{App, Embed, Entity, Scene};

use super::rows::{Row, Rows, Wanted};
use super::values::Values;
use super::{Action, theme};

/// The deepest that a row is indented.
const MAX_DEPTH: u32 = 12;

#[derive(Default)]
pub struct Entities {
    search: String,
    wanted: Wanted,
    rows: Rows,
    chosen: Option<Entity>,
    /// The row to keep in sight, as the tree makes room for its components.
    reveal: Option<usize>,
    values: Values,
}

impl Entities {
    pub fn expire(&mut self) {
        self.values.expire();
        self.rows.expire();
    }

    pub fn close(&mut self) {
        self.rows = Rows::default();
        self.rows.expire();
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut App, out: &mut Vec<Action>) {
        let hint = format!("Find among {} entities", app.scene.len());
        let field = TextEdit::singleline(&mut self.search).hint_text(hint);
        if ui.add(field.desired_width(f32::INFINITY)).changed() {
            self.wanted.filter = self.search.trim().to_lowercase();
            self.rows.restart();
        }
        self.rows.advance(&app.scene, &self.wanted);
        if self.rows.is_behind() {
            ui.ctx().request_repaint();
        }

        // One that is gone stays chosen, since going back in time may bring it back.
        let chosen = self.chosen.filter(|&entity| app.scene.contains(entity));
        let height = ui.available_height() * if chosen.is_some() { 0.3 } else { 1.0 };
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let tree = ScrollArea::vertical().id_salt("tree").max_height(height).auto_shrink(false);
            let tree = match self.reveal.take() {
                Some(at) => {
                    tree.vertical_scroll_offset((at as f32 * theme::ROW - height / 2.0).max(0.0))
                }
                None => tree,
            };
            tree.show_rows(ui, theme::ROW, self.rows.done.len(), |ui, shown| {
                for at in shown {
                    let before = self.chosen;
                    self.show_row(ui, &app.scene, self.rows.done[at]);
                    if chosen.is_none() && self.chosen != before {
                        self.reveal = Some(at);
                    }
                }
            });
        });
        if let Some(entity) = chosen {
            ui.separator();
            self.show_components(ui, app, entity, out);
        }
    }

    fn show_row(&mut self, ui: &mut Ui, scene: &Scene, Row { entity, depth }: Row) {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), theme::ROW));
        let row = ui.interact(rect, ui.make_persistent_id(entity), Sense::click());
        if row.clicked() {
            self.chosen = Some(entity).filter(|_| self.chosen != Some(entity));
        }
        if self.chosen == Some(entity) {
            ui.painter().rect_filled(rect, 3, ui.visuals().selection.bg_fill);
        } else if row.hovered() {
            ui.painter().rect_filled(rect, 3, theme::RAISED);
        }

        let indent = depth.min(MAX_DEPTH) as f32 * ui.spacing().indent;
        let (arrow, rest) = rect.split_left_right_at_x(rect.left() + indent + theme::ROW);
        if self.wanted.filter.is_empty() && !scene.children(entity).is_empty() {
            let arrow = arrow.with_min_x(arrow.right() - theme::ROW).shrink(3.0);
            let arrow = ui.interact(arrow, row.id.with("arrow"), Sense::click());
            let expanded = &mut self.wanted.expanded;
            if arrow.clicked() {
                _ = expanded.remove(&entity) || expanded.insert(entity);
                self.rows.restart();
            }
            paint_default_icon(ui, f32::from(expanded.contains(&entity)), &arrow);
        }
        let font = |style: TextStyle| style.resolve(ui.style());
        let end = rest.right_center() - vec2(14.0, 0.0);
        let id = ui.painter().text(
            end,
            Align2::RIGHT_CENTER,
            entity,
            font(TextStyle::Small),
            theme::DIM,
        );
        let painter = ui.painter_at(rest.with_max_x(id.left() - 6.0));
        let name = name_of(scene, entity);
        let colour =
            if scene.name(entity).is_none_or(str::is_empty) { theme::DIM } else { theme::TEXT };
        painter.text(rest.left_center(), Align2::LEFT_CENTER, name, font(TextStyle::Body), colour);
    }

    fn show_components(
        &mut self,
        ui: &mut Ui,
        app: &mut App,
        entity: Entity,
        out: &mut Vec<Action>,
    ) {
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                if ui.button("Despawn").clicked() {
                    out.push(Action::Despawn(entity));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    let name = RichText::new(name_of(&app.scene, entity));
                    ui.add(Label::new(name.heading().color(theme::BRIGHT)).truncate());
                });
            });
        });
        let mut components = app.host().components(entity);
        // The place comes first, then the game's own.
        components
            .sort_by_key(|name| (name != "rekindle::Transform", name.starts_with("rekindle::")));
        ScrollArea::vertical().id_salt("components").auto_shrink(false).show(ui, |ui| {
            for name in &components {
                let open = name != "rekindle::WorldTransform";
                out.extend(self.values.show(ui, app, Some(entity), name, open));
            }
        });
    }
}

/// An entity's name, as one short line.
pub fn name_of(scene: &Scene, entity: Entity) -> String {
    match scene.name(entity) {
        _ if !scene.contains(entity) => "gone".into(),
        None | Some("") => "unnamed".into(),
        Some(name) => {
            name.chars().take(80).map(|it| if it.is_control() { ' ' } else { it }).collect()
        }
    }
}
