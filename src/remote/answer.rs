//! Answering one request: the frames in their order, at the pace of the acknowledgements.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_nats::{HeaderMap, Subject, Subscriber};
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::{Instant, sleep, sleep_until};

use super::chunks;
use super::protocol::{self, ACK_TIMEOUT, Frame, MAX_UNACKNOWLEDGED, Request, Summary};
use crate::archive::Archive;
use crate::model::explain;
use crate::transport::nats::Connection;

/// An avdaq that waits for buckets gets an empty chunk this often, as a sign of life.
const SIGN_OF_LIFE: Duration = Duration::from_secs(2);
const HEADER_ROOM: usize = 256;
/// An error can quote the request, which can be as large as a message may be.
const MAX_ERROR_CHARS: usize = 400;

/// Why an export ends early.
pub(super) enum Stop {
    /// The client has cancelled or gone, and gets no more frames.
    Abandoned,
    Failed(String),
}

impl<E: std::error::Error> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(explain(&error))
    }
}

pub(super) struct Answer {
    pub connection: Connection,
    pub inbox: Subject,
}

impl Answer {
    /// Sends everything up to the last frame. `slot` is free again before the client learns of it.
    pub async fn export(
        &self,
        archive: Archive,
        request: Request,
        slot: OwnedSemaphorePermit,
    ) -> Result<(), Stop> {
        let broke = self.connection.next_break();
        let (file_name, slot) = (request.file_name(), Arc::new(slot));
        let summary = tokio::select! {
            summary = self.chunks(archive, request, slot) => summary?,
            () = broke => return Err(Stop::Failed("the connection broke; ask again".into())),
        };
        tracing::info!("sent {file_name}: {} bytes", summary.bytes_sent);
        self.send(Frame::Summary(summary)).await
    }

    /// Sends the last frame, if the client is to get one.
    pub async fn end(&self, outcome: Result<(), Stop>) {
        let last = match outcome {
            Ok(()) => Frame::Complete,
            Err(Stop::Abandoned) => return tracing::info!("a client gave up on its export"),
            Err(Stop::Failed(message)) => {
                let message: String = message.chars().take(MAX_ERROR_CHARS).collect();
                tracing::warn!("an export failed: {message}");
                Frame::Error { message }
            }
        };
        // If even this cannot be sent, the client's own time-out tells it.
        let _ = self.send(last).await;
    }

    async fn send(&self, frame: Frame) -> Result<(), Stop> {
        let ((headers, body), inbox) = (frame.encode(), self.inbox.clone());
        Ok(self.connection.client.publish_with_headers(inbox, headers, body.into()).await?)
    }

    async fn chunks(
        &self,
        archive: Archive,
        request: Request,
        slot: Arc<OwnedSemaphorePermit>,
    ) -> Result<Summary, Stop> {
        let client = &self.connection.client;
        let mut pace = Pace::new(&self.connection, request.ack_subject.clone()).await?;
        let is_packed = request.avdaq_v1.is_some();
        let content_type = if is_packed { protocol::PACKED } else { protocol::CSV }.to_owned();
        self.send(Frame::Meta { file_name: request.file_name(), content_type }).await?;

        let ((sender, mut chunks), permille) = (mpsc::channel(1), Arc::new(AtomicU64::new(0)));
        let max_bytes = client.server_info().max_payload.saturating_sub(HEADER_ROOM).max(1);
        let (progress, slot) = (Arc::clone(&permille), Arc::clone(&slot));
        let producer = tokio::task::spawn_blocking(move || {
            let _slot = slot;
            chunks::produce(&archive, &request, max_bytes, &sender, &progress)
        });
        for number in 0_u64.. {
            pace.wait_for(MAX_UNACKNOWLEDGED - 1).await?;
            let chunk = tokio::select! {
                biased;
                stop = pace.listen() => return Err(stop),
                chunk = chunks.recv() => chunk,
                () = sleep(SIGN_OF_LIFE), if is_packed => Some(Bytes::new()),
            };
            let Some(chunk) = chunk else { break };
            let (inbox, headers) = (self.inbox.clone(), chunk_headers(number, &permille));
            client.publish_with_reply_and_headers(inbox, pace.sending(), headers, chunk).await?;
            // The client's queue would hold a gigabyte of chunks.
            client.flush().await?;
        }
        let summary = producer.await??;
        pace.wait_for(0).await.map(|()| summary)
    }
}

fn chunk_headers(number: u64, permille: &AtomicU64) -> HeaderMap {
    let mut headers = protocol::headers(protocol::CHUNK);
    headers.insert(protocol::NUMBER_HEADER, number.to_string());
    headers.insert(protocol::PERMILLE_HEADER, permille.load(Ordering::Relaxed).to_string());
    headers
}

/// What comes back from the client.
struct Pace {
    acks: Option<Subscriber>,
    unacknowledged: u64,
    /// When the oldest of those is overdue.
    deadline: Instant,
    /// The reply subject of each chunk, where the server says so if no one listens any more.
    bounce_subject: String,
    bounces: Subscriber,
}

impl Pace {
    async fn new(connection: &Connection, ack_subject: Option<String>) -> Result<Self, Stop> {
        let (client, bounce_subject) = (&connection.client, connection.client.new_inbox());
        let acks = match ack_subject {
            Some(subject) => Some(client.subscribe(subject).await?),
            None => None,
        };
        let bounces = client.subscribe(bounce_subject.clone()).await?;
        Ok(Self { acks, unacknowledged: 0, deadline: Instant::now(), bounce_subject, bounces })
    }

    /// Counts a chunk, and returns its reply subject.
    fn sending(&mut self) -> String {
        if self.unacknowledged == 0 {
            self.deadline = Instant::now() + ACK_TIMEOUT;
        }
        self.unacknowledged += u64::from(self.acks.is_some());
        self.bounce_subject.clone()
    }

    async fn wait_for(&mut self, most_unacknowledged: u64) -> Result<(), Stop> {
        while self.unacknowledged > most_unacknowledged {
            self.hear().await?;
        }
        Ok(())
    }

    async fn listen(&mut self) -> Stop {
        loop {
            if let Err(stop) = self.hear().await {
                return stop;
            }
        }
    }

    async fn hear(&mut self) -> Result<(), Stop> {
        let ack = pin!(async { self.acks.as_mut()?.next().await });
        tokio::select! {
            Some(ack) = ack => {
                if protocol::is_cancel(&ack) {
                    return Err(Stop::Abandoned);
                }
                self.unacknowledged = self.unacknowledged.saturating_sub(1);
                self.deadline = Instant::now() + ACK_TIMEOUT;
                Ok(())
            }
            bounce = self.bounces.next() => match bounce {
                Some(reply) if reply.status.is_none() => Ok(()),
                _ => Err(Stop::Abandoned),
            },
            () = sleep_until(self.deadline), if self.unacknowledged > 0 => {
                Err(Stop::Failed(format!("timed out: a chunk was not acknowledged within {ACK_TIMEOUT:?}")))
            }
        }
    }
}
