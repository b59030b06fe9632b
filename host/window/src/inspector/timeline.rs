//! Pausing, stepping, and moving through the game's history.

use std::ops::RangeInclusive;

use egui::{Button, Rangef, Rect, Sense, Stroke, Ui, vec2};

use super::{Action, Status, Timeline, theme};

/// How much is looped where the user has marked no stretch.
const USUAL_LOOP: f64 = 3.0;

#[derive(Default)]
pub struct TimeBar {
    /// The stretch that is being marked with the right button, from where that began.
    marking: Option<(u64, u64)>,
    /// The position that the present drag last asked for. Old history lands only near it.
    sought: Option<u64>,
}

impl TimeBar {
    pub fn buttons(&self, ui: &mut Ui, status: &Status, out: &mut Vec<Action>) {
        let (label, action) =
            if status.paused { ("Resume", Action::Resume) } else { ("Pause", Action::Pause) };
        let pause = Button::new(label).selected(status.paused).min_size(vec2(66.0, 0.0));
        if ui.add(pause).clicked() {
            out.push(action);
        }
        if let Some(timeline) = &status.timeline {
            let back = ui.add_enabled(timeline.position > timeline.first, Button::new("Back"));
            let back = back.on_hover_text("One frame back");
            if back.clicked() {
                out.push(Action::Seek(timeline.position - 1));
            }
        }
        out.extend(
            ui.button("Step").on_hover_text("One frame on").clicked().then_some(Action::Step),
        );

        let Some(timeline) = &status.timeline else { return };
        let looping = timeline.looping.is_some();
        let button =
            ui.add_enabled(timeline.last > timeline.first, Button::new("Loop").selected(looping));
        let help = "Play from here to the end, or else the last three seconds, over and over";
        if button.on_hover_text(help).clicked() {
            out.push(Action::Loop((!looping).then(|| usual_loop(timeline))));
        }
        if timeline.fault.is_some() {
            fault_button(ui, out);
        }
    }

    /// Fills the width that is left.
    pub fn track(&mut self, ui: &mut Ui, status: &Status, out: &mut Vec<Action>) {
        let Some(timeline @ Timeline { first, last, .. }) = &status.timeline else { return };
        figure(ui, 58.0, format!("{:.1} s", 0.0 - timeline.behind));
        let size = vec2(ui.available_width().max(40.0), theme::ROW);
        let (rect, response) = ui.allocate_exact_size(size, Sense::click_and_drag());
        let (span, frames) = (rect.x_range().shrink(8.0), last.saturating_sub(*first));
        let position_at = |x: f32| {
            let share = ((x - span.min) / span.span()).clamp(0.0, 1.0);
            first + (f64::from(share) * frames as f64).round() as u64
        };

        let right = ui.input(|input| input.pointer.secondary_down());
        let pointed = response.interact_pointer_pos().map(|at| position_at(at.x));
        match (pointed, self.marking) {
            (Some(to), marking) if right => {
                self.marking = Some((marking.map_or(to, |it| it.0), to))
            }
            (_, Some((from, to))) => {
                self.marking = None;
                out.push(Action::Loop((from != to).then(|| from.min(to)..=from.max(to))));
            }
            (Some(to), None) if self.sought.replace(to) != Some(to) => out.push(Action::Seek(to)),
            (Some(_), None) => {}
            (None, None) => self.sought = None,
        }

        let x_of = |position: u64| {
            let share = position.saturating_sub(*first) as f64 / frames.max(1) as f64;
            span.min + span.span() * share.min(1.0) as f32
        };
        let bar = |from: f32, to: f32, height: f32, colour| {
            let tall = Rangef::point(rect.center().y).expand(height / 2.0);
            ui.painter().rect_filled(Rect::from_x_y_ranges(from..=to, tall), 2, colour);
        };
        let marked = self.marking.map(|(from, to)| from.min(to)..=from.max(to));
        if let Some(stretch) = marked.as_ref().or(timeline.looping.as_ref()) {
            bar(
                x_of(*stretch.start()),
                x_of(*stretch.end()),
                16.0,
                theme::LINK.gamma_multiply(0.4),
            );
        }
        let here = x_of(timeline.position);
        bar(span.min, span.max, 4.0, theme::RAISED);
        bar(span.min, here, 4.0, theme::ACCENT);
        if let Some(fault) = timeline.fault.filter(|at| at >= first) {
            bar(x_of(fault) - 1.5, x_of(fault) + 1.5, theme::ROW, theme::BAD);
        }
        let knob = egui::pos2(here, rect.center().y);
        ui.painter().circle(knob, 6.0, theme::BRIGHT, Stroke::new(2.0, theme::ACCENT));
        response.on_hover_text("Drag to go back in time. Drag with the right button to loop");
    }
}

/// Text in a place of a fixed width, so that the track stays still as it changes.
pub fn figure(ui: &mut Ui, width: f32, text: String) {
    let (_, rect) = ui.allocate_space(vec2(width, theme::ROW));
    let font = egui::TextStyle::Monospace.resolve(ui.style());
    ui.painter().text(rect.left_center(), egui::Align2::LEFT_CENTER, text, font, theme::DIM);
}

pub fn fault_button(ui: &mut Ui, out: &mut Vec<Action>) {
    let button = ui.button(egui::RichText::new("Back to the fault").color(theme::BAD));
    let button = button.on_hover_text("Go to just before the last panic or crash");
    if button.clicked() {
        out.push(Action::BackToFault);
    }
}

fn usual_loop(&Timeline { first, last, position, seconds, .. }: &Timeline) -> RangeInclusive<u64> {
    let share = (USUAL_LOOP / seconds).min(1.0);
    let usual = last - ((last - first) as f64 * share).ceil() as u64;
    (if position < last { position } else { usual })..=last
}
