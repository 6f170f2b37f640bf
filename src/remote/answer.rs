//! Answering one request: the frames in their order, at the pace of the acknowledgements.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use async_nats::{HeaderMap, Subject};
use bytes::Bytes;
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::time::sleep;

use super::chunks;
use super::pace::{EarlyEnd, Pace};
use super::protocol::{self, ExportRequest, ExportSummary, MAX_UNACKNOWLEDGED, ReplyFrame};
use crate::archive::Archive;
use crate::nats::Connection;

const SIGN_OF_LIFE: Duration = Duration::from_secs(1);
const HEADER_ROOM: usize = 256;
/// An error can quote the request, which can be as large as a message may be.
const MAX_ERROR_CHARS: usize = 400;

pub(super) struct Answer {
    pub connection: Connection,
    pub inbox: Subject,
}

impl Answer {
    /// Sends everything up to the last frame. `slot` is free again before the client learns of it.
    pub async fn export(
        &self,
        archive: Archive,
        request: ExportRequest,
        slot: OwnedSemaphorePermit,
    ) -> Result<(), EarlyEnd> {
        let broke = self.connection.next_break();
        let mut pace = Pace::new(&self.connection, request.ack_subject.clone()).await?;
        let is_packed = request.avdaq_v1.is_some();
        let content_type = request.content_type().to_owned();
        self.send(ReplyFrame::Meta { file_name: request.file_name(), content_type }).await?;

        let signs_of_life = self.signs_of_life(pace.bounce_subject.clone());
        let what = if is_packed { "an export to an avdaq".into() } else { request.usual_name() };
        let summary = tokio::select! {
            summary = self.chunks(archive, request, &mut pace, Arc::new(slot)) => summary?,
            Err(stop) = signs_of_life, if is_packed => return Err(stop),
            () = broke => return Err(EarlyEnd::Failed("the connection broke; ask again".into())),
        };
        tracing::info!("sent {what}: {} bytes", summary.bytes_sent);
        self.send(ReplyFrame::Summary(summary)).await
    }

    /// Sends the last frame, if the client is to get one.
    pub async fn end(&self, outcome: Result<(), EarlyEnd>) {
        let last = match outcome {
            Ok(()) => ReplyFrame::Complete,
            Err(EarlyEnd::Abandoned) => return tracing::info!("a client gave up on its export"),
            Err(EarlyEnd::Failed(message)) => {
                let message: String = message.chars().take(MAX_ERROR_CHARS).collect();
                tracing::warn!("an export failed: {message}");
                ReplyFrame::Error { message }
            }
        };
        // If even this cannot be sent, the client's own time-out tells it.
        let _ = self.send(last).await;
        let _ = self.connection.client.flush().await;
    }

    async fn send(&self, frame: ReplyFrame) -> Result<(), EarlyEnd> {
        let ((headers, body), inbox) = (frame.encode(), self.inbox.clone());
        Ok(self.connection.client.publish_with_headers(inbox, headers, body.into()).await?)
    }

    /// They keep an avdaq waiting for buckets that take long, and bounce once it has been killed.
    async fn signs_of_life(&self, bounce_subject: String) -> Result<Infallible, EarlyEnd> {
        loop {
            sleep(SIGN_OF_LIFE).await;
            self.send_bouncing(&bounce_subject, protocol::headers(protocol::ALIVE), Bytes::new())
                .await?;
        }
    }

    async fn send_bouncing(
        &self,
        to: &str,
        headers: HeaderMap,
        body: Bytes,
    ) -> Result<(), EarlyEnd> {
        let (client, inbox) = (&self.connection.client, self.inbox.clone());
        client.publish_with_reply_and_headers(inbox, to.to_owned(), headers, body).await?;
        // The client's queue would hold a gigabyte of chunks.
        Ok(client.flush().await?)
    }

    async fn chunks(
        &self,
        archive: Archive,
        request: ExportRequest,
        pace: &mut Pace,
        slot: Arc<OwnedSemaphorePermit>,
    ) -> Result<ExportSummary, EarlyEnd> {
        let client = &self.connection.client;
        let ((sender, mut chunks), permille) = (mpsc::channel(1), Arc::new(AtomicU64::new(0)));
        let max_bytes = client.server_info().max_payload.saturating_sub(HEADER_ROOM).max(1);
        // The slot is taken for as long as either half runs.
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
            };
            let Some(chunk) = chunk else { break };
            pace.count_chunk();
            self.send_bouncing(&pace.bounce_subject, chunk_headers(number, &permille), chunk)
                .await?;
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
