//! Why a job was given up.

use crate::archive::part::PartError;
use crate::durable::IoError;
use crate::upkeep::other_writer::OtherWriter;

/// The job has changed nothing that a reader could tell.
#[derive(Debug)]
pub enum JobError {
    /// These parts cannot be read; the job can be planned again without them.
    Unusable(Vec<PartError>),
    /// Another program changed the folder since the job was planned.
    Stale,
    /// Another program is writing to a folder that the job would change.
    Busy(OtherWriter),
    Io(IoError),
}

impl JobError {
    pub fn unless_empty(unusable: Vec<PartError>) -> Result<(), Self> {
        if unusable.is_empty() { Ok(()) } else { Err(Self::Unusable(unusable)) }
    }

    /// The one to act on, where two jobs have failed.
    pub(super) fn worst(self, other: Self) -> Self {
        match (self, other) {
            (Self::Unusable(mut problems), Self::Unusable(more)) => {
                problems.extend(more);
                Self::Unusable(problems)
            }
            (io @ Self::Io(_), _) | (_, io @ Self::Io(_)) => io,
            (Self::Stale, other) | (other, Self::Stale) => other,
            (Self::Busy(_), other) | (other, Self::Busy(_)) => other,
        }
    }
}

impl From<IoError> for JobError {
    fn from(error: IoError) -> Self {
        Self::Io(error)
    }
}

impl From<PartError> for JobError {
    fn from(problem: PartError) -> Self {
        Self::Unusable(vec![problem])
    }
}
