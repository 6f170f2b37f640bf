//! Turning a bucket's URL and the `AWS_*` variables into object_store's clients.

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key, S3ConditionalPut};
use object_store::{ClientOptions, HeaderMap, HeaderValue, RetryConfig};
use reqwest::Url;
use reqwest::header::IF_NONE_MATCH;

use crate::model::{BucketAccess, BucketUrl, ParseError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const SHORT_TIMEOUT: Duration = Duration::from_secs(10);
/// SeaweedFS makes racing conditional writes queue, for some seconds each.
const NORMAL_TIMEOUT: Duration = Duration::from_secs(120);
/// The clock runs while a part goes up, so this allows for a link of about 60 kbit/s.
const LONG_TIMEOUT: Duration = Duration::from_secs(3600);

/// How long a request waits for a server that says nothing.
#[derive(Clone, Copy)]
pub enum Timeout {
    /// For a command's first request, so that a dead server shows within seconds.
    Short,
    Normal,
    /// For sending content, which may take long through a modem.
    Long,
}

pub struct ClientSettings {
    /// Later ones win.
    values: Vec<(Key, String)>,
    has_keys: bool,
}

impl ClientSettings {
    pub fn new(bucket: &BucketUrl, access: &BucketAccess) -> Result<Self, ParseError> {
        let known = |(name, value): (&String, &String)| {
            let key = name.to_ascii_lowercase().parse().ok()?;
            Some((key, value.trim().to_owned()))
        };
        let mut variables: Vec<_> = access.variables.iter().collect();
        variables.sort();
        let mut values: Vec<_> = variables.into_iter().filter_map(known).collect();
        values.push((Key::Bucket, bucket.name.clone()));
        values.extend(bucket.region.clone().map(|region| (Key::Region, region)));
        values.extend(bucket.endpoint.clone().map(|endpoint| (Key::S3Endpoint, endpoint)));
        if let Some((id, secret)) = bucket.keys.clone() {
            values.retain(|(key, _)| *key != Key::Token);
            values.extend([(Key::AccessKeyId, id), (Key::SecretAccessKey, secret)]);
        }
        for (key, value) in &values {
            check(*key, value)?;
        }

        let is_set = |wanted| values.iter().any(|(key, _)| *key == wanted);
        let has_keys = is_set(Key::AccessKeyId) && is_set(Key::SecretAccessKey);
        // Left to itself, object_store would now ask the cloud's metadata address.
        if !has_keys && !access.instance_credentials {
            return Err(ParseError(
                "there are no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give \
                 --instance-credentials to use the role of this cloud machine"
                    .to_owned(),
            ));
        }
        // This fails only if a provider is installed already, which serves as well.
        #[expect(deprecated, reason = "async-nats brings ring, and one such library is enough")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        Ok(Self { values, has_keys })
    }

    /// The endpoint, or a name for the default one.
    pub fn server(&self) -> &str {
        let last = |wanted| self.values.iter().rfind(|(key, _)| *key == wanted);
        last(Key::S3Endpoint).or(last(Key::Endpoint)).map_or("Amazon S3", |(_, endpoint)| endpoint)
    }

    pub fn client(&self, timeout: Timeout) -> object_store::Result<AmazonS3> {
        let mut retry = RetryConfig::default();
        let read_timeout = match timeout {
            Timeout::Short => {
                retry.max_retries = 3;
                retry.retry_timeout = CONNECT_TIMEOUT;
                SHORT_TIMEOUT
            }
            Timeout::Normal => {
                // A download may break and resume long after it began, so only the count limits
                // its retries.
                retry.retry_timeout = Duration::MAX;
                NORMAL_TIMEOUT
            }
            Timeout::Long => {
                retry.retry_timeout = LONG_TIMEOUT;
                LONG_TIMEOUT
            }
        };
        self.builder(ClientOptions::new().with_read_timeout(read_timeout), retry).build()
    }

    /// Like [`Timeout::Long`], with further headers that are signed and sent with each request.
    pub fn uploading_with(&self, headers: HeaderMap) -> AmazonS3Builder {
        let options = ClientOptions::new().with_read_timeout(LONG_TIMEOUT);
        let retry = RetryConfig { retry_timeout: LONG_TIMEOUT, ..RetryConfig::default() };
        self.builder(options.with_default_headers(headers), retry)
    }

    /// For completing a multipart upload only if its key is still free. object_store has no
    /// option for that, but signs and sends a client's default headers.
    pub fn never_replacing(&self) -> object_store::Result<AmazonS3> {
        let headers = HeaderMap::from_iter([(IF_NONE_MATCH, HeaderValue::from_static("*"))]);
        let options = ClientOptions::new().with_read_timeout(LONG_TIMEOUT);
        self.builder(options.with_default_headers(headers), RetryConfig::default()).build()
    }

    fn builder(&self, options: ClientOptions, retry: RetryConfig) -> AmazonS3Builder {
        let is_plain_http = self.server().starts_with("http://");
        let options = options
            .with_timeout_disabled()
            .with_connect_timeout(CONNECT_TIMEOUT)
            .with_allow_http(is_plain_http)
            .with_no_system_certificates(is_plain_http && self.has_keys);
        let mut builder = AmazonS3Builder::new()
            .with_client_options(options)
            .with_retry(retry)
            .with_disable_bulk_delete(true);
        for (key, value) in &self.values {
            builder = builder.with_config(*key, value);
        }
        builder.with_conditional_put(S3ConditionalPut::ETagMatch)
    }
}

/// object_store panics on a value that does not fit into a URL or a header.
fn check(key: Key, value: &str) -> Result<(), ParseError> {
    let is_plain =
        |marks: &str| value.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c));
    let is_web = |url: Url| value.starts_with(&format!("{}://", url.scheme())) && url.has_host();
    let fault = match key {
        Key::Endpoint | Key::S3Endpoint | Key::MetadataEndpoint | Key::StsEndpoint
            if !(value.starts_with("http")
                && is_plain("-._~:/[]")
                && Url::parse(value).is_ok_and(is_web)) =>
        {
            format!("the endpoint {value:?} is not a URL such as https://HOST:PORT")
        }
        Key::Region | Key::DefaultRegion if !is_plain("-_") => {
            format!("the region {value:?} is not a name such as us-east-1")
        }
        Key::AccessKeyId | Key::Token if !value.chars().all(|c| c.is_ascii_graphic()) => {
            format!("{} holds a character that no key has", key.as_ref().to_ascii_uppercase())
        }
        _ => return Ok(()),
    };
    Err(ParseError(fault))
}
