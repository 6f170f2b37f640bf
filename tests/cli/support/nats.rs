//! A real nats-server on 127.0.0.1.
