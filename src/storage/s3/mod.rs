//! The one S3 client.
