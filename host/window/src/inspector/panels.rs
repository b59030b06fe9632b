//! The panels: a bar for time along the bottom, tabs at the side, and the view of the game in what is left.

use std::time::{Duration, Instant};

use egui::{Align, Layout, Panel, Ui};
use rekindle::{App, Entity};

use super::entities::Entities;
use super::modules::Modules;
use super::resources::Resources;
use super::systems::Systems;
use super::timeline::{self, TimeBar};
use super::view::View;
use super::{Action, Status, theme};

/// The time that the frame rate is measured over.
const RATE_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Tab {
    #[default]
    Entities,
    Resources,
    Modules,
    Systems,
}

#[derive(Default)]
pub struct Panels {
    pub view: View,
    tab: Tab,
    entities: Entities,
    resources: Resources,
    modules: Modules,
    systems: Systems,
    time: TimeBar,
    /// Since when frames have been counted, and how many there were.
    counted: Option<(Instant, u32)>,
    rate: Option<f32>,
}

impl Panels {
    pub fn count_frame(&mut self, open: bool) {
        self.counted = match self.counted {
            _ if !open => None,
            Some((since, frames)) if since.elapsed() < RATE_INTERVAL => Some((since, frames + 1)),
            counted => {
                self.rate = counted.map(|(since, all)| all as f32 / since.elapsed().as_secs_f32());
                Some((Instant::now(), 1))
            }
        };
    }

    pub fn choose(&mut self, entity: Option<Entity>) {
        self.entities.choose(entity);
        if entity.is_some() {
            self.tab = Tab::Entities;
        }
    }

    /// Has all be read again, after a change.
    pub fn expire(&mut self) {
        self.entities.expire();
        self.resources.expire();
        self.modules.expire();
        self.systems.expire();
    }

    /// Lets go of what only open panels need.
    pub fn close(&mut self, app: &mut App) {
        self.systems.stop_timing(app);
        self.entities.close();
    }

    pub fn show(&mut self, ui: &mut Ui, app: &mut App, status: &Status, out: &mut Vec<Action>) {
        if status.paused {
            (self.counted, self.rate) = (None, None);
        }
        Panel::bottom("time").frame(theme::panel()).resizable(false).show(ui, |ui| {
            ui.horizontal(|ui| {
                self.time.buttons(ui, status, out);
                ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                    let rate = self.rate.map(|rate| format!("{rate:.0} fps"));
                    timeline::figure(ui, 58.0, rate.unwrap_or_default());
                    timeline::figure(ui, 96.0, format!("frame {}", app.time.frame));
                    self.time.track(ui, status, out);
                });
            });
        });
        let side = Panel::right("tabs").frame(theme::panel());
        side.default_size(360.0).size_range(300.0..=900.0).show(ui, |ui| {
            ui.horizontal(|ui| {
                for tab in [Tab::Entities, Tab::Resources, Tab::Modules, Tab::Systems] {
                    ui.selectable_value(&mut self.tab, tab, format!("{tab:?}"));
                }
            });
            ui.separator();
            match self.tab {
                Tab::Entities => self.entities.show(ui, app, &status.marks, &self.view, out),
                Tab::Resources => self.resources.show(ui, app, &status.marks, out),
                Tab::Modules => self.modules.show(ui, app, out),
                Tab::Systems => self.systems.show(ui, app, out),
            }
        });
        let mut chosen = self.entities.chosen();
        self.view.show(ui, app, status, &mut chosen, out);
        if chosen != self.entities.chosen() {
            self.choose(chosen);
            ui.ctx().request_repaint();
        }
        if self.tab != Tab::Systems {
            self.systems.stop_timing(app);
        }
    }
}
