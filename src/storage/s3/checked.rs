//! Uploads that the server checks against their MD5.
//!
//! SeaweedFS stores content that matches none of its SHA-256 headers, but it honours `Content-MD5`.
//! object_store can send that only as a client's default header, so each upload has its own client.

use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use md5::{Digest, Md5};
use object_store::aws::{AmazonS3, AwsCredentialProvider};
use object_store::client::{HttpClient, HttpConnector, ReqwestConnector};
use object_store::{ClientOptions, HeaderMap, HeaderValue, Result};

use super::settings::ClientSettings;

/// Lets those clients share their connections, since a new one costs a modem a TLS handshake.
#[derive(Debug, Clone, Default)]
pub(super) struct SharedConnections(Arc<OnceLock<HttpClient>>);

impl HttpConnector for SharedConnections {
    fn connect(&self, options: &ClientOptions) -> Result<HttpClient> {
        if let Some(client) = self.0.get() {
            return Ok(client.clone());
        }
        let options = options.clone().with_default_headers(HeaderMap::new());
        let client = ReqwestConnector::default().connect(&options)?;
        Ok(self.0.get_or_init(|| client).clone())
    }
}

impl SharedConnections {
    /// A client for uploading `content`, and nothing else.
    pub fn client_for(
        &self,
        content: &[u8],
        settings: &ClientSettings,
        credentials: AwsCredentialProvider,
    ) -> Result<AmazonS3> {
        let md5 = BASE64_STANDARD.encode(Md5::digest(content));
        let mut headers = HeaderMap::new();
        headers.insert("content-md5", HeaderValue::try_from(md5).expect("Base64 fits a header"));
        let builder = settings.uploading_with(headers).with_credentials(credentials);
        builder.with_http_connector(self.clone()).build()
    }
}
