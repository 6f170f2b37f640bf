//! Rewriting parts in today's format, each under its own name.

use super::Report;
use super::member::Member;
use super::rewrite::{self, Label, Rewrite};
use super::run::{Options, Run};
use crate::archive::Archive;
use crate::archive::part::{Effort, Format, MAX_ROWS};
use crate::durable::IoError;
use crate::model::TimeRange;

#[derive(Debug, Clone, Copy)]
pub struct Recompress {
    /// Take other writers' compressed parts too.
    pub all: bool,
    /// Our own parts are taken if they were written with less, or if older readers refuse them.
    pub effort: Effort,
}

pub fn recompress(
    archive: &Archive,
    options: Options<'_>,
    Recompress { all, effort }: Recompress,
) -> Result<Report, IoError> {
    let chosen = |member: &Member| {
        member.is_selected(options.selection.range)
            && match &member.part.format {
                Format::Legacy => true,
                Format::Compressed => all,
                Format::Sealed(summary) => summary.effort < effort || member.part.has_total_order,
            }
    };
    let copy = |rewrite: &mut Rewrite<'_>, member: &Member| {
        let label = Label::of(&member.part);
        let label = |_| Label { effort: effort.max(label.effort), ..label.clone() };
        rewrite.copy(member, |_| TimeRange::ALL, label)
    };
    let run = Run::begin(archive, options)?;
    run.walk_to_change(&run.folders()?, |folder| {
        rewrite::one_by_one(
            &run,
            folder,
            chosen,
            |member| member.part.rows > MAX_ROWS,
            copy,
            |_| (),
        )
    })?;
    Ok(run.finish())
}
