//! A consumer of our own, which lasts until the first break in its deliveries.
//!
//! It acknowledges nothing and keeps its state in the server's memory, so there is nothing for a
//! power cut to damage. async-nats's ordered consumer would mend a break by itself, and so read on
//! past a place that has to be checked first.

use std::time::Duration;

use async_nats::{Message, StatusCode, Subscriber};
use futures_util::{FutureExt, StreamExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::source::BlockingConnection;
use crate::nats::{Connection, NatsError, Problem, StoredMessage};

const BATCH_MESSAGES: usize = 4096;
const BATCH_BYTES: usize = 2 << 20;
/// Enough for the server to keep sending while a round of parts is synced.
const BATCHES_AHEAD: usize = 6;
/// A batch that does not fill up ends after this long.
const BATCH_TIME: Duration = Duration::from_millis(250);
/// nats-server 2.9 lets a request expire without a word if a message comes just then.
const SILENCE: Duration = Duration::from_millis(500);
/// A consumer that has been deleted does not say so either.
const MAX_SILENCES: u32 = 5;
const DELETE_TIMEOUT: Duration = Duration::from_secs(2);
/// The server removes the consumer of a killed run after this long.
const ABANDONED: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct FetchedBatch {
    pub messages: Vec<StoredMessage>,
    /// Whether more may be waiting behind the last.
    pub more: bool,
}

/// Deleted when dropped.
pub(super) struct Consumer {
    link: BlockingConnection,
    /// `STREAM.NAME`
    path: String,
    /// How many messages waited when it was made.
    pub pending: u64,
}

impl Consumer {
    pub fn create(
        link: &BlockingConnection,
        stream: &str,
        filter: Option<&str>,
        from: u64,
    ) -> Result<Self, NatsError> {
        #[derive(Deserialize)]
        struct ConsumerInfo {
            num_pending: u64,
        }
        let name = format!("avdaq-{:016x}", fastrand::u64(..));
        let config = json!({
            "name": name,
            "filter_subject": filter.unwrap_or_default(),
            "deliver_policy": "by_start_sequence",
            "opt_start_seq": from,
            "ack_policy": "none",
            "mem_storage": true,
            "num_replicas": 1,
            "inactive_threshold": ABANDONED.as_nanos(),
        });
        let path = format!("{stream}.{name}");
        let body = json!({"stream_name": stream, "config": config});
        let filter = filter.map(|filter| format!(".{filter}")).unwrap_or_default();
        let info: ConsumerInfo =
            link.wait(link.connection.request(format!("CONSUMER.CREATE.{path}{filter}"), &body))?;
        Ok(Self { link: link.clone(), path, pending: info.num_pending })
    }

    /// Fetches in the background. The batch that reaches `until`, if any, is handed over at once.
    pub fn feed(self, until: Option<u64>) -> Feed {
        let (sender, batches) = mpsc::channel(BATCHES_AHEAD);
        let fetch = fetch(self.link.connection.clone(), self.path.clone(), until, sender);
        Feed { batches, task: self.link.runtime.spawn(fetch), consumer: self }
    }
}

impl Drop for Consumer {
    fn drop(&mut self) {
        let (request, empty) = (format!("CONSUMER.DELETE.{}", self.path), json!({}));
        // If this fails, the server removes it by itself.
        let _ = self.link.wait(async {
            let deleted = self.link.connection.request::<Value>(request, &empty);
            Ok(timeout(DELETE_TIMEOUT, deleted).await)
        });
    }
}

pub(super) struct Feed {
    batches: mpsc::Receiver<Result<FetchedBatch, NatsError>>,
    task: JoinHandle<()>,
    consumer: Consumer,
}

impl Feed {
    /// The next batch, which is empty if nothing came for a moment. An error is the end.
    pub fn next(&mut self) -> Result<FetchedBatch, NatsError> {
        let ended = || Err(self.consumer.link.connection.error(Problem::Down));
        self.batches.blocking_recv().unwrap_or_else(ended)
    }

    /// All that has come by now: the batches that wait, and the one that is being fetched.
    pub fn last(&mut self) -> Result<FetchedBatch, NatsError> {
        let mut messages = Vec::new();
        for _ in 0..=self.batches.len() {
            messages.append(&mut self.next()?.messages);
        }
        Ok(FetchedBatch { messages, more: false })
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn fetch(
    connection: Connection,
    path: String,
    until: Option<u64>,
    batches: mpsc::Sender<Result<FetchedBatch, NatsError>>,
) {
    let pull = async {
        let mut puller = FeedTask::subscribe(connection.clone(), path).await?;
        loop {
            let batch = puller.pull(until).await?;
            if batches.send(Ok(batch)).await.is_err() {
                return Ok(());
            }
        }
    };
    let ended = tokio::select! {
        biased;
        () = connection.next_break() => Err(connection.error(Problem::Down)),
        ended = pull => ended,
    };
    if let Err(error) = ended {
        let _ = batches.send(Err(error)).await;
    }
}

struct FeedTask {
    connection: Connection,
    path: String,
    inbox: String,
    deliveries: Subscriber,
    requests: u64,
    delivered: u64,
    /// How many requests in a row have ended in silence.
    silences: u32,
    max_bytes: usize,
}

impl FeedTask {
    async fn subscribe(connection: Connection, path: String) -> Result<Self, NatsError> {
        let inbox = connection.client.new_inbox();
        let subscribed = connection.client.subscribe(format!("{inbox}.*")).await;
        let deliveries = subscribed.map_err(|cause| connection.failed("subscribe", cause))?;
        Ok(Self {
            connection,
            path,
            inbox,
            deliveries,
            requests: 0,
            delivered: 0,
            silences: 0,
            max_bytes: BATCH_BYTES,
        })
    }

    async fn pull(&mut self, until: Option<u64>) -> Result<FetchedBatch, NatsError> {
        let reply = self.ask().await?;
        let mut batch = FetchedBatch::default();
        let mut bytes = 0;
        while batch.messages.len() < BATCH_MESSAGES && bytes != self.max_bytes {
            let Some(message) = self.receive().await? else {
                return Ok(FetchedBatch { more: true, ..batch });
            };
            if let Some(status) = message.status {
                if *message.subject != reply {
                    continue;
                }
                self.note_ending(status, message.description.as_deref(), &mut batch)?;
                break;
            }
            bytes += message.length;
            let (message, pending) = self.in_order(message)?;
            let is_last = Some(message.sequence) == until;
            batch.messages.push(message);
            batch.more = pending > 0;
            if is_last {
                break;
            }
        }
        Ok(batch)
    }

    /// Returns the subject that tells the end of this request from the late end of another.
    async fn ask(&mut self) -> Result<String, NatsError> {
        self.requests += 1;
        let reply = format!("{}.{}", self.inbox, self.requests);
        let expires = BATCH_TIME.as_nanos();
        let body =
            json!({"batch": BATCH_MESSAGES, "max_bytes": self.max_bytes, "expires": expires});
        let request = async_nats::Request::new().inbox(reply.clone());
        let subject = format!("CONSUMER.MSG.NEXT.{}", self.path);
        let sent = self
            .connection
            .jetstream
            .send_request(subject, request.payload(body.to_string().into()));
        sent.await.map_err(|cause| self.connection.failed("ask for messages", cause))?;
        Ok(reply)
    }

    async fn receive(&mut self) -> Result<Option<Message>, NatsError> {
        // Setting a timer for every message would cost more than reading it.
        let message = match self.deliveries.next().now_or_never() {
            Some(message) => message,
            None => timeout(SILENCE, self.deliveries.next()).await.ok().flatten(),
        };
        self.silences = if message.is_some() { 0 } else { self.silences + 1 };
        if self.silences == MAX_SILENCES {
            return Err(self.broken("it does not answer"));
        }
        Ok(message)
    }

    fn note_ending(
        &mut self,
        status: StatusCode,
        description: Option<&str>,
        batch: &mut FetchedBatch,
    ) -> Result<(), NatsError> {
        match (status.as_u16(), description.unwrap_or("it is gone")) {
            (409, "Message Size Exceeds MaxBytes") if batch.messages.is_empty() => {
                self.max_bytes *= 2;
                batch.more = true;
            }
            (404 | 408, _) | (409, "Message Size Exceeds MaxBytes" | "Batch Completed") => {}
            (_, cause) => return Err(self.broken(cause)),
        }
        Ok(())
    }

    /// The message, and how many wait behind it.
    fn in_order(&mut self, message: Message) -> Result<(StoredMessage, u64), NatsError> {
        let Message { subject, reply, payload, headers, .. } = message;
        let numbers = reply.as_deref().and_then(ack_numbers);
        let Some([sequence, delivered, time, pending]) = numbers else {
            return Err(self.broken("it sent a message without a sequence"));
        };
        self.delivered += 1;
        if delivered != self.delivered {
            return Err(self.broken("a delivery was lost"));
        }
        Ok((
            StoredMessage { subject, sequence, time: time.cast_signed(), headers, payload },
            pending,
        ))
    }

    fn broken(&self, cause: &str) -> NatsError {
        self.connection.error(Problem::Other(format!("our consumer has stopped: {cause}")))
    }
}

/// From `$JS.ACK.[domain.account.]stream.consumer.tries.SEQUENCE.DELIVERY.TIME.PENDING[.more]`.
fn ack_numbers(reply: &str) -> Option<[u64; 4]> {
    let has_domain = memchr::memchr_iter(b'.', reply.as_bytes()).count() > 8;
    let mut numbers = reply.split('.').skip(if has_domain { 7 } else { 5 });
    let mut next = || numbers.next()?.parse().ok();
    Some([next()?, next()?, next()?, next()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_of_reply_subject_are_read() {
        assert_eq!(ack_numbers("$JS.ACK.s.c.1.20.3.400.5"), Some([20, 3, 400, 5]));
        assert_eq!(ack_numbers("$JS.ACK._.hash.s.c.1.20.3.400.5.x"), Some([20, 3, 400, 5]));
        assert_eq!(ack_numbers("_INBOX.x"), None);
    }
}
