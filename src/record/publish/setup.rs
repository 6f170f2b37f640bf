//! Makes sure of the streams that the spool goes to, and remembers their settings.

use std::sync::{Arc, Mutex, MutexGuard};

use super::PublisherOptions;
use crate::model::explain;
use crate::nats::{Complaints, Connection, NatsError, StreamSettings, StreamSpec};
use crate::spool::{Destination, Queue, SeenStreams, Spool};

pub struct Setup {
    spool: Arc<Spool>,
    options: PublisherOptions,
    seen: Mutex<SeenStreams>,
    complaints: Mutex<Complaints>,
}

impl Setup {
    pub fn new(spool: Arc<Spool>, options: PublisherOptions) -> Self {
        let seen = Mutex::new(spool.folder().seen_streams());
        Self { spool, options, seen, complaints: Mutex::default() }
    }

    pub fn spec(&self, destination: &Destination) -> StreamSpec {
        let PublisherOptions { max_bytes, replicas, .. } = self.options;
        let (name, subject) = (destination.stream.clone(), destination.captured.clone());
        StreamSpec { name, subject, max_bytes, replicas }
    }

    /// Reads under earlier names go to whichever stream has their subjects now, since no flag or
    /// config can correct their stream any more.
    pub async fn spec_for(
        &self,
        connection: &Connection,
        queue: &Queue<'_>,
    ) -> Result<StreamSpec, NatsError> {
        let Destination { stream, subjects, .. } = &*queue.destination;
        if !queue.is_current()
            && let Some(name) = connection.stream_capturing(subjects).await?
            && name != *stream
        {
            tracing::info!("earlier reads for {subjects} go to the stream {name}, not {stream}");
            let subject = subjects.clone();
            return Ok(StreamSpec { name, subject, max_bytes: None, replicas: None });
        }
        Ok(self.spec(&queue.destination))
    }

    pub async fn ensure(
        &self,
        connection: &Connection,
        spec: &StreamSpec,
    ) -> Result<StreamSettings, NatsError> {
        let last_seen = self.seen().streams.get(&self.key(&spec.name)).cloned();
        let settings = connection.ensure_stream(spec, last_seen.as_ref()).await?;
        self.remember(&spec.name, &settings);
        Ok(settings)
    }

    /// Like [`Self::ensure`], but a stream that is there need not take our limit or replicas.
    pub async fn ensure_usable(
        &self,
        connection: &Connection,
        spec: &StreamSpec,
    ) -> Result<StreamSettings, NatsError> {
        let refusal = match self.ensure(connection, spec).await {
            Err(error) if error.is_refusal() => error,
            ensured => return ensured,
        };
        if self.look(connection, &spec.name).await?.is_none() {
            return Err(refusal);
        }
        let subject_only = StreamSpec { max_bytes: None, replicas: None, ..spec.clone() };
        let settings = self.ensure(connection, &subject_only).await?;
        let mut complaints = self.complaints.lock().expect("logging does not panic");
        complaints.warn(format_args!("{refusal}; publishing to the stream as it is"));
        Ok(settings)
    }

    /// The stream's settings, if it is there.
    pub async fn look(
        &self,
        connection: &Connection,
        stream: &str,
    ) -> Result<Option<StreamSettings>, NatsError> {
        let settings = connection.stream_settings(stream).await?;
        Ok(settings.inspect(|settings| self.remember(stream, settings)))
    }

    fn remember(&self, stream: &str, settings: &StreamSettings) {
        let (key, mut seen) = (self.key(stream), self.seen());
        // No stream can be created sealed.
        if settings.is_sealed() || seen.streams.get(&key) == Some(settings) {
            return;
        }
        seen.streams.insert(key, settings.clone());
        if let Err(error) = self.spool.folder().remember_streams(&seen) {
            let cause = explain(&error);
            tracing::warn!("the stream's settings are not remembered for the next start: {cause}");
        }
    }

    /// One server's settings may not suit another.
    fn key(&self, stream: &str) -> String {
        let server = &self.options.server;
        format!("{}/{}/{stream}", server.urls, server.js_domain.as_deref().unwrap_or_default())
    }

    fn seen(&self) -> MutexGuard<'_, SeenStreams> {
        self.seen.lock().expect("no holder of this lock can panic")
    }
}
