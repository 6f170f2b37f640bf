//! Server addresses, with the secrets that they may hold kept apart.

use std::fmt;
use std::str::FromStr;

use async_nats::{Auth, ServerAddr};

use crate::model::ParseError;

/// `nats://a:4222,tls://user:password@b`. Displays without user, password or token.
#[derive(Clone)]
pub struct Urls {
    pub(super) addresses: Vec<ServerAddr>,
    /// A user and a password, or a token alone. The first one given serves for all addresses.
    login: Option<(String, Option<String>)>,
    /// The name that each must have a certificate for, if not its own.
    pub(super) tls_name: Option<String>,
}

impl Urls {
    /// async-nats itself ignores a login in a URL.
    pub(super) fn login(&self) -> Auth {
        let mut auth = Auth::new();
        match self.login.clone() {
            Some((user, Some(password))) => {
                (auth.username, auth.password) = (Some(user), Some(password));
            }
            Some((token, None)) => auth.token = Some(token),
            None => {}
        }
        auth
    }

    /// The members that a cluster reached through `self` has named, if any. They come as bare IP
    /// addresses, so they keep our TLS, and are verified under the name that we were given.
    pub(super) fn of_members(&self, members: &[String], has_tls: bool) -> Option<Self> {
        let addresses: Vec<_> = members.iter().filter_map(|member| member.parse().ok()).collect();
        let has_tls = has_tls || self.addresses.iter().any(ServerAddr::tls_required);
        let given = has_tls.then(|| self.addresses[0].host().to_owned());
        let (login, tls_name) = (self.login.clone(), self.tls_name.clone().or(given));
        (!addresses.is_empty()).then_some(Self { addresses, login, tls_name })
    }
}

impl FromStr for Urls {
    type Err = ParseError;

    /// An error never quotes `text`: in a malformed URL, any piece could be the password.
    fn from_str(text: &str) -> Result<Self, ParseError> {
        let malformed = || {
            let form = "nats://HOST:PORT or tls://HOST:PORT, with commas between several";
            ParseError(format!("it is not {form}; in a password, write a comma as %2C"))
        };
        let mut urls = Self { addresses: Vec::new(), login: None, tls_name: None };
        for url in text.split(',').map(str::trim).filter(|url| !url.is_empty()) {
            // A login with no scheme before it may be the rest of a password that had a comma.
            if url.contains('@') && !url.contains("://") && !urls.addresses.is_empty() {
                return Err(malformed());
            }
            let (scheme, rest) = url.split_once("://").unwrap_or(("nats", url));
            let (login, host) = rest.rsplit_once('@').unwrap_or(("", rest));
            let address: ServerAddr =
                format!("{scheme}://{host}").parse().map_err(|_| malformed())?;
            if address.host().is_empty() || address.is_websocket() {
                return Err(malformed());
            }
            urls.addresses.push(address);
            if urls.login.is_none() && !login.is_empty() {
                let mut pieces = login.splitn(2, ':').map(percent_decoded);
                urls.login = pieces.next().map(|user| (user, pieces.next()));
            }
        }
        if urls.addresses.is_empty() { Err(malformed()) } else { Ok(urls) }
    }
}

fn percent_decoded(text: &str) -> String {
    let mut pieces = text.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| hex::decode(digits).ok()) {
            Some(byte) => bytes.extend(byte.into_iter().chain(piece.bytes().skip(2))),
            None => bytes.extend(format!("%{piece}").bytes()),
        }
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

impl fmt::Display for Urls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let urls: Vec<_> = self.addresses.iter().map(ServerAddr::as_url_str).collect();
        f.write_str(&urls.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_login_is_taken_out_of_the_urls() {
        let urls: Urls = "tls://me:p%2Cs/s@w%rd@one:1, two".parse().unwrap();
        assert_eq!(urls.to_string(), "tls://one:1,nats://two");
        assert_eq!(urls.login, Some(("me".into(), Some("p,s/s@w%rd".into()))));
        assert_eq!("t0ken@one".parse::<Urls>().unwrap().login, Some(("t0ken".into(), None)));
    }

    #[test]
    fn the_members_of_a_cluster_keep_the_login_and_the_name_for_tls() {
        let members = ["10.0.0.2:4222".to_owned()];
        let of = |urls: &Urls| urls.of_members(&members, false).unwrap();
        let twice_removed = of(&of(&"tls://t0ken@hub".parse().unwrap()));
        assert_eq!(twice_removed.to_string(), "nats://10.0.0.2:4222");
        assert_eq!(twice_removed.tls_name.as_deref(), Some("hub"));
        assert_eq!(twice_removed.login, Some(("t0ken".into(), None)));
        assert_eq!(of(&"hub".parse().unwrap()).tls_name, None);
    }

    #[test]
    fn a_malformed_url_is_not_quoted() {
        for text in ["http://me:secret@one", "me:secret", "nats://secret,secret@one", "x:secret@"] {
            let error = text.parse::<Urls>().err().expect(text).to_string();
            assert!(!error.contains("secret"), "{error}");
        }
    }
}
