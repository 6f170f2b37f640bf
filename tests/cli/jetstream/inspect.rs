//! `checkpoint inspect`

use super::*;
use crate::support::json_lines;

impl Rig {
    fn inspect(&self, flags: &str) -> Finished {
        self.sandbox.sh(&format!("avdaq checkpoint inspect {flags}"))
    }

    fn verdicts(&self, code: i32) -> Vec<Value> {
        let rows = self.inspect(&format!("--json {}", self.server.flags())).exits(code, &[]);
        let verdict = |row: &Value| json!([row["status"], row["pending"], row["reason"]]);
        json_lines(&rows).iter().map(verdict).collect()
    }
}

#[test]
fn it_counts_what_waits_and_changes_nothing() {
    let rig = Rig::new(FUTURE);
    rig.publish(0..13);
    rig.archive("").ok();
    let snapshot = || rig.sandbox.sh("find parquet -printf '%p %s %T@\n' | sort").ok();
    let before = snapshot();

    let offline = &json_lines(&rig.inspect("--json").ok())[0];
    assert_eq!(offline["status"], "unchecked");
    for field in ["stream", "stream_created_unix_ns", "subject", "archived_through_seq"] {
        assert_eq!(offline[field], rig.checkpoint(8)[field]);
    }
    assert_eq!(rig.verdicts(0), [json!(["trusted", 3, null]), json!(["trusted", 3, null])]);
    let table = rig.inspect(&rig.server.flags()).ok();
    assert!(table.contains(&format!("{LIVE}.ch08       19  trusted        3")), "{table}");
    assert_eq!((snapshot(), rig.consumers()), (before, vec![]));
}

#[test]
fn it_says_why_a_checkpoint_is_not_trusted() {
    let rig = Rig::new(FUTURE);
    rig.publish(0..13);
    rig.archive("").ok();
    rig.write_bare_checkpoint(8, 19);
    rig.write_bare_checkpoint(9, 99);
    let rewound = json!(["untrusted", 4, "the stream was rewound below it, to 26"]);
    assert_eq!(rig.verdicts(3), [json!(["trusted", 3, null]), rewound]);

    rig.sandbox.write(&Rig::checkpoint_path(9), "");
    assert!(rig.inspect("").exits(3, &["1 checkpoint"]).contains("ch09.json"));
    rig.server.api("STREAM.DELETE.labjacks", Value::Null);
    assert_eq!(rig.verdicts(3)[0], json!(["untrusted", null, "there is no stream labjacks"]));
    rig.create_stream();
    rig.publish(20..32);
    let verdicts = rig.verdicts(3);
    assert_eq!(verdicts[0], json!(["untrusted", 12, "the stream's creation time has changed"]));
    assert_eq!(verdicts[1][0], "unreadable");
    rig.inspect("absent").exits(1, &["absent"]);
}
