//! The config document that describes one source.
