//! Which keys are used, and who is asked for them. One local server stands in for both the bucket
//! and the metadata service, so nothing here can reach a real one.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use crate::support::{Finished, Sandbox};

const KEYS: &str = "AWS_ACCESS_KEY_ID=GIVEN AWS_SECRET_ACCESS_KEY=secret";

/// Runs `ls`, and returns also the heads of the requests that it made.
fn ls(variables: &str, flags: &str) -> (Finished, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let requests = Arc::new(Mutex::new(String::new()));
    let log = Arc::clone(&requests);
    std::thread::spawn(move || listener.incoming().for_each(|peer| answer(&peer.unwrap(), &log)));
    let finished = Sandbox::new().sh(&format!(
        "AWS_ENDPOINT_URL={url} AWS_METADATA_ENDPOINT={url} {variables} \
         avdaq filestore ls --backend s3://lab {flags}"
    ));
    (finished, requests.lock().unwrap().clone())
}

fn answer(mut peer: &TcpStream, log: &Mutex<String>) {
    let lines = BufReader::new(peer).lines().map(Result::unwrap);
    let head: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
    *log.lock().unwrap() += &head.join("\n");
    let body = match head[0].split(' ').nth(1).unwrap() {
        "/latest/api/token" => "token",
        "/latest/meta-data/iam/security-credentials/" => "role",
        "/latest/meta-data/iam/security-credentials/role" => {
            r#"{"AccessKeyId": "LENT", "SecretAccessKey": "s", "Token": "t",
                "Expiration": "2100-01-01T00:00:00Z"}"#
        }
        _ => "<ListBucketResult></ListBucketResult>",
    };
    let length = body.len();
    write!(peer, "HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}")
        .unwrap();
}

#[test]
fn without_keys_it_says_what_to_set_and_asks_no_one() {
    for variables in ["", "AWS_ACCESS_KEY_ID=half", "AWS_ACCESS_KEY_ID= AWS_SECRET_ACCESS_KEY="] {
        let (finished, requests) = ls(variables, "");
        finished
            .exits(1, &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "--instance-credentials"]);
        assert_eq!(requests, "");
    }
}

#[test]
fn instance_credentials_are_used_when_asked_for() {
    for (variables, flags) in [("", "--instance-credentials"), ("AVDAQ_INSTANCE_CREDENTIALS=1", "")]
    {
        let (finished, requests) = ls(variables, flags);
        finished.ok();
        assert!(requests.contains("Credential=LENT/"), "{requests}");
    }
}

#[test]
fn keys_that_are_set_come_first() {
    let (finished, requests) = ls(KEYS, "--instance-credentials");
    finished.ok();
    assert!(requests.contains("Credential=GIVEN/") && !requests.contains("/latest/"), "{requests}");
}

#[test]
fn a_value_that_fits_no_request_is_named() {
    for (variable, cause) in [
        ("AWS_ENDPOINT_URL=${AWS_ENDPOINT_URL#http://}", "the endpoint"),
        ("AWS_REGION='us east'", "the region"),
        (r"AWS_SESSION_TOKEN=$'a\nb'", "AWS_SESSION_TOKEN"),
    ] {
        let (finished, requests) = ls(&format!("{KEYS} {variable}"), "");
        finished.exits(1, &[cause]);
        assert_eq!(requests, "");
    }
}
