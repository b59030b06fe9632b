//! The module in a game, linked and loaded.

mod bad_values;
mod bodies;
mod bullets;
mod characters;
mod collisions;
mod edits;
mod exactness;
mod hierarchy;
mod meshes;
mod platformer;
mod queries;
mod seams;
mod space;
mod support;
mod tiles;
