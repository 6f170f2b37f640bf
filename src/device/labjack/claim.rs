//! Keeps a second avdaq on this machine away from a device. Some devices take several connections
//! at once, and its start would stop the first one's stream.

use std::io::{self, ErrorKind};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};

/// A name among Linux's abstract sockets. Unlike a lock file, that is the same for every user and
/// in every service's sandbox. It is free again when the process ends.
pub struct Claim {
    pub serial: u32,
    _name: UnixDatagram,
}

impl Claim {
    /// `None` if another process has it.
    pub fn take(serial: u32) -> io::Result<Option<Self>> {
        let address = SocketAddr::from_abstract_name(format!("avdaq-labjack-{serial}"))?;
        match UnixDatagram::bind_addr(&address) {
            Err(error) if error.kind() == ErrorKind::AddrInUse => Ok(None),
            bound => Ok(Some(Self { serial, _name: bound? })),
        }
    }
}
