//! A box's status for people, and as JSON Lines.

use std::io::{self, Write};

use avdaq::internal::status::{BoxName, BoxState, BoxStatus, ChannelStatus};
use bytesize::ByteSize;
use jiff::SignedDuration;
use serde::Serialize;

use crate::console::{TextTable, json_line, or_blank, or_dash, significant};
use crate::outcome::printable;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum JsonLine<'a> {
    Box(&'a BoxStatus),
    Channel {
        #[serde(flatten)]
        channel: &'a ChannelStatus,
        #[serde(flatten)]
        of_box: &'a BoxName,
    },
}

pub fn json(status: &BoxStatus, out: &mut impl Write) -> io::Result<()> {
    json_line(out, &JsonLine::Box(&BoxStatus { channels: Vec::new(), ..status.clone() }))?;
    let line = |channel| JsonLine::Channel { channel, of_box: &status.name };
    status.channels.iter().try_for_each(|channel| json_line(out, &line(channel)))
}

pub fn tables<'a>(
    boxes: impl Iterator<Item = &'a BoxStatus>,
    out: &mut impl Write,
) -> io::Result<()> {
    for (index, status) in boxes.enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        writeln!(out, "{}: {}", printable(&title(&status.name)), status.state.name())?;
        for problem in &status.problems {
            writeln!(out, "  problem: {}", printable(problem))?;
        }
        for fact in facts(status) {
            writeln!(out, "  {fact}")?;
        }
        if !status.channels.is_empty() {
            let mut table = TextTable::new([
                ">asset",
                "channel",
                "name?",
                "state",
                ">age",
                ">rate",
                ">mean",
                ">peak-to-peak",
                "unit",
            ]);
            status.channels.iter().for_each(|channel| table.push(cells(channel)));
            table.write(out)?;
        }
    }
    Ok(())
}

pub fn count_of_states(boxes: &[BoxStatus], out: &mut impl Write) -> io::Result<()> {
    let count = |state| boxes.iter().filter(|status| status.state == state).count();
    let counts = BoxState::ALL.map(|state| format!("{} {}", count(state), state.name()));
    writeln!(out, "\n{} boxes: {}", boxes.len(), counts.join(", "))
}

fn title(BoxName { site, box_id, source }: &BoxName) -> String {
    let names: Vec<_> = [site, box_id, source].into_iter().flatten().cloned().collect();
    if names.is_empty() { "unnamed box".into() } else { names.join(" / ") }
}

/// The facts about the box that are known.
fn facts(status: &BoxStatus) -> impl Iterator<Item = String> {
    let size = |bytes| ByteSize(bytes).display().si();
    let days = or_blank(status.days_left.map(|days| format!(", enough for {} days", days.floor())));
    let limit = status
        .stream_max_bytes
        .map_or(", with no limit".into(), |most| format!(" of {}", size(most)));
    let clock = |is_synced| if is_synced { "synchronised" } else { "not synchronised" };
    let facts = [
        status.disk_free_bytes.map(|free| format!("disk: {} free{days}", size(free))),
        status.clock_synced.map(|is_synced| format!("clock: {}", clock(is_synced))),
        status.spool_bytes.map(|bytes| format!("spool: {} undelivered", size(bytes))),
        status.stream_bytes.map(|bytes| format!("stream: {}{limit}", size(bytes))),
        status.unsynced_bytes.map(|bytes| format!("not copied off: {}", size(bytes))),
        status
            .last_sync_age_s
            .map(|seconds| format!("last sync that ended well: {} ago", age(seconds))),
        status.quarantined_files.map(|count| format!("quarantined files: {count}")),
    ];
    facts.into_iter().flatten()
}

fn age(seconds: f64) -> String {
    match seconds {
        ..60.0 => format!("{seconds:.1}s"),
        172_800.0.. => format!("{} days", (seconds / 86_400.0).floor()),
        _ => format!("{:#}", SignedDuration::from_secs(seconds as i64)),
    }
}

fn cells(channel: &ChannelStatus) -> [String; 9] {
    [
        channel.id.asset.0.to_string(),
        channel.id.channel.to_string(),
        or_blank(channel.name.as_ref()),
        channel.state.name().to_owned(),
        or_dash(channel.age_s.map(age)),
        or_dash(channel.rate_hz.map(|rate| format!("{} Hz", significant(rate, 6)))),
        or_dash(channel.mean.map(|mean| significant(mean, 5))),
        or_dash(channel.peak_to_peak.map(|span| significant(span, 4))),
        or_dash(channel.unit.as_ref()),
    ]
}
