//! Writing a large object in parts, under a key that must be free.

use std::collections::VecDeque;

use object_store::multipart::{MultipartStore, PartId};
use object_store::path::Path;
use object_store::{MultipartId, PutMultipartOptions, PutPayload};
use tokio::task::JoinHandle;

use super::{ObjectWriter, S3Client, S3Error, Timeout};

/// The size of every part but the last.
pub const PART_BYTES: usize = 8 << 20;
const PARTS_IN_FLIGHT: usize = 3;
/// S3's own limit.
const MAX_PARTS: usize = 10_000;

/// An upload whose parts are sent while the caller reads the next. Its methods block.
///
/// It is aborted if it is dropped before it is complete.
pub struct MultipartUpload<'a> {
    client: &'a S3Client,
    writer: &'a ObjectWriter<'a>,
    key: &'a Path,
    id: MultipartId,
    sending: VecDeque<JoinHandle<object_store::Result<PartId>>>,
    sent: Vec<PartId>,
    is_complete: bool,
}

impl<'a> MultipartUpload<'a> {
    pub fn begin(writer: &'a ObjectWriter<'a>, key: &'a Path) -> Result<Self, S3Error> {
        let client = writer.client;
        let store = client.with(Timeout::Normal);
        let options = PutMultipartOptions::from(writer.attributes());
        let begin = || store.create_multipart_opts(key, options.clone());
        let begun = client.block_on(client.settings.patience(Timeout::Normal).repeat(begin));
        let id = begun.map_err(|error| client.failed(error))?;
        Ok(Self {
            client,
            writer,
            key,
            id,
            sending: VecDeque::new(),
            sent: Vec::new(),
            is_complete: false,
        })
    }

    /// Starts to send a part, after waiting if too many are under way.
    pub fn send(&mut self, part: Vec<u8>) -> Result<(), S3Error> {
        let index = self.sent.len() + self.sending.len();
        if index == MAX_PARTS {
            let limit = (MAX_PARTS * (PART_BYTES >> 20)) >> 10;
            return Err(self.client.error(format!("a blob can be {limit} GiB at most; split it")));
        }
        self.wait_until_sending(PARTS_IN_FLIGHT - 1)?;
        let store = self.client.with(Timeout::Normal).clone();
        let key = self.key.clone();
        let id = self.id.clone();
        let patience = self.client.settings.patience(Timeout::Normal).sending(part.len());
        let part = PutPayload::from(part);
        let request =
            async move { patience.repeat(|| store.put_part(&key, &id, index, part.clone())).await };
        self.sending.push_back(self.client.runtime.spawn(request));
        Ok(())
    }

    /// Makes the parts one object. It is an error if another writer has the key by now.
    pub fn complete(mut self) -> Result<(), S3Error> {
        self.wait_until_sending(0)?;
        self.client.block_on(self.join_parts()).map_err(|error| self.client.failed(error))?;
        self.is_complete = true;
        Ok(())
    }

    async fn join_parts(&self) -> object_store::Result<()> {
        let store = self.client.settings.never_replacing(&self.client.link)?;
        let complete = || store.complete_multipart(self.key, &self.id, self.sent.clone());
        self.writer.write_new(self.key, 0, complete).await
    }

    fn wait_until_sending(&mut self, at_most: usize) -> Result<(), S3Error> {
        while self.sending.len() > at_most
            && let Some(request) = self.sending.pop_front()
        {
            let part = self.client.block_on(async { request.await? });
            self.sent.push(part.map_err(|error| self.client.failed(error))?);
        }
        Ok(())
    }
}

impl Drop for MultipartUpload<'_> {
    fn drop(&mut self) {
        if self.is_complete {
            return;
        }
        for request in &self.sending {
            request.abort();
        }
        let store = self.client.with(Timeout::Short);
        let abort = || store.abort_multipart(self.key, &self.id);
        // If this fails, the parts stay until the bucket's lifecycle rule removes them.
        let _ = self.client.block_on(self.client.settings.patience(Timeout::Short).repeat(abort));
    }
}
