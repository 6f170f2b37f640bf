//! Why archiving from a pipe can fail.

use std::io;

use crate::archive::write::MAX_CHANNELS;
use crate::durable::IoError;

#[derive(Debug, thiserror::Error)]
pub enum PipeError {
    #[error(transparent)]
    Disk(#[from] IoError),
    #[error("cannot read the input")]
    Input(#[source] io::Error),
    #[error("the input has more than {MAX_CHANNELS} channels, which is the limit")]
    TooManyChannels,
}
