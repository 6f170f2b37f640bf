//! The import commands.
