//! Where samples come from: a LabJack, the simulator or a CSV recording.

pub mod device;
pub mod import;
