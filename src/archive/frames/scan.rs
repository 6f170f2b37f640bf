//! The FlatBuffer of `schema/scan.fbs`.

use flatbuffers::{FlatBufferBuilder, InvalidFlatbuffer, WIPOffset};

use super::generated::sampler;
use crate::model::{InvalidScan, Nanos, Scan};

/// Why some bytes are of no use as a scan.
#[derive(Debug, thiserror::Error)]
pub enum BadScan {
    #[error("it is not a Scan ({})", first_line(.0))]
    Malformed(InvalidFlatbuffer),
    #[error("it is not a Scan (it has no values)")]
    NoValues,
    #[error(transparent)]
    Invalid(#[from] InvalidScan),
}

/// The verifier's messages go on with a trace, one line per table.
pub(super) fn first_line(error: &InvalidFlatbuffer) -> String {
    error.to_string().lines().next().unwrap_or_default().trim_end_matches('.').to_owned()
}

/// The payload of a live message.
pub fn encode_scan(scan: &Scan) -> Vec<u8> {
    let mut builder = FlatBufferBuilder::with_capacity(size_of_val(&scan.values[..]) + 96);
    let table = build(&mut builder, scan);
    builder.finish_minimal(table);
    builder.finished_data().to_vec()
}

pub fn decode_scan(payload: &[u8]) -> Result<Scan, BadScan> {
    read(flatbuffers::root::<sampler::Scan>(payload).map_err(BadScan::Malformed)?)
}

pub(super) fn build<'a>(
    builder: &mut FlatBufferBuilder<'a>,
    scan: &Scan,
) -> WIPOffset<sampler::Scan<'a>> {
    let fields = sampler::ScanArgs {
        first_sample_unix_ns: scan.first.cast_unsigned(),
        sample_interval_ns: scan.interval.cast_unsigned(),
        actual_scan_rate_hz: scan.rate_hz,
        sequence: scan.sequence,
        values: Some(builder.create_vector(&scan.values)),
    };
    sampler::Scan::create(builder, &fields)
}

pub(super) fn read(table: sampler::Scan<'_>) -> Result<Scan, BadScan> {
    let nanos = |field| Nanos::try_from(field).map_err(|_| InvalidScan::TimeOverflow);
    let (values, _) = table.values().ok_or(BadScan::NoValues)?.bytes().as_chunks();
    let scan = Scan {
        first: nanos(table.first_sample_unix_ns())?,
        interval: nanos(table.sample_interval_ns())?,
        rate_hz: table.actual_scan_rate_hz(),
        sequence: table.sequence(),
        values: values.iter().map(|&bytes| f64::from_le_bytes(bytes)).collect(),
    };
    scan.check()?;
    Ok(scan)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scan_comes_back_or_is_refused_with_the_cause() {
        let scan =
            Scan { first: 7, interval: 5, rate_hz: 2e8, sequence: 3, values: vec![1.0, 2.0] };
        assert_eq!(decode_scan(&encode_scan(&scan)).unwrap(), scan);

        let refusal = |payload: &[u8]| decode_scan(payload).unwrap_err().to_string();
        assert!(refusal(b"hello, world").contains("not a Scan"));
        assert!(refusal(&[0; 64]).contains("not a Scan"));
        assert!(refusal(&encode_scan(&Scan { interval: 0, ..scan.clone() })).contains("zero"));
        assert!(refusal(&encode_scan(&Scan { first: i64::MAX - 2, ..scan })).contains("overflow"));
    }
}
