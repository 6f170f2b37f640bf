//! The receiving end of JetStream: messages into the archive, each sample once.
