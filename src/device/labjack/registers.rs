//! What is written to a device before it streams.

use crate::device::{Model, ScanPlan};
use crate::model::Channel;

/// The negative channel of a single-ended input.
const GROUND: f64 = 199.0;
/// AIN0 to AIN3 of a T4, which are always analog.
const T4_ANALOG_LINES: u32 = 0b1111;

pub fn address(Channel(input): Channel) -> i32 {
    2 * i32::from(input)
}

/// Every setting that shapes a stream, since a device keeps those of the last program.
pub fn registers(model: Model, plan: &ScanPlan) -> Vec<(String, f64)> {
    let resolution = ("STREAM_RESOLUTION_INDEX", plan.resolution_index.into());
    let settling = ("STREAM_SETTLING_US", plan.settling_us);
    let shared = match model {
        Model::T4 => {
            let analog = plan.channels().fold(T4_ANALOG_LINES, |lines, input| lines | 1 << input.0);
            vec![
                // A line whose bit is set here would ignore the next write.
                ("DIO_INHIBIT", 0.0),
                ("DIO_ANALOG_ENABLE", analog.into()),
                resolution,
                settling,
                ("STREAM_BUFFER_SIZE_BYTES", 32_768.0),
            ]
        }
        Model::T7 => vec![
            ("STREAM_TRIGGER_INDEX", 0.0),
            ("STREAM_CLOCK_SOURCE", 0.0),
            resolution,
            settling,
            ("AIN_ALL_RANGE", plan.default_range.unwrap_or(10.0)),
            ("AIN_ALL_NEGATIVE_CH", GROUND),
            ("STREAM_BUFFER_SIZE_BYTES", 32_768.0),
        ],
        Model::T8 => vec![
            ("STREAM_TRIGGER_INDEX", 0.0),
            ("STREAM_CLOCK_SOURCE", 0.0),
            resolution,
            ("AIN_ALL_RANGE", plan.default_range.unwrap_or(11.0)),
            ("STREAM_BUFFER_SIZE_BYTES", 262_144.0),
        ],
    };
    // Any other number of scans would end the stream after that many.
    let shared = [("STREAM_NUM_SCANS", 0.0)].into_iter().chain(shared);
    let mut registers: Vec<_> = shared.map(|(name, value)| (name.into(), value)).collect();

    // These come last, since a write to all inputs would undo them.
    for input in &plan.inputs {
        let Channel(number) = input.channel;
        if let Some(volts) = input.range {
            registers.push((format!("AIN{number}_RANGE"), volts));
        }
        if let Some(Channel(negative)) = model.negative_input(input) {
            registers.push((format!("AIN{number}_NEGATIVE_CH"), negative.into()));
        }
    }
    registers
}
