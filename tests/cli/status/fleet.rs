//! `status --nats`

use async_nats::HeaderMap;
use futures_util::StreamExt;

use super::*;
use crate::fleet::leaf::Fleet;
use crate::support::Running;

fn document(number: usize) -> String {
    json!({"site_id": "a7", "box_id": format!("box{number:02}"), "source_id": "t7"}).to_string()
}

fn serve(sandbox: &Sandbox, server: &NatsServer, number: usize) -> Running {
    let names = format!("--site a7 --box box{number:02} --source t7");
    let serve = sandbox.spawn(&format!("{} avdaq serve {} {names}", *SYNCED, server.flags()));
    serve.wait_for_stderr("serving");
    serve
}

fn boxes(json: &str) -> Vec<String> {
    let boxes = json_lines(json).into_iter().filter(|line| line["type"] == "box");
    boxes.map(|line| format!("{} {}", line["box"], line["state"]).replace('"', "")).collect()
}

#[test]
fn of_twenty_boxes_the_one_behind_a_cut_link_is_silent() {
    let (sandbox, Fleet { hub, mut link, leaf }) = (Sandbox::new(), Fleet::start());
    store(&sandbox, 8, 0, ["1", "2"]);
    let server_of = |number| if number == 7 { &leaf } else { &hub };
    let _boxes: Vec<_> = (0..20).map(|number| serve(&sandbox, server_of(number), number)).collect();
    // The others are known only by their answers.
    for number in 0..10 {
        hub.put_config(&format!("a7.box{number:02}.t7.config"), &document(number));
    }
    let ask = |names: &str| status(&sandbox, &format!("--json {} {names}", hub.flags()));
    let seventh = "--site a7 --box box07 --source t7";
    wait_until("the link is up", || ask(seventh).status.success());
    let mut expected: Vec<_> = (0..20).map(|number| format!("box{number:02} ok")).collect();
    assert_eq!(boxes(&ask("").ok()), expected);

    link.cut();
    expected[7] = "box07 silent".into();
    assert_eq!(boxes(&ask("").exits(3, &[])), expected);
    assert_eq!(boxes(&ask(seventh).exits(3, &[])), ["box07 silent"]);
    assert_eq!(boxes(&ask("--box BOX12").ok()), ["box12 ok"]);
}

#[test]
fn an_old_box_and_one_whose_document_is_broken_stay_on_the_list() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    status(&sandbox, &server.flags()).exits(3, &["no box has answered"]);
    server.put_config("a7.box00.t7.config", &document(0));
    server.put_config("a7.box01.t7.config", "{");
    // avdaq 0.1.0 and avena-rs both refuse what is no export request.
    let listed = server.with_client(async |client| {
        let mut requests = client.subscribe("avenars.a7.box00.t7.export.request").await.unwrap();
        client.flush().await.unwrap();
        let asking = sandbox.spawn(&format!("avdaq status --json {}", server.flags()));
        let inbox = requests.next().await.unwrap().reply.unwrap();
        let mut headers = HeaderMap::new();
        headers.insert("Avena-Export-Frame", "error");
        let error = r#"{"type":"error","message":"missing field `asset`"}"#;
        client.publish_with_headers(inbox, headers, error.into()).await.unwrap();
        client.flush().await.unwrap();
        asking.wait().exits(3, &[])
    });
    assert_eq!(boxes(&listed), ["box00 attention", "box01 silent"]);
    for problem in ["before 0.2.0", "delete its key a7.box01.t7.config", "is no config"] {
        assert!(listed.contains(problem), "{listed}");
    }
}

#[test]
fn two_boxes_with_the_same_names_do_not_hide_each_other() {
    let (sandbox, server) = (Sandbox::new(), NatsServer::start());
    store(&sandbox, 8, 0, ["1", "2"]);
    let _boxes = [1, 1, 2].map(|number| serve(&sandbox, &server, number));
    let shown = status(&sandbox, &server.flags()).exits(3, &[]);
    assert!(shown.contains("box01 / t7: attention\n  problem: another `avdaq serve`"), "{shown}");
    assert!(shown.ends_with("2 boxes: 1 ok, 1 attention, 0 silent\n"), "{shown}");
}

#[test]
fn the_office_sees_a_config_that_the_device_refuses_and_the_box_knows_its_own() {
    let (sandbox, server, key) = (Sandbox::new(), NatsServer::start(), "a7.b1.asset001.config");
    let push = |rate: u32, is_on: bool| {
        let settings =
            json!({"channels_enabled": [8], "scan_rate_hz": rate, "labjack_on_off": is_on});
        let document = json!({"site_id": "a7", "box_id": "b1", "sensor_settings": settings});
        server.put_config(key, &document.to_string());
    };
    push(1000, true);
    let source = format!("--config-key {key} {}", server.flags());
    let device = format!("LJM_PATH='{}' STAND_IN_VOLTS=1 STAND_IN_TOP_RATE=1500", stand_in("ljm"));
    sandbox.sh("mkdir parquet").ok();
    let stream = sandbox.spawn(&format!("{device} avdaq stream {source}"));
    let _archive = sandbox.spawn(&format!("avdaq archive --follow {source}"));
    let _serve = sandbox.spawn(&format!("{} avdaq serve {source}", *SYNCED));
    let says = |text: &str| status(&sandbox, &source).stdout.contains(text);
    wait_until("it records", || says("a7 / b1 / asset001: ok"));

    push(2000, true);
    stream.wait_for_stderr("going back to the last config that worked");
    wait_until("the office knows", || says("is not in force"));
    push(1000, false);
    wait_until("it is off", || says("switched off") && !says("is not in force"));
    let on_the_box = sandbox.sh(&format!("CFG_KEY={key} avdaq status")).exits(3, &[]);
    assert!(on_the_box.contains("switched off"), "{on_the_box}");
}
