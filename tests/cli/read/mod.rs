//! The read commands.
