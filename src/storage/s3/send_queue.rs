//! Whether uploads are moving, by what the kernel still holds of them.
//!
//! A socket takes in minutes' worth of a modem's data at once, so writes to it show no progress.
//! reqwest keeps its sockets to itself, so this looks at all of the process's together.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// The bytes that the other end has yet to acknowledge, by the inode of each socket that has any.
#[derive(Default)]
pub struct SendQueues(BTreeMap<String, u64>);

impl SendQueues {
    /// Whether a queue that held something at the last call has changed since.
    pub fn have_moved(&mut self) -> bool {
        let now = own_queues();
        let has_moved = self.0.iter().any(|(socket, bytes)| now.get(socket) != Some(bytes));
        self.0 = now;
        has_moved
    }
}

fn own_queues() -> BTreeMap<String, u64> {
    let descriptors = fs::read_dir("/proc/self/fd").into_iter().flatten().flatten();
    let targets = descriptors.filter_map(|entry| fs::read_link(entry.path()).ok());
    let own: BTreeSet<_> = targets.map(|target| target.display().to_string()).collect();
    let tables = ["/proc/self/net/tcp", "/proc/self/net/tcp6"].map(fs::read_to_string);
    let rows = tables.iter().flatten().flat_map(|table| table.lines());
    rows.filter_map(queue_in).filter(|(socket, bytes)| *bytes > 0 && own.contains(socket)).collect()
}

/// Reads `tx_queue` and `inode` from the row of an established connection.
fn queue_in(row: &str) -> Option<(String, u64)> {
    let fields: Vec<_> = row.split_whitespace().collect();
    let [_, _, _, "01", queues, _, _, _, _, inode, ..] = fields[..] else { return None };
    let (unsent, _) = queues.split_once(':')?;
    Some((format!("socket:[{inode}]"), u64::from_str_radix(unsent, 16).ok()?))
}
