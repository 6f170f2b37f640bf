//! Why a device does not sample.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DeviceError {
    /// Trying again will not help.
    #[error("{0}")]
    Unsupported(String),
    /// Trying again may.
    #[error("{0}")]
    Fault(String),
    /// LJM has warned, and the call's data is lost. The next start is likely to work.
    #[error("{0}")]
    Warning(String),
    /// The device itself will not stream with these settings.
    #[error("{0}")]
    Refused(String),
    #[error("another avdaq holds LabJack {0}; stop that one, or name another device with --serial")]
    InUse(u32),
    #[error(
        "LJM has left a socket open at each start, and few are left; start avdaq again, as its \
         services do by themselves"
    )]
    Exhausted,
}
