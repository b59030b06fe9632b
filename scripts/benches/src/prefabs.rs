//! What prefabs and scene files cost.

use std::path::Path;

use rekindle::Embed;

use crate::host::Host;
use crate::shapes::time;
use crate::table::{compare, contender, median, row, show};

pub fn measure(built: &Path) {
    let spawn = |job| Host::new(built, "slimes").job(job, 10_000);
    let bundle = vec![contender("the same bundle", || spawn("bundle"))];
    compare("Spawn 10,000 instances of a prefab", 1.2, || spawn("prefab"), bundle);

    for (work, play, build) in [
        ("a field, of which play has changed another", "hurt", "slimes_faster"),
        ("a field that play has changed in each", "slow", "slimes_faster"),
        ("a component comes or goes", "", "slimes_hats"),
    ] {
        let mut host = crowd(built, 100_000);
        let pauses = [build, "slimes"].into_iter().cycle().take(8).map(|build| {
            host.job(play, 0);
            host.reload(built, build)
        });
        let pause = median(pauses.collect());
        row(
            &format!("An edit that reaches 100,000 instances: {work}"),
            &show(pause),
            "",
            "",
            "at most 5 ms",
            pause <= 5e6,
        );
    }

    let unedited = |size| {
        let (mut host, mut builds) =
            (crowd(built, size), ["slimes_edited", "slimes"].into_iter().cycle());
        move || host.reload(built, builds.next().unwrap())
    };
    let few = vec![contender("10 instances", unedited(10))];
    compare(
        "A reload that edits no prefab, with 1,000,000 instances",
        1.2,
        unedited(1_000_000),
        few,
    );

    let [[small, merge], [large, _]] = [10_000, 100_000].map(|size| load_scene(built, size));
    row(
        "Load a scene file of 10,000 entities",
        &show(small),
        "",
        "",
        "at most 100 ms",
        small <= 1e8,
    );
    let (ratio, beside) = (large / small, format!("10,000: {}", show(small)));
    row(
        "The same with 100,000",
        &show(large),
        &beside,
        &format!("{ratio:.2}"),
        "at most 12.00",
        ratio <= 12.0,
    );
    row("Merge a one-line edit to the file of 10,000", &show(merge), "", "", "", true);
}

fn crowd(built: &Path, size: u32) -> Host {
    let mut host = Host::new(built, "slimes");
    host.job("prefab", size);
    host
}

/// The times to load a file, and to merge an edit to it.
fn load_scene(built: &Path, size: usize) -> [f64; 2] {
    let entity = |n| {
        format!(
            "[[entity]]\nname = \"slime {n}\"\nprefab = \"slime\"\nTransform = {{ translation = [{n}, 0, 0.5] }}\n\n"
        )
    };
    let (text, assets) = (String::from_iter((0..size).map(entity)), tempfile::tempdir().unwrap());
    let file = assets.path().join("level.scene.toml");
    let round = |_| {
        let mut host = Host::new(built, "slimes");
        std::fs::write(&file, &text).unwrap();
        host.app.host().set_asset_watching(false);
        host.app.host().set_asset_dir(assets.path());
        let load = host.job("scene", 0);
        assert_eq!(host.app.scene.len(), size + 1);
        std::fs::write(&file, text.replace("[7, ", "[7.5, ")).unwrap();
        (load, time(1, || host.app.host().reload_scenes()))
    };
    let (loads, merges) = (0..7).map(round).unzip();
    [median(loads), median(merges)]
}
