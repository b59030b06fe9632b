//! The tab of entities: their tree, and the components of the one that is chosen.

use egui::collapsing_header::paint_default_icon;
use egui::{
    Align, Align2, Layout, Response, ScrollArea, Sense, Stroke, StrokeKind, TextEdit, TextStyle,
    Ui, vec2,
};
use rekindle::glam::{Mat4, Vec3};
use rekindle::{App, Embed, Entity, Scene, Transform, Value};

use super::rows::{Row, Rows, Wanted};
use super::values::Values;
use super::view::View;
use super::{Action, Edit, Mark, components, theme};

/// The deepest that a row is indented.
const MAX_DEPTH: u32 = 12;

#[derive(Default)]
pub struct Entities {
    search: String,
    wanted: Wanted,
    rows: Rows,
    chosen: Option<Entity>,
    /// Whether its row is to be brought into sight.
    reveals: bool,
    values: Values,
}

impl Entities {
    pub fn chosen(&self) -> Option<Entity> {
        self.chosen
    }

    pub fn choose(&mut self, entity: Option<Entity>) {
        (self.chosen, self.reveals) = (entity, entity.is_some());
    }

    pub fn expire(&mut self) {
        self.values.expire();
        self.rows.expire();
    }

    pub fn close(&mut self) {
        self.rows = Rows::default();
        self.rows.expire();
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        app: &mut App,
        marks: &[Mark],
        view: &View,
        out: &mut Vec<Action>,
    ) {
        // One that is gone stays chosen, since going back in time may bring it back.
        let chosen = self.chosen.filter(|&entity| app.scene.contains(entity));
        ui.horizontal(|ui| {
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                ui.menu_button("Add", |ui| out.extend(choose_addition(ui, app, chosen, view)));
                let hint = format!("Find among {} entities", app.scene.len());
                let field = TextEdit::singleline(&mut self.search).hint_text(hint);
                if ui.add(field.desired_width(f32::INFINITY)).changed() {
                    self.wanted.filter = self.search.trim().to_lowercase();
                    self.rows.restart();
                }
            });
        });
        let revealed = self.advance_rows(&app.scene);
        if self.rows.is_behind() {
            ui.ctx().request_repaint();
        }

        let height = ui.available_height() * if chosen.is_some() { 0.3 } else { 1.0 };
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            let tree = ScrollArea::vertical().id_salt("tree").max_height(height).auto_shrink(false);
            let tree = match revealed {
                Some(at) => {
                    tree.vertical_scroll_offset((at as f32 * theme::ROW - height / 2.0).max(0.0))
                }
                None => tree,
            };
            tree.show_rows(ui, theme::ROW, self.rows.done.len(), |ui, shown| {
                for at in shown {
                    let row = self.rows.done[at];
                    let response = self.show_row(ui, &app.scene, row);
                    if marks.iter().any(|mark| mark.0 == row.entity) {
                        theme::mark(ui, response.rect);
                    }
                    out.extend(drag_and_drop(ui, &app.scene, row.entity, &response));
                    // The tree makes room for the components.
                    self.reveals |= chosen.is_none() && response.clicked();
                }
            });
        });
        if let Some(entity) = chosen {
            ui.separator();
            components::show(ui, app, (&mut self.values, marks), entity, out);
        }
    }

    /// Goes on listing the rows, and gives the chosen entity's once that is to be revealed and is listed.
    fn advance_rows(&mut self, scene: &Scene) -> Option<usize> {
        let revealed = self.chosen.filter(|_| self.reveals);
        let ancestors = std::iter::successors(revealed, |&entity| scene.parent(entity)).skip(1);
        if ancestors.filter(|&entity| self.wanted.expanded.insert(entity)).count() > 0 {
            self.rows.restart();
        }
        self.rows.advance(scene, &self.wanted);
        let row =
            revealed.and_then(|entity| self.rows.done.iter().position(|row| row.entity == entity));
        self.reveals &= row.is_none() && self.rows.is_behind();
        row
    }

    fn show_row(&mut self, ui: &mut Ui, scene: &Scene, Row { entity, depth }: Row) -> Response {
        let (_, rect) = ui.allocate_space(vec2(ui.available_width(), theme::ROW));
        let row = ui.interact(rect, ui.make_persistent_id(entity), Sense::click_and_drag());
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
        row
    }
}

/// Lets a row be dragged onto another, whose child it then becomes.
fn drag_and_drop(ui: &Ui, scene: &Scene, entity: Entity, row: &Response) -> Option<Action> {
    row.dnd_set_drag_payload(entity);
    row.dnd_hover_payload::<Entity>().filter(|dragged| **dragged != entity)?;
    ui.painter().rect_stroke(row.rect, 3, Stroke::new(1.0, theme::ACCENT), StrokeKind::Inside);
    row.dnd_release_payload::<Entity>().map(|dragged| reparent(scene, *dragged, Some(entity)))
}

fn matrix_of(scene: &Scene, entity: Option<Entity>) -> Mat4 {
    entity.map_or(Mat4::IDENTITY, |entity| scene.world_matrix(entity))
}

/// Gives an entity another parent, and leaves it where it is in the world.
pub fn reparent(scene: &Scene, entity: Entity, parent: Option<Entity>) -> Action {
    let mut edits = vec![Edit::Reparent(Some(entity), parent)];
    let shift = matrix_of(scene, parent).inverse() * matrix_of(scene, scene.parent(entity));
    if let Some(own) =
        scene.get::<Transform>(entity).filter(|_| shift.is_finite() && shift != Mat4::IDENTITY)
    {
        let (scale, rotation, _) = shift.to_scale_rotation_translation();
        let translation = shift.transform_point3(own.translation);
        let moved =
            Transform { translation, rotation: rotation * own.rotation, scale: scale * own.scale };
        edits.push(Edit::Set(format!("{entity}/rekindle::Transform"), Value::of(&moved)));
    }
    Action::Edit { edits, continues: false }
}

/// The menu of what can be placed. That goes in the middle of the view, and into the scene of the chosen entity or
/// else the first, whose file can then keep it.
fn choose_addition(
    ui: &mut Ui,
    app: &mut App,
    chosen: Option<Entity>,
    view: &View,
) -> Option<Action> {
    let prefabs = [None].into_iter().chain(app.prefabs().into_iter().map(Some));
    let is_clicked = |ui: &mut Ui, it: &Option<String>| {
        ui.button(it.as_deref().unwrap_or("Empty entity")).clicked()
    };
    let prefab = ScrollArea::vertical()
        .show(ui, |ui| prefabs.filter(|it| is_clicked(ui, it)).last())
        .inner?;

    let scenes = Vec::from_iter(app.host().scenes().into_iter().map(|(top, _)| top));
    let mut line = std::iter::successors(chosen, |&entity| app.scene.parent(entity));
    let parent = line.find(|entity| scenes.contains(entity)).or(scenes.first().copied());
    let spot = matrix_of(&app.scene, parent).inverse().transform_point3(view.spot());
    let spot: Vec3 = if spot.is_finite() { (spot * 10.0).round() / 10.0 + 0.0 } else { Vec3::ZERO };
    let transform = Value::Struct(vec![("translation".into(), Value::of(&spot))]);
    let mut edits =
        vec![Edit::Spawn(prefab, Value::Struct(vec![("rekindle::Transform".into(), transform)]))];
    edits.extend(parent.map(|parent| Edit::Reparent(None, Some(parent))));
    Some(Action::Edit { edits, continues: false })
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
