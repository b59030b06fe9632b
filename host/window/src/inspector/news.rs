//! Notices that pass, and problems that stay until they are mended.

use std::time::{Duration, Instant};

use egui::text::LayoutJob;
use egui::{Align, Align2, Area, Context, Id, Layout, Rect, RichText, ScrollArea, TextStyle, Ui};

use super::{Action, Message, Status, Tone, theme};

const MAX_NOTICES: usize = 4;
/// The terminal has the rest.
const MAX_LINES: usize = 200;
const MAX_NOTICE_LINES: usize = 4;
const MAX_LINE: usize = 400;
const FADE: f32 = 0.4;
const MARGIN: f32 = 12.0;

#[derive(Default)]
pub struct News {
    /// Each with the time at which it goes.
    notices: Vec<(Message, Instant)>,
    problems: Vec<Message>,
    /// The problems in full, for the clipboard.
    problems_text: String,
    /// Whether the user has put the problems' details away.
    folded: bool,
}

impl News {
    pub fn notify(&mut self, notice: Message) {
        let notice = clipped(notice, MAX_NOTICE_LINES);
        let seconds = if notice.detail.is_empty() && notice.tone != Tone::Bad { 3 } else { 6 };
        self.notices.retain(|(other, _)| *other != notice);
        self.notices.drain(..(self.notices.len() + 1).saturating_sub(MAX_NOTICES));
        self.notices.push((notice, Instant::now() + Duration::from_secs(seconds)));
    }

    /// Says whether they have changed.
    pub fn set_problems(&mut self, problems: Vec<Message>) -> bool {
        let in_full = |it: &Message| format!("{}\n{}\n", it.title, it.detail.trim_end());
        self.problems_text = problems.iter().map(in_full).collect::<Vec<_>>().join("\n");
        let problems: Vec<_> = problems.into_iter().map(|it| clipped(it, MAX_LINES)).collect();
        let changed = self.problems != problems;
        self.problems = problems;
        self.folded &= !changed;
        changed
    }

    pub fn has_something_to_show(&self, status: &Status) -> bool {
        !self.notices.is_empty() || !self.problems.is_empty() || badges(status, false).count() > 0
    }

    pub fn show(&mut self, ui: &Ui, status: &Status, open: bool, actions: &mut Vec<Action>) {
        let (context, free) = (ui.ctx(), ui.available_rect_before_wrap());
        context.data_mut(|data| data.insert_temp(Id::unique("free area"), free));
        let room = free.shrink(MARGIN);
        self.notices.retain(|(_, end)| Instant::now() < *end);

        let area = |name, corner: Align2| {
            let place = corner.pos_in_rect(&room);
            Area::new(Id::unique(name)).pivot(corner).fixed_pos(place).fade_in(false)
        };
        if !self.problems.is_empty() {
            area("problems", Align2::LEFT_BOTTOM).show(context, |ui| {
                self.show_problems(ui, room, status, actions);
            });
        }
        area("notices", Align2::RIGHT_TOP).interactable(false).show(context, |ui| {
            ui.set_width(room.width().clamp(60.0, 440.0));
            ui.with_layout(Layout::top_down(Align::Max), |ui| {
                for badge in badges(status, open) {
                    theme::card(theme::RAISED)
                        .show(ui, |ui| ui.colored_label(theme::ACCENT, badge));
                }
                self.notices.iter().for_each(|(notice, end)| show_notice(ui, notice, *end));
            });
        });
    }

    fn show_problems(&mut self, ui: &mut Ui, room: Rect, status: &Status, out: &mut Vec<Action>) {
        let is_bad = self.problems.iter().any(|problem| problem.tone == Tone::Bad);
        let edge = if is_bad { theme::BAD } else { theme::DOUBTFUL };
        let card = theme::card(edge);
        card.show(ui, |ui| {
            ui.set_width((room.width().min(900.0) - card.total_margin().sum().x).max(60.0));
            let title = |problem: &Message| {
                RichText::new(&problem.title).heading().color(theme::colour(problem.tone))
            };
            ui.horizontal(|ui| {
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    self.folded ^= ui.button(if self.folded { "Show" } else { "Hide" }).clicked();
                    if status.timeline.as_ref().is_some_and(|it| it.fault.is_some()) {
                        super::timeline::fault_button(ui, out);
                    }
                    if ui.button("Copy").clicked() {
                        ui.ctx().copy_text(self.problems_text.clone());
                    }
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                        ui.add(egui::Label::new(title(&self.problems[0])).truncate());
                    });
                });
            });
            if self.folded {
                return;
            }
            let height = room.height() * 0.55;
            let list = ScrollArea::vertical().max_height(height).min_scrolled_height(height);
            list.auto_shrink([false, true]).show(ui, |ui| {
                for (at, problem) in self.problems.iter().enumerate() {
                    if at > 0 {
                        ui.separator();
                        ui.label(title(problem));
                    }
                    ui.label(highlighted(ui, &problem.detail));
                }
            });
        });
    }
}

/// The part of the window that the panels left free when they were last drawn.
pub fn free_area(context: &Context) -> Rect {
    context.data(|data| data.get_temp(Id::unique("free area"))).unwrap_or(Rect::EVERYTHING)
}

/// What is so for now. Open panels tell of a pause and a loop by themselves.
fn badges(status: &Status, open: bool) -> impl Iterator<Item = &'static str> {
    let looping = status.timeline.as_ref().is_some_and(|it| it.looping.is_some());
    let all = [
        (status.building, "Building…"),
        (status.paused && !open, "Paused"),
        (looping && !status.paused && !open, "Looping"),
    ];
    all.into_iter().filter_map(|(holds, badge)| holds.then_some(badge))
}

fn show_notice(ui: &mut Ui, notice: &Message, end: Instant) {
    let left = end.saturating_duration_since(Instant::now()).as_secs_f32();
    ui.ctx().request_repaint_after(Duration::from_secs_f32((left - FADE).max(0.0)));
    let (mut text, colour) = (LayoutJob::default(), theme::colour(notice.tone));
    let format =
        |style: TextStyle, colour| egui::TextFormat::simple(style.resolve(ui.style()), colour);
    text.append(&notice.title, 0.0, format(TextStyle::Body, theme::BRIGHT));
    if !notice.detail.is_empty() {
        text.append(&format!("\n{}", notice.detail), 0.0, format(TextStyle::Body, theme::DIM));
    }
    ui.scope(|ui| {
        ui.set_opacity((left / FADE).min(1.0));
        theme::card(colour).show(ui, |ui| ui.add(egui::Label::new(text).halign(Align::Min).wrap()));
    });
}

/// Colours a compiler's output or a backtrace, line by line.
fn highlighted(ui: &Ui, text: &str) -> LayoutJob {
    let (mut job, font) = (LayoutJob::default(), TextStyle::Monospace.resolve(ui.style()));
    for line in text.split_inclusive('\n') {
        let begins = |words: &[&str]| words.iter().any(|word| line.trim_start().starts_with(word));
        let colour = match () {
            () if begins(&["error"]) || (begins(&["|"]) && line.contains('^')) => theme::BAD,
            () if begins(&["warning"]) => theme::DOUBTFUL,
            () if begins(&["-->", "at "]) => theme::LINK,
            () if begins(&["help", "= help"]) => theme::GOOD,
            () => theme::TEXT,
        };
        job.append(line, 0.0, egui::TextFormat::simple(font.clone(), colour));
    }
    job
}

/// Cuts a message down to what can be laid out in every frame.
fn clipped(message: Message, lines: usize) -> Message {
    let clip = |text: &str, lines: usize| {
        let short = |line: &str| match line.char_indices().nth(MAX_LINE) {
            Some((end, _)) => format!("{}…", &line[..end]),
            None => line.to_owned(),
        };
        let mut all = text.trim_end().lines();
        let mut kept: Vec<_> = all.by_ref().take(lines).map(short).collect();
        kept.extend(all.next().map(|_| "…".to_owned()));
        kept.join("\n")
    };
    Message { title: clip(&message.title, 1), detail: clip(&message.detail, lines), ..message }
}
