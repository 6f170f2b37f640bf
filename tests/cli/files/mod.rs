//! The files commands.
