use rekindle_api::prelude::*;

fn system(app: &mut App) {
    let input: &Input = &app.input;
    app.update(0.1);
    input.held(Key::A);
}

fn main() {}
