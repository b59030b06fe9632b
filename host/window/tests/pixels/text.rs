//! Laying text out, measuring it, and the fonts that it takes its glyphs from.

use rekindle::prelude::*;
use rekindle::{LoadState, TextSize};
use rekindle_media::Media;
use rekindle_window::Image;

use crate::font_files::MadeFont;
use crate::stage::*;

const SQUARE: [i32; 2] = [1000, 1000];

/// At the top left of the screen.
fn label(stage: &mut Stage, text: Text) -> Entity {
    stage.spawn((OnScreen::at(Anchor::TOP_LEFT), Text { pivot: Anchor::TOP_LEFT, ..text }))
}

fn measure(stage: &mut Stage, text: &Text) -> TextSize {
    stage.app.call(&MeasureText::of(text)).unwrap().unwrap()
}

/// The width of some words at the size 10, to a hundredth.
fn width(stage: &mut Stage, font: Handle<Font>, words: &str) -> f32 {
    (measure(stage, &Text { font, ..Text::new(words, 10.0) }).size.x * 100.0).round() / 100.0
}

fn made(stage: &mut Stage, path: &str, font: MadeFont) -> Handle<Font> {
    let font = stage.asset(path, &font.ttf());
    assert_eq!(stage.app.assets.state(font), LoadState::Loaded);
    font
}

/// How many pixels of a column are white.
fn height_at(shot: &Shot, x: u32) -> usize {
    shot.find(|pixel| pixel[0] > HALF).iter().filter(|it| it.x == x).count()
}

#[test]
fn arabic_is_joined_and_runs_from_right_to_left() {
    let mut stage = stage!();
    let letters = [('ب', [1000, 200]), ('ا', [1000, 400]), ('1', [500, 600]), ('2', [500, 700])];
    let font = made(&mut stage, "a.ttf", MadeFont::new(letters).with_initial_form([1000, 900]));
    label(&mut stage, Text { font, ..Text::new("باب12", 40.0) });
    let shot = stage.shot_at(UVec2::new(200, 50), 1.0);
    // The number, and then the word's last letter, its second, and its first in the joined form.
    assert_eq!([10, 30, 60, 100, 140].map(|x| height_at(&shot, x)), [24, 28, 8, 16, 36]);
}

#[test]
fn lines_break_by_each_scripts_rules() {
    let mut stage = Stage::without_gpu();
    let letters = "日本語。ภาษไทย".chars().map(|letter| (letter, SQUARE));
    let font = made(&mut stage, "a.ttf", MadeFont::new(letters));
    let mut wrapped = |words, wrap| {
        let found = measure(&mut stage, &Text { font, wrap, ..Text::new(words, 10.0) });
        (found.size.x.round(), found.lines)
    };
    assert_eq!(wrapped("日本語日本語日", 35.0), (30.0, 3));
    // No line begins with a full stop.
    assert_eq!(wrapped("日本語。", 35.0), (20.0, 2));
    // Thai has no spaces, and these are two words.
    assert_eq!(wrapped("ภาษาไทย", 65.0), (40.0, 2));
}

#[test]
fn what_is_measured_is_what_is_drawn() {
    let mut stage = stage!();
    let font = made(&mut stage, "a.ttf", MadeFont::new([('a', [500, 975])]));
    let text = Text { font, wrap: 70.0, ..Text::new("aaa aa aaaa  \na", 20.0) };
    let TextSize { size, lines } = measure(&mut stage, &text);
    assert_eq!((size.y, lines), (75.0, 3));
    let entity = label(&mut stage, text);
    let shot = stage.shot();
    assert_eq!(shot.bounds(), [0, 0, size.x.ceil() as u32, 70]);
    stage.edit::<Text>(entity).wrap = size.x;
    assert_eq!(stage.shot(), shot);
}

#[test]
fn a_game_without_a_renderer_measures_the_same() {
    let mut headless = App::new();
    headless.add_module(Media::default());
    let text =
        Text { wrap: 90.0, bold: true, ..Text::new("Lives ♥♥♥ and more of them", 17.0) };
    let found = headless.call(&MeasureText::of(&text)).unwrap().unwrap();
    assert_eq!(found, measure(&mut Stage::without_gpu(), &text));
    assert!(found.lines > 1 && (45.0..=90.0).contains(&found.size.x), "{found:?}");
    assert_eq!(headless.call(&MeasureText::default()), Ok(Some(TextSize::default())));

    let font = headless.assets.load("not-read-yet.ttf");
    assert_eq!(headless.call(&MeasureText { font, ..MeasureText::of(&text) }), Ok(None));
}

#[test]
fn bold_letters_get_more_room_and_tabs_go_to_stops() {
    let mut stage = Stage::without_gpu();
    let font = made(&mut stage, "a.ttf", MadeFont::new([('a', [500, 500]), ('א', [500, 500])]));
    let bold = Text { font, bold: true, ..Text::new("aa", 100.0) };
    assert_eq!(measure(&mut stage, &bold).size.round(), vec2(104.0, 125.0));
    let widths = ["a\ta", "aaaaa\t\ta", "א\tא", "a\u{7}a  "].map(|it| width(&mut stage, font, it));
    assert_eq!(widths, [25.0, 65.0, 25.0, 10.0]);
    for wrap in 20..90 {
        let text = Text { font, wrap: wrap as f32, ..Text::new("a\ta\taa\ta a\ta\t", 10.0) };
        assert!(measure(&mut stage, &text).size.x <= text.wrap + 0.05, "{wrap}");
    }
    let exact = Text { font, wrap: 45.0, ..Text::new("a\ta\ta", 10.0) };
    assert_eq!(measure(&mut stage, &exact).lines, 1);
}

#[test]
fn the_built_in_fonts_have_symbols_and_emoji() {
    let mut stage = stage!();
    let entity = label(&mut stage, Text::new("", 40.0));
    let mut shots = Vec::new();
    for symbol in ["♥", "★", "←", "→", "🎉", "🔥"] {
        stage.edit::<Text>(entity).text = symbol.into();
        let shot = stage.shot();
        assert!(shot.count(WHITE) > 30 && !shots.contains(&shot), "{symbol}");
        shots.push(shot);
    }
    assert_eq!(take_warnings(), [""; 0]);
}

#[test]
fn fallback_fonts_are_tried_in_order_and_reload() {
    let mut stage = Stage::without_gpu();
    let own = made(&mut stage, "own.ttf", MadeFont::new([('a', [100, 500])]));
    let wide = made(&mut stage, "wide.ttf", MadeFont::new([('a', SQUARE), ('語', [900, 500])]));
    let narrow = made(&mut stage, "narrow.ttf", MadeFont::new([('語', [400, 500])]));
    stage.spawn(FallbackFont::new(wide));
    assert_eq!(width(&mut stage, own, "a語"), 10.0);
    let first = stage.spawn(FallbackFont { font: narrow, order: -1 });
    assert_eq!(width(&mut stage, own, "a語"), 5.0);

    let version = stage.app.assets.info(narrow).unwrap().version;
    stage.write("narrow.ttf", &MadeFont::new([('語', [600, 500])]).ttf());
    stage.play_until(|app| app.assets.info(narrow).unwrap().version > version);
    assert_eq!(width(&mut stage, own, "a語"), 7.0);
    stage.app.scene.despawn(first);
    assert_eq!(width(&mut stage, own, "a語"), 10.0);
    assert_eq!(take_warnings(), [""; 0]);
}

#[test]
fn a_character_that_no_font_has_is_a_box_and_is_told_once() {
    let mut stage = stage!();
    let entity = label(&mut stage, Text::new("語", 40.0));
    assert!(stage.shot().count(WHITE) > 30);
    stage.edit::<Text>(entity).text = "a語\u{3000}\u{200d}\t❤\u{fe0f}語".into();
    stage.shot();
    let [warning] = &take_warnings()[..] else { panic!("there should be one warning") };
    assert!(warning.contains("`語` (U+8A9E)") && warning.contains("FallbackFont"), "{warning}");
}

#[test]
fn a_collection_gives_its_first_font_and_a_broken_file_its_cause() {
    let mut stage = Stage::without_gpu();
    let [first, second] = [700, 200].map(|width| MadeFont::new([('a', [width, 500])]));
    let font = stage.asset("both.ttc", &MadeFont::ttc(&first, &second));
    assert_eq!(width(&mut stage, font, "a"), 7.0);

    let half = &epaint_default_fonts::HACK_REGULAR[..100_000];
    for (path, file, cause) in [("a.ttf", half, "no whole"), ("b.ttf", b"wOF2....", "WOFF")] {
        let font = stage.asset::<Font>(path, file);
        let state = stage.app.assets.state(font);
        assert!(matches!(&state, LoadState::Failed(it) if it.contains(cause)), "{state:?}");
    }
}

#[test]
fn emoji_keep_their_colours_and_take_the_texts_opacity() {
    let mut stage = stage!();
    let layered = MadeFont::new([('🔥', [1000, 800]), ('x', [500, 400])]).with_layers();
    let pictured = MadeFont::new([('🎉', [1000, 0])]);
    let pictured = pictured.with_picture(&Image::from_fn(64, 32, |_, _| [0, 0, 255, 255]));
    for (path, font) in [("a.ttf", layered), ("b.ttf", pictured)] {
        let font = made(&mut stage, path, font);
        stage.spawn(FallbackFont::new(font));
    }
    let text = Text { color: Color::GREEN, outline: Color::WHITE, ..Text::new("🔥🎉", 40.0) };
    let entity = label(&mut stage, text);
    let shot = stage.shot();
    let seen = [(30, 15), (10, 30), (60, 30), (60, 10)].map(|(x, y)| shot.pixel(x, y));
    assert_eq!((seen, shot.count(WHITE)), ([RED, GREEN, BLUE, BLACK], 0));
    stage.edit::<Text>(entity).color.a = 0.5;
    assert_near(stage.shot().pixel(30, 15), [HALF, 0, 0], 2);
}

#[test]
fn a_symbol_is_a_letter_unless_it_is_marked_as_an_emoji() {
    let mut stage = Stage::without_gpu();
    let own = made(&mut stage, "own.ttf", MadeFont::new([('a', SQUARE)]));
    let colored = MadeFont::new([('❤', [900, 800]), ('x', SQUARE)]).with_layers();
    for (path, font) in [("a.ttf", colored), ("b.ttf", MadeFont::new([('❤', [400, 800])]))] {
        let font = made(&mut stage, path, font);
        stage.spawn(FallbackFont::new(font));
    }
    assert_eq!(["❤", "❤\u{fe0f}"].map(|words| width(&mut stage, own, words)), [4.0, 9.0]);
}

#[test]
fn long_text_shows_to_its_end_and_leaves_no_trace_in_other_games() {
    let mut stage = stage!();
    let text = Text { pivot: Anchor::BOTTOM, ..Text::new("end", 30.0) };
    let entity = stage.spawn((OnScreen::default(), text));
    let before = stage.app.snapshot().unwrap();
    let wanted = stage.shot();
    measure(&mut stage, &text);
    assert!(stage.app.snapshot().unwrap() == before && !stage.app.types.contains("LongText"));

    stage.edit::<Text>(entity).text = "unseen".into();
    stage.app.scene.insert(entity, LongText("A line.\n".repeat(500) + "\n\nend"));
    assert_eq!(stage.shot(), wanted);
    stage.edit::<LongText>(entity).0.push('!');
    assert_ne!(stage.shot(), wanted);
}

#[test]
fn text_that_is_cut_to_fit_is_told_once() {
    let _stage = Stage::without_gpu();
    for _ in 0..3 {
        assert!(Text::new("Chapter 1. ".repeat(50), 10.0).text.ends_with('…'));
    }
    let [warning] = &take_warnings()[..] else { panic!("there should be one warning") };
    assert!(["Chapter 1", "550 bytes", "LongText"].iter().all(|it| warning.contains(it)));
}

#[test]
fn thousands_of_different_glyphs_show_in_their_first_frame() {
    let mut stage = stage!();
    let letters = ('\u{4e00}'..).take(3 * 1500);
    let font =
        made(&mut stage, "a.ttf", MadeFont::new(letters.clone().map(|it| (it, [1000, 500]))));
    let entity = label(&mut stage, Text { font, wrap: 500.0, ..Text::new("", 10.0) });
    let (letters, mut shots) = (Vec::from_iter(letters), Vec::new());
    // The atlas grows for the first page, and has to drop glyphs for the last.
    for page in letters.chunks(1500) {
        stage.app.scene.insert(entity, LongText(String::from_iter(page)));
        shots.push(stage.shot_at(UVec2::new(500, 375), 1.0));
    }
    let middles = (0..1500).map(|at| (at % 50 * 10 + 5, ((at / 50) as f32 * 12.5) as u32 + 7));
    assert!(middles.clone().all(|(x, y)| shots.iter().all(|shot| shot.pixel(x, y) == WHITE)));
    assert!(middles.clone().all(|(x, y)| shots.iter().all(|shot| shot.pixel(x, y - 5) == BLACK)));
}

#[test]
fn odd_text_and_damaged_fonts_do_no_harm() {
    let mut stage = stage!();
    let mut random = fastrand::Rng::with_seed(1);
    let odd = "a \t\n\r\0\u{301}\u{200d}\u{202e}\u{2067}\u{2028}\u{fe0f}\u{fffc}\u{ad}بאि्ภ語🎉🇩1(";
    let odd = Vec::from_iter(odd.chars());
    let sizes = [0.0, -3.0, 1e-30, 12.0, 12.0, 40.0, f32::NAN, f32::INFINITY];
    for _ in 0..300 {
        let words =
            String::from_iter((0..random.usize(..24)).map(|_| odd[random.usize(..odd.len())]));
        let [size, wrap] = [(); 2].map(|()| sizes[random.usize(..sizes.len())]);
        stage.spawn(Text { wrap, ..Text::new(words, size) });
    }
    stage.spawn((Text::default(), LongText(format!("a{}", "\u{301}".repeat(3000)))));

    let picture = Image::from_fn(4, 4, |_, _| [255; 4]);
    let plain = || MadeFont::new([('ب', SQUARE), ('x', [500, 400])]).with_initial_form(SQUARE);
    let files = [plain(), plain().with_layers(), plain().with_picture(&picture)].map(|it| it.ttf());
    for at in 0..300 {
        let mut file = files[at % 3].clone();
        for _ in 0..3 {
            let at = random.usize(..file.len());
            file[at] = random.u8(..);
        }
        let font = stage.asset(&format!("{at}.ttf"), &file);
        stage.spawn(Text { font, ..Text::new("ببx", 1.0) });
    }
    stage.spawn((OnScreen::default(), Sprite::new(Handle::NONE, Vec2::splat(10.0))));
    assert_eq!(stage.shot().at(0.0, 0.0), WHITE);
}
