//! Samples into an archive.

use std::sync::Arc;

use crate::archive::write::{ChannelWriter, Windows};
use crate::archive::{Archive, Error};
use crate::model::{Calibration, ChannelId, Label, Scan, Window};

impl Archive {
    /// Stores times and volts, and returns how many the archive did not hold yet.
    ///
    /// When it returns, they outlive a power cut. After an error some may be stored, and the call
    /// can be made again. It writes a part each time the samples move to another five-minute
    /// window, so give it many at once, and in order.
    pub fn store(
        &self,
        id: ChannelId,
        calibration: &Calibration,
        samples: impl IntoIterator<Item = (i64, f64)>,
    ) -> Result<u64, Error> {
        // JSON has no NaN or infinity, and a part with such a calibration could not be read.
        let Ok(calibration) = calibration.to_string().parse() else {
            return Err(Error::invalid_input("the calibration has a number that is not finite"));
        };
        let label = Label::new(id, Window::DEFAULT, Arc::new(calibration));
        let mut writer = ChannelWriter::open(self, id)?;
        let mut windows = Windows::default();
        let mut stored = 0;
        let mut scan = Scan { first: 0, interval: 1, rate_hz: 0.0, sequence: 0, values: vec![0.0] };
        for (time, volts) in samples {
            scan.first = time;
            scan.values[0] = volts;
            if scan.check().is_err() {
                let message = format!("the time {time} lies outside the years 1970 to 2262");
                return Err(Error::invalid_input(message));
            }
            windows.push(&label, &scan, 0);
            stored += store_closed(&mut windows, &mut writer)?;
        }
        windows.close_all();
        Ok(stored + store_closed(&mut windows, &mut writer)?)
    }
}

fn store_closed(windows: &mut Windows, writer: &mut ChannelWriter) -> Result<u64, Error> {
    let mut stored = 0;
    while let Some(filled) = windows.closed().pop_front() {
        stored += writer.store(&filled)?.samples;
    }
    Ok(stored)
}
