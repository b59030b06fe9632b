//! The rules that keep state whole, case by case and as a model.

mod model;
