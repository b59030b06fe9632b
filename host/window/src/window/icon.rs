//! The window's icon.

use std::path::Path;

use rekindle_media::Icon;
use winit::window::Window;

/// The side of the picture that is scaled for a taskbar or a switcher of windows.
const LARGE: u32 = 128;

/// Shows the picture in `file`. Without one that can be read, the system's icon is back.
pub fn show(window: &Window, file: Option<&Path>) {
    let icon = file.and_then(|file| {
        Icon::read(file).inspect_err(|error| log::warn!(target: "rekindle", "{error}")).ok()
    });
    let sized =
        |side| winit::window::Icon::from_rgba(icon.as_ref()?.at(side).rgba, side, side).ok();
    #[cfg(windows)]
    {
        use winit::platform::windows::WindowExtWindows;
        // Windows scales coarsely, so the title bar gets a picture of its own size.
        window.set_window_icon(sized((16.0 * window.scale_factor()).round() as u32));
        window.set_taskbar_icon(sized(LARGE));
    }
    #[cfg(not(windows))]
    window.set_window_icon(sized(LARGE));
}
