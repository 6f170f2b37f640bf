//! Turning a bucket's URI and the `AWS_*` variables into clients.

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key, S3ConditionalPut};
use object_store::{ClientOptions, HeaderMap, HeaderValue, RetryConfig};
use reqwest::Url;
use reqwest::header::IF_NONE_MATCH;

use crate::filestore::{Access, Bucket};
use crate::model::ParseError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const QUICK_TIMEOUT: Duration = Duration::from_secs(10);
/// SeaweedFS makes racing conditional writes queue, for some seconds each.
const STEADY_TIMEOUT: Duration = Duration::from_secs(120);
/// The clock runs while a part goes up, so this allows for a link of about 60 kbit/s.
const PATIENT_TIMEOUT: Duration = Duration::from_secs(3600);

pub struct Settings {
    /// Later ones win.
    values: Vec<(Key, String)>,
    has_keys: bool,
}

impl Settings {
    pub fn new(bucket: &Bucket, access: &Access) -> Result<Self, ParseError> {
        let known = |(name, value): (&String, &String)| {
            Some((name.to_ascii_lowercase().parse().ok()?, value.trim().to_owned()))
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
        values.iter().try_for_each(|(key, value)| check(*key, value))?;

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

    pub fn quick(&self) -> object_store::Result<AmazonS3> {
        let retry =
            RetryConfig { max_retries: 3, retry_timeout: CONNECT_TIMEOUT, ..Default::default() };
        self.client(ClientOptions::new().with_read_timeout(QUICK_TIMEOUT), retry)
    }

    pub fn steady(&self) -> object_store::Result<AmazonS3> {
        // A download may break and resume long after it began, so only the count limits retries.
        let retry = RetryConfig { retry_timeout: Duration::MAX, ..Default::default() };
        self.client(ClientOptions::new().with_read_timeout(STEADY_TIMEOUT), retry)
    }

    pub fn patient(&self) -> object_store::Result<AmazonS3> {
        let retry = RetryConfig { retry_timeout: PATIENT_TIMEOUT, ..Default::default() };
        self.client(ClientOptions::new().with_read_timeout(PATIENT_TIMEOUT), retry)
    }

    /// For completing a multipart upload only if its key is still free. object_store has no
    /// option for that, but signs and sends a client's default headers.
    pub fn never_replacing(&self) -> object_store::Result<AmazonS3> {
        let headers = HeaderMap::from_iter([(IF_NONE_MATCH, HeaderValue::from_static("*"))]);
        let options = ClientOptions::new().with_read_timeout(PATIENT_TIMEOUT);
        self.client(options.with_default_headers(headers), RetryConfig::default())
    }

    fn client(&self, options: ClientOptions, retry: RetryConfig) -> object_store::Result<AmazonS3> {
        let is_plain_http = self.server().starts_with("http://");
        let options = options
            .with_timeout_disabled()
            .with_connect_timeout(CONNECT_TIMEOUT)
            .with_allow_http(is_plain_http)
            .with_no_system_certificates(is_plain_http && self.has_keys);
        let builder = AmazonS3Builder::new().with_client_options(options).with_retry(retry);
        let builder = builder.with_disable_bulk_delete(true);
        let configure = |builder: AmazonS3Builder, (key, value): &(Key, String)| {
            builder.with_config(*key, value)
        };
        let builder = self.values.iter().fold(builder, configure);
        builder.with_conditional_put(S3ConditionalPut::ETagMatch).build()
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
