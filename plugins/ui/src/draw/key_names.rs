//! Keys, as a player would call them.

use rekindle_api::prelude::*;

/// A gamepad's buttons have the letters of an Xbox controller.
pub fn name_of(key: Key) -> String {
    let own = match key {
        Key::PadSouth => "Pad A",
        Key::PadEast => "Pad B",
        Key::PadWest => "Pad X",
        Key::PadNorth => "Pad Y",
        Key::LeftBumper => "Pad LB",
        Key::RightBumper => "Pad RB",
        Key::LeftTrigger => "Pad LT",
        Key::RightTrigger => "Pad RT",
        _ => "",
    };
    if !own.is_empty() {
        return own.into();
    }
    let name = key
        .name()
        .trim_start_matches("Digit")
        .replace("LeftStick", "LStick")
        .replace("RightStick", "RStick");
    let mut words = String::new();
    for letter in name.replace("Numpad", "Num").replace("Control", "Ctrl").chars() {
        let begins_word = letter.is_ascii_uppercase() || letter.is_ascii_digit() && words == "Num";
        if begins_word && !words.is_empty() {
            words.push(' ');
        }
        words.push(letter);
    }
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_in_words() {
        let keys =
            [Key::Digit7, Key::F12, Key::Numpad3, Key::ControlLeft, Key::PadWest, Key::LeftStickUp];
        assert_eq!(keys.map(name_of), ["7", "F12", "Num 3", "Ctrl Left", "Pad X", "L Stick Up"]);
    }
}
