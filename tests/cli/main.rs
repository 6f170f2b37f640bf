//! Tests of the built binary, linked as one program.

mod files;
mod import;
mod jetstream;
mod keep;
mod read;
mod stream;
mod support;
mod survey;
