//! Tests that build real plugins and drive the real binary. `support` says how to write one.

mod add;
mod assets;
mod bad_files;
mod c;
mod cargo_projects;
mod check;
mod control;
mod dependencies;
mod dev;
mod direct;
mod events;
mod evolution;
mod export;
#[cfg(target_os = "linux")]
mod flow;
mod generated;
mod growth;
mod guards;
mod history;
mod input;
mod lifecycle;
#[cfg(target_os = "linux")]
mod limits;
mod merging;
mod migration;
#[cfg(unix)]
mod modding;
mod mods;
mod new;
mod opaque;
#[cfg(target_os = "linux")]
mod optimising;
mod ordinary;
mod panics;
mod parking;
mod prefabs;
mod project;
mod random;
mod released;
mod rules;
mod run;
mod saves;
mod schedule;
mod services;
mod settings;
mod sharing;
mod snapshots;
mod soundness;
mod support;
mod survive;
mod transaction;
mod unloading;
mod watching;
#[cfg(feature = "window")]
mod window;
#[cfg(windows)]
mod windows;
