//! Where samples come from: a LabJack, the simulator or a CSV recording.

mod clock;
pub mod device;
pub mod import;
pub mod sampler;
