//! Sampling a device: LabJacks, the simulator, the clock and recovery from faults.
