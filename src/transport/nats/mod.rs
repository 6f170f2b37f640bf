//! What every user of NATS shares: connecting, subjects, headers and the config bucket.
