//! The model picker: what a wish means, what the menu shows, and how to get from one to the other.

mod drive;
mod menu;
mod model_choice;
mod slider;
#[cfg(test)]
mod tests;

pub(crate) use drive::{choose, offer, selection};
pub(crate) use menu::{Menu, button_text, parts};
pub(crate) use model_choice::{Plan, no_picker};

/// A picker has up to two things to choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Axis {
    Model,
    Effort,
}
