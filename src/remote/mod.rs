//! Export and status over NATS. Export is in avena-rs's protocol: both the box's side and the asking one.
//!
//! Between two avdaqs the chunks hold compressed samples or buckets instead of CSV, and the asking
//! side does the formatting. That takes a hundredth of the bytes, and every export option works.

mod answer;
mod backlog;
mod body;
mod chunks;
mod client;
mod fetch;
mod fetched_archive;
mod fleet;
mod pace;
mod packed;
mod protocol;
mod question;
mod replies;
mod responder;
mod serve;

pub use client::BoxClient;
pub use fetch::Fetched;
pub use fleet::FleetQuery;
pub use serve::ServeJob;
