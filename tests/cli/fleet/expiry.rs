//! nats-server 2.9 now and then fails to say that a request for messages has expired.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use super::*;
use crate::support::nats::NatsServer;

/// The port of a relay for one client, which never says so.
fn hide_expiries(server: &NatsServer) -> u16 {
    let (listener, far_port) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.port);
    let port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        let (near, far) = (listener.accept()?.0, TcpStream::connect(("127.0.0.1", far_port))?);
        let (mut requests, mut onward) = (near.try_clone()?, far.try_clone()?);
        thread::spawn(move || io::copy(&mut requests, &mut onward));
        relay_replies(BufReader::new(far), near)
    });
    port
}

fn relay_replies(mut server: impl BufRead, mut client: impl Write) -> io::Result<()> {
    let mut line = String::new();
    while server.read_line(&mut line)? > 0 {
        let mut body = Vec::new();
        if line.starts_with("MSG ") || line.starts_with("HMSG ") {
            let length: u64 = line.split_whitespace().last().unwrap().parse().unwrap();
            server.by_ref().take(length + 2).read_to_end(&mut body)?;
        }
        if !body.starts_with(b"NATS/1.0 408") {
            client.write_all(&[line.as_bytes(), &body].concat())?;
        }
        line.clear();
    }
    Ok(())
}

#[test]
fn a_follower_gets_on_without_being_told() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    let stream = format!("avdaq stream --device sim --rotate-secs 1 {}", server.flags());
    let _stream = sandbox.spawn(&stream);
    let relay = format!("127.0.0.1:{}", hide_expiries(&server));
    let _archive = sandbox.spawn(&format!("avdaq archive --nats --follow --server {relay}"));
    wait_for_a_window(&sandbox, "parquet");
}
