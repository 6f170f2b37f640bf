//! What a user can change to mend a failure. The library says which, and its caller says how.

/// Something that is chosen for a job. As the `cause` of a log event, it is what that event is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{self:?}")]
pub enum Setting {
    /// Whether a LabJack is sampled, or the simulator.
    Device,
    LjmPath,
    Address,
    Serial,
    Model,
    Channels,
    Rate,
    Range,
    TlsAuthority,
    TlsCertificate,
    TlsKey,
    SpoolSize,
    /// Whether windows that are still open are archived too.
    Flush,
    /// Whether other programs' compressed parts are rewritten too.
    AllParts,
    /// Whether the cloud may be asked for the keys of this machine's role.
    InstanceCredentials,
    Session,
    VectorId,
    FileName,
    Extension,
    Uri,
    /// Whether a stored file's sidecar is read in its place.
    Sidecar,
}

impl Setting {
    pub fn caused(self, text: impl Into<String>) -> Reason {
        Reason { text: text.into(), setting: Some(self) }
    }
}

/// Why something failed, in plain words, with the setting to look at if there is one.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text}")]
pub struct Reason {
    pub text: String,
    pub setting: Option<Setting>,
}

impl Reason {
    /// The same, with `start` before its text.
    pub fn after(self, start: impl std::fmt::Display) -> Self {
        Self { text: format!("{start}{self}"), ..self }
    }
}

impl From<String> for Reason {
    fn from(text: String) -> Self {
        Self { text, setting: None }
    }
}

impl From<&str> for Reason {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}
