//! Listening for export requests and for questions.

use std::sync::Arc;
use std::time::Duration;

use async_nats::{Message, Subject};
use futures_util::StreamExt;
use tokio::sync::{Semaphore, watch};
use tokio::task::JoinSet;

use super::answer::Answer;
use super::pace::EarlyEnd;
use super::protocol::ExportRequest;
use super::question::Question;
use crate::archive::Archive;
use crate::nats::{ConnectPolicy, Connection, NatsError, Server, Subjects};
use crate::status::StatusJob;

/// How long a stopping responder tries to tell its clients.
const FAREWELL: Duration = Duration::from_secs(2);
/// How many are answered at once. They have slots of their own, so that a busy box is not silent.
const MAX_QUESTIONS: usize = 2;

/// Answers each request in a task of its own, so that no client holds up another.
pub struct Responder {
    archive: Archive,
    /// It has the config in force, which names the box.
    status: watch::Receiver<StatusJob>,
    server: Server,
    connection: Connection,
    max_exports: usize,
    slots: Arc<Semaphore>,
    heavy_turn: Arc<Semaphore>,
    question_slots: Arc<Semaphore>,
    answers: JoinSet<()>,
    stopping: watch::Sender<bool>,
}

impl Responder {
    pub fn new(
        status: watch::Receiver<StatusJob>,
        server: Server,
        connection: Connection,
        max_exports: usize,
    ) -> Self {
        let (slots, stopping) = (Arc::new(Semaphore::new(max_exports)), watch::Sender::new(false));
        let archive = status.borrow().archive.clone();
        Self {
            archive,
            status,
            heavy_turn: Arc::new(Semaphore::new(1)),
            question_slots: Arc::new(Semaphore::new(MAX_QUESTIONS)),
            server,
            connection,
            max_exports,
            slots,
            answers: JoinSet::new(),
            stopping,
        }
    }

    /// Takes requests, through any outage, until this future is dropped.
    pub async fn listen(&mut self, subjects: &Subjects) -> NatsError {
        let client = self.connection.client.clone();
        let subject = subjects.export_request();
        let own = client.subscribe(subject.to_owned()).await;
        let mut requests = match (own, client.subscribe(subjects.roll_call()).await) {
            (Ok(own), Ok(roll_call)) => futures_util::stream::select(own, roll_call),
            (Err(cause), _) | (_, Err(cause)) => return self.connection.failed("subscribe", cause),
        };
        if client.flush().await.is_ok() {
            tracing::info!("serving {} on {subject}", self.archive.root().display());
        }
        while let Some(request) = requests.next().await {
            while self.answers.try_join_next().is_some() {}
            match (serde_json::from_slice(&request.payload), request.reply.clone()) {
                (Ok(question), Some(inbox)) => self.answer(question, inbox),
                _ if request.subject.as_str() == subject => self.accept(request),
                _ => {}
            }
        }
        self.connection.failed("listen", "the connection was closed")
    }

    fn answer(&mut self, question: Question, inbox: Subject) {
        let (status, client) = (self.status.borrow().clone(), self.connection.client.clone());
        let slots = Arc::clone(&self.question_slots);
        self.answers.spawn(async move {
            let _slot = slots.acquire().await;
            if let Ok(answer) = tokio::task::spawn_blocking(move || question.answer(&status)).await
            {
                // If it is lost, the one who asked says so.
                let _ = client.publish(inbox, answer.into()).await;
            }
        });
    }

    /// Ends each running export with an error frame.
    pub async fn stop(self) {
        self.stopping.send_replace(true);
        let _ = tokio::time::timeout(FAREWELL, self.answers.join_all()).await;
    }

    fn accept(&mut self, message: Message) {
        let Some(inbox) = message.reply else {
            return tracing::warn!("ignored a request that has no reply subject");
        };
        let accepted = ExportRequest::parse(&message.payload).and_then(|request| {
            let busy =
                |_| format!("busy: {} requests are running; try again later", self.max_exports);
            Ok((request, Arc::clone(&self.slots).try_acquire_owned().map_err(busy)?))
        });
        let (connection, heavy_turn) = (self.connection.clone(), Arc::clone(&self.heavy_turn));
        let mut answer = Answer { connection, inbox, heavy_turn };
        let (archive, mut stopping) = (self.archive.clone(), self.stopping.subscribe());
        // Without acknowledgements a frozen client's chunks pile up on the server, which then stalls
        // the connection that they come from. So that one must not be shared.
        let is_unpaced = accepted.as_ref().is_ok_and(|(request, _)| request.ack_subject.is_none());
        let server = is_unpaced.then(|| self.server.clone());
        self.answers.spawn(async move {
            if let Some(server) = server {
                match server.connect(ConnectPolicy::FailFast).await {
                    Ok(connection) => answer.connection = connection,
                    Err(error) => tracing::warn!("an export shares its connection: {error}"),
                }
            }
            let outcome = match accepted {
                Ok((request, slot)) => tokio::select! {
                    outcome = answer.export(archive, request, slot) => outcome,
                    _ = stopping.changed() => Err(EarlyEnd::Failed("the box is stopping".into())),
                },
                Err(refusal) => Err(EarlyEnd::Failed(refusal)),
            };
            answer.end(outcome).await;
        });
    }
}
