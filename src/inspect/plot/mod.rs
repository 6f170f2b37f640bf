//! A picture of each channel: the lowest and highest value in every column, so no spike is lost.

mod axes;
mod envelope;
mod figure;
mod read;
pub mod svg;
pub mod terminal;
#[cfg(test)]
mod tests;

pub use axes::significant;
pub use read::read;
