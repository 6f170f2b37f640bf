//! Turning a bucket's URL and the `AWS_*` variables into object_store's clients.

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key, S3ConditionalPut};
use object_store::client::{HttpConnector, ReqwestConnector};
use object_store::{
    Certificate, ClientConfigKey, ClientOptions, HeaderMap, HeaderValue, RetryConfig,
};
use reqwest::Url;
use reqwest::header::IF_NONE_MATCH;

use super::link::{HttpLink, Traffic};
use super::retry::Patience;
use crate::model::{Reason, S3Access, S3Url, Setting, parse_duration};

/// Connecting includes looking up the name, where glibc waits 5 s for each DNS server that is dead.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(12);
const SHORT_TIMEOUT: Duration = Duration::from_secs(15);
const NORMAL_TIMEOUT: Duration = Duration::from_secs(120);

/// How long a request may make no progress, its retries included.
#[derive(Clone, Copy)]
pub enum Timeout {
    /// For a command's first request, so that a dead server shows within seconds.
    Short,
    Normal,
}

pub struct ClientSettings {
    /// Later ones win.
    values: Vec<(Key, String)>,
    has_keys: bool,
    read_timeout: Option<Duration>,
    authorities: Vec<Certificate>,
}

impl ClientSettings {
    pub fn new(bucket: &S3Url, access: &S3Access) -> Result<Self, Reason> {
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
        // object_store's own would cut an upload short, however well it moves.
        values.retain(|(key, _)| *key != Key::Client(ClientConfigKey::ReadTimeout));
        for (key, value) in &values {
            check(*key, value)?;
        }

        let is_set = |wanted| values.iter().any(|(key, _)| *key == wanted);
        let has_keys = is_set(Key::AccessKeyId) && is_set(Key::SecretAccessKey);
        // Left to itself, object_store would now ask the cloud's metadata address.
        if !has_keys && !access.instance_credentials {
            let text = "there are no keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
            return Err(Setting::InstanceCredentials.caused(text));
        }
        // This fails only if a provider is installed already, which serves as well.
        #[expect(deprecated, reason = "async-nats brings ring, and one such library is enough")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let variable = |name: &str| access.variables.get(name).map(String::as_str);
        let read_timeout = variable("AWS_READ_TIMEOUT").map(parse_duration).transpose();
        let read_timeout = read_timeout.map_err(|error| format!("AWS_READ_TIMEOUT: {error}"))?;
        let authorities = variable("AWS_CA_BUNDLE").map(read_authorities).transpose()?;
        Ok(Self { values, has_keys, read_timeout, authorities: authorities.unwrap_or_default() })
    }

    /// The endpoint, or a name for the default one.
    pub fn server(&self) -> &str {
        let last = |wanted| self.values.iter().rfind(|(key, _)| *key == wanted);
        last(Key::S3Endpoint).or(last(Key::Endpoint)).map_or("Amazon S3", |(_, endpoint)| endpoint)
    }

    pub fn patience(&self, timeout: Timeout) -> Patience {
        let limit = match timeout {
            Timeout::Short => SHORT_TIMEOUT,
            Timeout::Normal => NORMAL_TIMEOUT,
        };
        Patience::new(limit, self.read_timeout)
    }

    pub fn link(&self) -> object_store::Result<HttpLink> {
        let builder = self.builder(self.options(), Timeout::Short);
        let region = builder.get_config_value(&Key::Region);
        Ok(HttpLink {
            http: ReqwestConnector::default().connect(&self.options())?,
            region: region.unwrap_or_else(|| "us-east-1".to_owned()),
            credentials: builder.build()?.credentials().clone(),
            traffic: Traffic::default(),
        })
    }

    pub fn client(&self, link: &HttpLink, timeout: Timeout) -> object_store::Result<AmazonS3> {
        build_on(link, self.builder(self.options(), timeout))
    }

    /// For completing a multipart upload only if its key is still free. object_store has no
    /// option for that, but signs and sends a client's default headers.
    pub fn never_replacing(&self, link: &HttpLink) -> object_store::Result<AmazonS3> {
        let headers = HeaderMap::from_iter([(IF_NONE_MATCH, HeaderValue::from_static("*"))]);
        build_on(link, self.builder(self.options().with_default_headers(headers), Timeout::Normal))
    }

    fn options(&self) -> ClientOptions {
        let is_plain_http = self.server().starts_with("http://");
        let mut options = ClientOptions::new()
            .with_timeout_disabled()
            .with_connect_timeout(CONNECT_TIMEOUT)
            .with_allow_http(is_plain_http)
            .with_no_system_certificates(is_plain_http && self.has_keys);
        for (key, value) in &self.values {
            if let Key::Client(key) = key {
                options = options.with_config(*key, value);
            }
        }
        self.authorities.iter().cloned().fold(options, ClientOptions::with_root_certificate)
    }

    fn builder(&self, options: ClientOptions, timeout: Timeout) -> AmazonS3Builder {
        let usual = RetryConfig::default();
        let retry = match timeout {
            Timeout::Short => RetryConfig { max_retries: 3, retry_timeout: SHORT_TIMEOUT, ..usual },
            // A transfer may break long after it began, so only the count limits its retries.
            Timeout::Normal => RetryConfig { retry_timeout: Duration::MAX, ..usual },
        };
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

fn build_on(link: &HttpLink, builder: AmazonS3Builder) -> object_store::Result<AmazonS3> {
    builder.with_credentials(link.credentials.clone()).with_http_connector(link.clone()).build()
}

fn read_authorities(path: &str) -> Result<Vec<Certificate>, Reason> {
    let fault = |cause: String| Reason::from(format!("AWS_CA_BUNDLE names {path}, which {cause}"));
    let pem = std::fs::read(path).map_err(|error| fault(format!("cannot be read: {error}")))?;
    let authorities = Certificate::from_pem_bundle(&pem).ok().filter(|found| !found.is_empty());
    authorities.ok_or_else(|| fault("holds no certificate in PEM form".to_owned()))
}

/// object_store panics on a value that does not fit into a URL or a header.
fn check(key: Key, value: &str) -> Result<(), Reason> {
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
    Err(fault.into())
}
