//! Where the focus goes within a panel, and the scrolling that keeps it in sight.

use rekindle_api::prelude::*;

use crate::rect::Rect;
use crate::state::PanelState;

/// The position of the nearest target that lies wholly in a direction from a rectangle.
pub fn nearest(panel: &PanelState, from: Rect, direction: Vec2) -> Option<usize> {
    let span = |rect: Rect, axis: Vec2| {
        let (one, other) = (rect.min.dot(axis), rect.max.dot(axis));
        (one.min(other), one.max(other))
    };
    let across = direction.perp();
    let distances = panel.targets.iter().enumerate().filter_map(|(place, target)| {
        let ahead = span(target.rect, direction).0 - span(from, direction).1;
        let ((start, end), (own_start, own_end)) = (span(target.rect, across), span(from, across));
        let is_in_line = start < own_end && own_start < end;
        let aside = (target.rect.center() - from.center()).dot(across).abs();
        // Left and right stay in their row. Up and down go to the next row, wherever its widgets are.
        let is_reachable = ahead >= 0.0 && (is_in_line || direction.x == 0.0);
        is_reachable.then_some((place, ahead + aside / 100.0))
    });
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}

/// As [`nearest`], for up or down. Widgets that have scrolled out of sight overlap those outside their scroller, so each
/// scroller is gone through before it is left.
pub fn next_in_column(panel: &PanelState, from: usize, direction: Vec2) -> Option<usize> {
    let own = &panel.targets[from];
    let in_order =
        from.checked_add_signed(direction.y as isize).filter(|&it| it < panel.targets.len());
    match nearest(panel, own.rect, direction) {
        Some(found) if panel.targets[found].scroller == own.scroller => {
            let between = &panel.targets[from.min(found)..from.max(found)];
            if between.iter().all(|it| it.scroller == own.scroller) {
                Some(found)
            } else {
                in_order
            }
        }
        _ => in_order.filter(|&next| {
            let next = &panel.targets[next];
            next.scroller != own.scroller
                || (next.rect.center() - own.rect.center()).dot(direction) > 1.0
        }),
    }
}

/// Scrolls until a target is in sight, with `room` above and below it.
pub fn reveal(panel: &mut PanelState, target: usize, room: f32) {
    let target = &panel.targets[target];
    let (mut rect, mut next) = (target.rect.inset(vec2(0.0, -room)), Some(target.scroller));
    while let Some(scroller) = next.map(|place| &mut panel.scrollers[place]) {
        let below = (rect.max.y - scroller.rect.max.y).max(0.0);
        let moved = scroller.scroll(below.min(rect.min.y - scroller.rect.min.y));
        (rect, next) = (rect.moved(vec2(0.0, -moved)), scroller.outer);
    }
}

/// Scrolls the first of a scroller and those around it that can, and says whether one could.
pub fn scroll_outward(panel: &mut PanelState, innermost: usize, distance: f32) -> bool {
    let mut next = Some(innermost);
    while let Some(scroller) = next.and_then(|place| panel.scrollers.get_mut(place)) {
        if scroller.scroll(distance) != 0.0 {
            return true;
        }
        next = scroller.outer;
    }
    false
}

/// Scrolls the first scroller that can and has no target, such as one with credits, and says whether there was one.
pub fn scroll_text(panel: &mut PanelState, distance: f32) -> bool {
    let PanelState { scrollers, targets, .. } = panel;
    let is_text = |place: usize| targets.iter().all(|target| target.scroller != place);
    let mut inner = scrollers.iter_mut().enumerate().skip(1);
    inner.any(|(place, scroller)| is_text(place) && scroller.scroll(distance) != 0.0)
}
