//! What `nsc` would make: an operator, an account with JetStream, and its users' credentials.

use data_encoding::BASE64URL_NOPAD;
use nkeys::KeyPair;
use serde_json::{Value, json};

pub struct Operator {
    key: KeyPair,
    account: KeyPair,
}

impl Operator {
    pub fn new() -> Self {
        Self { key: KeyPair::new_operator(), account: KeyPair::new_account() }
    }

    /// For a server that lets in this operator's users, and no one else.
    pub fn server_config(&self) -> String {
        let limits = json!({
            "subs": -1, "data": -1, "payload": -1, "conn": -1,
            "mem_storage": -1, "disk_storage": -1, "streams": -1, "consumer": -1,
        });
        let preload = |account: &KeyPair, claims| {
            format!("{}: \"{}\"", account.public_key(), jwt(&self.key, account, claims))
        };
        let system = KeyPair::new_account();
        format!(
            "operator: \"{}\"\nsystem_account: {}\nresolver: MEMORY\nresolver_preload {{ {}, {} }}",
            jwt(&self.key, &self.key, json!({"type": "operator"})),
            system.public_key(),
            preload(&system, json!({"type": "account"})),
            preload(&self.account, json!({"type": "account", "limits": limits})),
        )
    }

    /// The credentials file of a new user with the permissions that the manual lists, for the
    /// root `avenars`.
    pub fn credentials(&self) -> String {
        let user = KeyPair::new_user();
        let claims = json!({
            "type": "user", "subs": -1, "data": -1, "payload": -1,
            "pub": {"allow": ["avenars.>", "$JS.API.>", "_INBOX.>"]},
            "sub": {"allow": ["avenars.*.*.*.export.request", "_INBOX.>"]},
        });
        let block =
            |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n");
        block("NATS USER JWT", jwt(&self.account, &user, claims))
            + &block("USER NKEY SEED", user.seed().unwrap())
    }
}

fn jwt(issuer: &KeyPair, subject: &KeyPair, mut nats: Value) -> String {
    nats["version"] = 2.into();
    let header = json!({"typ": "JWT", "alg": "ed25519-nkey"});
    let claims = json!({"iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
    let signed = [header, claims].map(|json| BASE64URL_NOPAD.encode(json.to_string().as_bytes()));
    let signed = signed.join(".");
    format!("{signed}.{}", BASE64URL_NOPAD.encode(&issuer.sign(signed.as_bytes()).unwrap()))
}
