//! Minute summaries under a sound seal are ignored, or fit their part and are finite.
#![no_main]

use std::sync::LazyLock;

use avdaq::Calibration;
use avdaq::internal::archive::{self, Description, Effort, Part};
use avdaq::internal::model::Samples;
use avdaq_fuzz::{Damage, damaged, find};

/// Three minutes, of which the second is all NaN.
static PART: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let value = |row: i64| if row / 3000 == 1 { f64::NAN } else { (row % 23) as f64 / 7.0 };
    let rows: Samples = (0..9000).map(|row| (row * 20_000_000, value(row))).collect();
    let (calibration, effort) = (&Calibration::default(), Effort::Standard);
    archive::encode(&rows, Description { calibration, window: None, other_metadata: &[], effort })
});

fn forged(damage: &Damage) -> Vec<u8> {
    let mut part = PART.clone();
    let json = find(&part, br#"{"version":1"#)..find(&part, b"]]]}") + 4;
    let forged = damaged(&part[json.clone()], damage);
    part[json].copy_from_slice(&forged);
    let seal = find(&PART, b"AVDQSEAL") - 12;
    let crc = crc32fast::hash(&part[seal + 4..]);
    part[seal..seal + 4].copy_from_slice(&crc.to_le_bytes());
    part
}

libfuzzer_sys::fuzz_target!(|damage: Damage| {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, forged(&damage)).unwrap();
    // Text that is not UTF-8 spoils the whole footer.
    let Ok(part) = Part::open(file.path()) else { return };
    let Some(minutes) = part.minutes() else { return assert!(!damage.is_empty()) };
    assert_eq!(minutes.iter().map(|minute| minute.rows).sum::<u64>(), 9000);
    assert!(minutes.iter().all(|minute| part.span.unwrap().covers(minute.span)));
    for readings in minutes.iter().filter_map(|minute| minute.readings) {
        let figures = [readings.min.1, readings.max.1, readings.mean, readings.squared_deviations];
        assert!(figures.into_iter().all(f64::is_finite));
    }
});
