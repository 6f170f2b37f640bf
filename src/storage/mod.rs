//! Where files are read from.

#[cfg(feature = "s3")]
pub mod s3;
