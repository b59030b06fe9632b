//! The rules that keep state whole, case by case and as a model.

mod edits;
mod entities;
mod identity;
mod leaps;
mod model;
mod saves;
mod series;
mod undo;
