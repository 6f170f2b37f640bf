//! The keep commands.
