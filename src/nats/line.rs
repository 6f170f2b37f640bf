//! Connections that end at their first break, for a sender whose messages must stay in order.
//!
//! When async-nats mends a connection, it sends what it still had queued, though messages before
//! those may have been lost. Only ending its task stops that, so each line has its own runtime.

use tokio::runtime::{Builder, Runtime};

use super::{ConnectPolicy, Connection, NatsError, Problem, Server};

/// Makes one line after another to a server, or to the rest of its cluster.
pub struct Dialer {
    server: Server,
    /// The members that the cluster last named.
    cluster: Option<Server>,
    has_hung_up: bool,
}

pub struct Line {
    pub connection: Connection,
    reached: Server,
    runtime: Runtime,
}

impl Dialer {
    pub fn new(server: Server) -> Self {
        Self { server, cluster: None, has_hung_up: false }
    }

    pub fn dial(&self) -> Result<Line, NatsError> {
        let another = || self.cluster.as_ref().and_then(|cluster| Line::to(cluster).ok());
        let line = Line::to(&self.server).or_else(|error| another().ok_or(error))?;
        if self.has_hung_up {
            tracing::info!("{}: connected again", line.connection.server());
        }
        Ok(line)
    }

    pub fn hang_up(&mut self, Line { connection, reached, runtime }: Line) {
        // It may be looking up a name, in order to mend the connection.
        runtime.shutdown_background();
        let info = connection.client.server_info();
        let has_tls =
            info.tls_required || reached.tls_ca.is_some() || reached.tls_identity.is_some();
        let members = reached.urls.of_members(&info.connect_urls, has_tls);
        self.cluster = members.map(|urls| Server { urls, ..reached }).or(self.cluster.take());
        self.has_hung_up = true;
    }
}

impl Line {
    fn to(server: &Server) -> Result<Self, NatsError> {
        let runtime = runtime(server)?;
        let connection = runtime.block_on(server.connect(ConnectPolicy::FailFast))?;
        Ok(Self { connection, reached: server.clone(), runtime })
    }

    /// Runs `work`, or returns `None` once the line has broken. It is of no use after that.
    pub fn until_it_breaks<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                () = self.connection.first_break() => None,
                done = work => Some(done),
            }
        })
    }
}

fn runtime(server: &Server) -> Result<Runtime, NatsError> {
    Builder::new_current_thread().enable_all().build().map_err(|cause| NatsError {
        server: server.urls.to_string(),
        problem: Problem::Other(format!("cannot start the network runtime: {cause}")),
    })
}
