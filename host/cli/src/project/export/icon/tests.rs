use object::LittleEndian as LE;
use object::pe::{self, ImageDosHeader, ImageNtHeaders64};
use rekindle::{App, Embed};
use rekindle_media::Bitmap;

use super::*;

const ORANGE: [u8; 4] = [255, 128, 0, 255];

fn headers(program: &mut [u8]) -> &mut ImageNtHeaders64 {
    section::at(program, 64).unwrap()
}

/// A program that is nothing but headers of this size.
fn bare_program(size: u32) -> Vec<u8> {
    let mut program = vec![0; size as usize];
    let dos: &mut ImageDosHeader = section::at(&mut program, 0).unwrap();
    dos.e_magic.set(LE, pe::IMAGE_DOS_SIGNATURE);
    dos.e_lfanew.set(LE, 64);
    let ImageNtHeaders64 { signature, file_header, optional_header } = headers(&mut program);
    signature.set(LE, pe::IMAGE_NT_SIGNATURE);
    file_header.size_of_optional_header.set(LE, 240);
    optional_header.magic.set(LE, pe::IMAGE_NT_OPTIONAL_HDR64_MAGIC);
    optional_header.number_of_rva_and_sizes.set(LE, 16);
    optional_header.section_alignment.set(LE, 4096);
    optional_header.file_alignment.set(LE, 512);
    optional_header.size_of_image.set(LE, 4096);
    optional_header.size_of_headers.set(LE, size);
    program
}

/// What is shipped of a built file where `window.icon` names `icon`, and the warnings.
fn shipped(name: &str, program: &[u8], icon: &str) -> (Vec<u8>, Vec<String>) {
    let dir = tempfile::tempdir().unwrap();
    let (built, file) = (dir.path().join(name), dir.path().join(Settings::FILE_NAME));
    fs::create_dir(dir.path().join("art")).unwrap();
    let picture = Bitmap::from_fn(40, 40, |_, _| ORANGE);
    fs::write(dir.path().join("art/icon.png"), picture.to_png()).unwrap();
    fs::write(&file, format!("assets = 'art'\nwindow.icon = '{icon}'")).unwrap();
    fs::write(&built, program).unwrap();

    let (mut settings, mut warnings) = (Settings::default(), Vec::new());
    settings.load(file, &mut App::new()).unwrap();
    let shipped = with_icon(&built, &settings, &mut warnings).unwrap();
    assert_eq!(fs::read(built).unwrap(), program);
    (fs::read(shipped).unwrap(), warnings)
}

#[test]
fn a_program_gets_the_icon_in_each_size_and_keeps_its_other_resources() {
    let (mut former, name) = (Resources::default(), Name::Text("APP".encode_utf16().collect()));
    former.insert(pe::RT_MANIFEST, name.clone(), b"<assembly/>".into());
    former.insert(RT_GROUP_ICON, name.clone(), b"an older icon".into());
    let mut program =
        section::append_resources(&bare_program(512), |at| former.to_section(at)).unwrap();
    let end = program.len();
    // No symbols, and then the length and the texts of their table of names.
    program.extend(b"\x0a\0\0\0names\0");
    headers(&mut program).file_header.pointer_to_symbol_table.set(LE, end as u32);

    let (mut after, warnings) = shipped("game.exe", &program, "icon.png");
    assert_eq!(warnings, [""; 0]);
    assert_eq!(after[512..end], program[512..end], "no section has moved");
    let symbols_at = headers(&mut after).file_header.pointer_to_symbol_table.get(LE);
    assert_eq!(after[symbols_at as usize..], program[end..]);
    let Resources(resources) = Resources::of(&after).unwrap();
    let get = |kind, name| &resources[&vec![Name::Id(kind), name, Name::Id(0)]];
    assert_eq!(get(pe::RT_MANIFEST, name), b"<assembly/>");
    assert_eq!(resources.len(), SIDES.len() + 2);
    let entries = get(RT_GROUP_ICON, Name::Id(1))[6..].as_chunks::<14>().0;
    assert_eq!(entries.len(), SIDES.len());
    for (entry, side) in entries.iter().zip(SIDES) {
        let picture = Bitmap::read(get(RT_ICON, Name::Id(entry[12].into()))).unwrap();
        assert_eq!((entry[0], picture.width), (side as u8, side.into()));
        assert_eq!(picture.rgba, ORANGE.repeat(usize::from(side).pow(2)));
    }
}

#[test]
fn a_program_that_cannot_have_the_icon_is_shipped_as_it_is() {
    for (name, program, icon, causes) in [
        ("game", b"for Linux".to_vec(), "icon.png", &[][..]),
        ("game", b"for Linux".to_vec(), "gone.png", &["gone.png"]),
        ("game.exe", bare_program(512), "gone.png", &["gone.png"]),
        ("game.exe", bare_program(360), "icon.png", &["no room"]),
    ] {
        let (after, warnings) = shipped(name, &program, icon);
        assert_eq!((after, warnings.len()), (program, causes.len()));
        assert!(warnings.iter().zip(causes).all(|(it, cause)| it.contains(cause)), "{warnings:?}");
    }
}
