//! A modem: a TCP relay on 127.0.0.1 that can be cut while both its ends keep running.

use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{Builder, Runtime};

use crate::support::nats::free_port;

pub struct Link {
    pub port: u16,
    far_port: u16,
    /// Dropping it closes every connection.
    relay: Option<Runtime>,
}

impl Link {
    pub fn to(far_port: u16) -> Self {
        let mut link = Self { port: free_port(), far_port, relay: None };
        link.mend();
        link
    }

    pub fn cut(&mut self) {
        self.relay = None;
    }

    pub fn mend(&mut self) {
        let relay = Builder::new_multi_thread().worker_threads(1).enable_io().build().unwrap();
        let listener = relay.block_on(TcpListener::bind(("127.0.0.1", self.port))).unwrap();
        let far_end = ("127.0.0.1", self.far_port);
        relay.spawn(async move {
            while let Ok((mut near, _)) = listener.accept().await {
                tokio::spawn(async move {
                    let mut far = TcpStream::connect(far_end).await?;
                    tokio::io::copy_bidirectional(&mut near, &mut far).await
                });
            }
        });
        self.relay = Some(relay);
    }
}
