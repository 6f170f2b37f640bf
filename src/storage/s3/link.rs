//! The HTTP layer below object_store. It counts bytes, adds checksums, and refuses a reply that
//! is not S3's, such as the page of a modem whose SIM has run out.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use http_body_util::BodyExt;
use md5::{Digest, Md5};
use object_store::aws::{AwsAuthorizer, AwsCredentialProvider};
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
    HttpResponseBody, HttpService,
};
use object_store::{ClientOptions, HeaderMap, HeaderValue};
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, ETAG, IF_NONE_MATCH};
use reqwest::{Method, StatusCode};

use super::error::LinkFault;
use super::retry::note_progress;

/// About what the first lines of a request and its reply take, and the headers that reqwest adds.
const UNSEEN_BYTES: usize = 90;

/// All clones share their connections, since a new one costs a modem a TLS handshake.
#[derive(Debug, Clone)]
pub struct HttpLink {
    pub http: HttpClient,
    pub credentials: AwsCredentialProvider,
    pub region: String,
    pub traffic: Traffic,
}

/// The bytes of requests and replies, without those of TCP and TLS.
#[derive(Debug, Clone, Default)]
pub struct Traffic(Arc<AtomicU64>);

impl Traffic {
    pub fn bytes(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    fn add(&self, bytes: usize) {
        self.0.fetch_add(bytes as u64, Ordering::Relaxed);
    }

    fn take_back(&self, bytes: usize) {
        self.0.fetch_sub(bytes as u64, Ordering::Relaxed);
    }
}

impl HttpConnector for HttpLink {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for HttpLink {
    async fn call(&self, mut request: HttpRequest) -> Result<HttpResponse, HttpError> {
        if request.method() == Method::PUT {
            add_checksum(&mut request).await?;
            let signed = self.sign_again(&mut request).await;
            signed.map_err(|error| HttpError::new(HttpErrorKind::Unknown, error))?;
        }
        let expected = ExpectedReply::of(&request);
        let is_conditional = request.headers().contains_key(IF_NONE_MATCH);
        let reply = self.exchange(request).await?;
        // object_store would repeat this, as it does any 5xx.
        if is_conditional && reply.status() == StatusCode::NOT_IMPLEMENTED {
            return Err(LinkFault::NoConditionalWrites.into());
        }
        expected.check(reply).await
    }
}

impl HttpLink {
    /// A request that breaks off counts in full, since there is no telling how much of it left.
    async fn exchange(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let head = UNSEEN_BYTES + request.uri().to_string().len() + size_of(request.headers());
        let sent = head + request.body().content_length();
        self.traffic.add(sent);
        let reply = self.http.execute(request).await.inspect_err(|error| {
            if error.kind() == HttpErrorKind::Connect {
                self.traffic.take_back(sent);
            }
        })?;
        self.traffic.add(size_of(reply.headers()));
        let (traffic, is_success) = (self.traffic.clone(), reply.status().is_success());
        Ok(reply.map(|body| {
            HttpResponseBody::new(body.map_frame(move |frame| {
                traffic.add(frame.data_ref().map_or(0, |data| data.len()));
                if is_success {
                    note_progress();
                }
                frame
            }))
        }))
    }

    /// Brings the checksum under the signature. That also renews its time, which object_store
    /// keeps for a retry, though a slow upload can outlast the 15 minutes that S3 allows.
    async fn sign_again(&self, request: &mut HttpRequest) -> object_store::Result<()> {
        let headers = request.headers();
        // The keys of an S3 Express session are known to object_store alone.
        if !headers.contains_key(AUTHORIZATION) || headers.contains_key("x-amz-s3session-token") {
            return Ok(());
        }
        let sha256 = headers.get("x-amz-content-sha256").and_then(|text| hex::decode(text).ok());
        let credential = self.credentials.get_credential().await?;
        AwsAuthorizer::new(&credential, "s3", &self.region)
            .with_sign_payload(sha256.is_some())
            .try_authorize(request, sha256.as_deref())
    }
}

/// SeaweedFS stores content that matches none of its SHA-256 headers, but it honours `Content-MD5`,
/// for which object_store has no option.
async fn add_checksum(request: &mut HttpRequest) -> Result<(), HttpError> {
    let content = request.body().clone().collect().await?.to_bytes();
    let md5 = BASE64_STANDARD.encode(Md5::digest(content));
    let md5 = HeaderValue::try_from(md5).expect("Base64 fits a header");
    request.headers_mut().insert("content-md5", md5);
    Ok(())
}

fn size_of(headers: &HeaderMap) -> usize {
    headers.iter().map(|(name, value)| name.as_str().len() + value.len() + ": \r\n".len()).sum()
}

/// What S3 answers to a request that succeeds.
#[derive(Clone, Copy, PartialEq)]
enum ExpectedReply {
    Listing,
    Object,
    /// An object that is named as a web page, and so may be one.
    Page,
    EmptyBody,
    /// object_store checks these itself.
    MultipartResult,
}

impl ExpectedReply {
    fn of(request: &HttpRequest) -> Self {
        let (path, query) = (request.uri().path(), request.uri().query().unwrap_or_default());
        match *request.method() {
            Method::PUT | Method::DELETE => Self::EmptyBody,
            Method::POST => Self::MultipartResult,
            _ if query.split('&').any(|pair| pair == "list-type=2") => Self::Listing,
            _ if path.ends_with(".html") || path.ends_with(".htm") => Self::Page,
            _ => Self::Object,
        }
    }

    /// Checks the replies that say something about the bucket: a success, and "not found".
    async fn check(self, reply: HttpResponse) -> Result<HttpResponse, HttpError> {
        let (head, body) = reply.into_parts();
        let is_success = head.status.is_success();
        let is_html = is_foreign_html(&head.headers);
        let not_s3 = || HttpError::from(LinkFault::NotS3(head.status));
        if is_success && matches!(self, Self::Object | Self::Page) {
            if !head.headers.contains_key(ETAG) || (is_html && self == Self::Object) {
                return Err(not_s3());
            }
            return Ok(HttpResponse::from_parts(head, body));
        }
        let body = body.bytes().await?;
        let holds = |text: &str| memchr::memmem::find(&body, text.as_bytes()).is_some();
        let is_of_s3 = match self {
            _ if head.status == StatusCode::NOT_FOUND => {
                holds("<Code>") || (body.is_empty() && !is_html)
            }
            _ if !is_success => true,
            Self::Listing => holds("ListBucketResult"),
            Self::EmptyBody => body.trim_ascii().is_empty() && !is_html,
            _ => !is_html,
        };
        if !is_of_s3 {
            return Err(not_s3());
        }
        Ok(HttpResponse::from_parts(head, body.into()))
    }
}

/// Some S3 servers call an empty reply HTML, but they add headers of S3's own.
fn is_foreign_html(headers: &HeaderMap) -> bool {
    headers.get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"))
        && !headers.keys().any(|name| name.as_str().starts_with("x-amz-"))
}
