//! NATS: which server to use.
