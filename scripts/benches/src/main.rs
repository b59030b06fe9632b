//! Measures the host with really loaded plugins, beside its peers. `scripts/bench` runs this.

#[cfg(feature = "engines")]
mod engines;
mod host;
#[cfg(feature = "peers")]
mod peers;
mod prefabs;
mod reload;
mod scene;
mod schedule;
#[path = "../work/src/shapes.rs"]
#[allow(unused, reason = "the peers use the rest")]
mod shapes;
mod sharing;
mod state;
mod table;

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [built, section] = &arguments[..] else { panic!("give the plugins' folder and a section") };
    let measure = match &**section {
        "schedule" => schedule::measure,
        "scene" => scene::measure,
        "reload" => reload::measure,
        "prefabs" => prefabs::measure,
        "state" => state::measure,
        "scale" => state::measure_scale,
        "services" => sharing::services,
        "crowd" => sharing::crowd,
        #[cfg(feature = "engines")]
        "engines" => engines::measure,
        _ => panic!("there is no section `{section}`"),
    };
    measure(built.as_ref());
}
