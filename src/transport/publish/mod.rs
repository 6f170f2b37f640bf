//! The sending end of JetStream: a spool on disk, and the publisher that drains it.
