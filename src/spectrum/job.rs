//! From an archive to the spectrum of each channel.

use std::sync::atomic::{AtomicU64, Ordering};

use rayon::prelude::*;

use super::channel::{ChannelSpectrum, SpectrumBuilder};
use crate::archive::{Archive, Error, Selection};
use crate::model::{Channel, FilterPlan, Progress};
use crate::signal::filter::{FilteredReader, Omissions};

#[derive(Debug, Default)]
pub struct SpectrumReport {
    pub spectra: Vec<ChannelSpectrum>,
    /// Those that have samples, with a spectrum or without.
    pub channels: Vec<Channel>,
    /// A sentence on each channel whose spectrum is missing, or is of only some of its samples.
    pub remarks: Vec<String>,
    pub omissions: Omissions,
}

pub fn read(
    archive: &Archive,
    selection: &Selection,
    filters: &FilterPlan,
    resolution_hz: f64,
    progress: Progress<'_>,
) -> Result<SpectrumReport, Error> {
    let selection = archive.narrowed_to_one_asset(selection)?;
    let mut readers = FilteredReader::all_of(archive, &selection, filters)?;
    let (done, total) = (AtomicU64::new(0), 1000 * readers.len() as u64);
    let build = |reader: &mut FilteredReader| {
        let (mut builder, mut told) = (SpectrumBuilder::new(reader.channel(), resolution_hz), 0);
        while let Some(batch) = reader.next() {
            builder.push(&batch);
            let further = ((1000.0 * reader.progress()) as u64).saturating_sub(told);
            told += further;
            progress(done.fetch_add(further, Ordering::Relaxed) + further, total);
        }
        builder.has_samples.then(|| builder.finish())
    };
    let finished: Vec<_> = readers.par_iter_mut().map(build).collect();

    let mut report = SpectrumReport::default();
    for (reader, finished) in readers.into_iter().zip(finished) {
        if let Some((spectrum, remark)) = finished {
            report.channels.push(reader.channel().channel);
            report.spectra.extend(spectrum);
            report.remarks.extend(remark);
        }
        reader.report_to(&mut report.omissions);
    }
    Ok(report)
}
