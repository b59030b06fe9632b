//! The services through which the game's systems describe this frame's panels.

use std::collections::HashMap;

use rekindle_api::prelude::*;
use rekindle_ui_types::protocol::{FillPanel, OpenPanel, OpenedPanel};

use crate::state::UiState;

#[derive(Default)]
pub struct Requests {
    /// The panels that have been opened in this frame, from back to front.
    panels: Vec<(u64, Option<FillPanel>)>,
    /// How many of them have each name.
    namesakes: HashMap<u64, u64>,
}

/// The panels that were filled, for drawing.
pub fn take(app: &mut App) -> Vec<FillPanel> {
    let Requests { panels, .. } = requests(app).map(std::mem::take).unwrap_or_default();
    panels.into_iter().filter_map(|(_, content)| content).collect()
}

pub fn open(app: &mut App, &OpenPanel { name }: &OpenPanel) -> OpenedPanel {
    let both = app.resources.get_many::<(&mut Transient<Requests>, &UiState)>();
    let Some((Transient(requests), state)) = both else { return OpenedPanel::default() };
    let count = requests.namesakes.entry(name).or_default();
    let id = name.wrapping_add(*count);
    *count += 1;
    requests.panels.push((id, None));
    OpenedPanel { id, acts: state.acts.clone(), is_going_back: state.going_back == Some(id) }
}

pub fn fill(app: &mut App, content: &FillPanel) -> bool {
    let Some(Requests { panels, .. }) = requests(app) else { return false };
    let Some((_, place)) = panels.iter_mut().rfind(|(id, _)| *id == content.id) else {
        return false;
    };
    *place = Some(content.clone());
    true
}

fn requests(app: &mut App) -> Option<&mut Requests> {
    app.get_resource_mut().map(|Transient(requests)| requests)
}
