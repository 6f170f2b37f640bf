//! What publishers and readers share: the connection, subjects, headers, the stream and the
//! config in its key-value bucket.

mod connect;
mod error;
mod header;
mod key;
mod line;
mod mirror;
mod secrets;
mod settings;
mod stream;
mod subjects;
mod urls;

pub use connect::{ConnectPolicy, Connection, Server};
pub use error::{Complaints, NatsError, Problem};
pub use header::{LABEL_HEADER, decode_label, encode_label};
pub use key::{ConfigKey, History, Origin, Revision};
pub use line::{Dialer, Line};
pub use mirror::Mirror;
pub use settings::{StreamSettings, StreamSpec};
pub use stream::{Lookup, StoredMessage, StreamState};
pub use subjects::Subjects;
pub use urls::Urls;
