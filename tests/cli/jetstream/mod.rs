//! The jetstream commands.
