//! The one policy for trying again.
