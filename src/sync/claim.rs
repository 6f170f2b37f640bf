//! Which box may send a channel to a copy. The first that does so claims it.

use serde::{Deserialize, Serialize};

use super::comparison::{CopiedPart, Evidence, GroupComparison};
use super::group::{CopyListing, groups};
use super::receipts::{VERSION, to_json};
use super::report::{SyncFinding, SyncFindingKind};
use super::{ArchiveCopy, SyncError};
use crate::archive::Archive;
use crate::durable::parent;
use crate::model::{ChannelId, Digest, Sensor};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct ChannelClaim {
    version: u32,
    sender: Digest,
    /// Boxes with cloned disks have the same `sender`, and differ only in these.
    site: Option<String>,
    #[serde(rename = "box")]
    box_id: Option<String>,
}

impl ChannelClaim {
    fn is_of_same_box(&self, other: &Self) -> bool {
        let agree = |a: &Option<String>, b: &Option<String>| a.is_none() || b.is_none() || a == b;
        self.sender == other.sender
            && agree(&self.site, &other.site)
            && agree(&self.box_id, &other.box_id)
    }

    fn holder(&self) -> String {
        let names: Vec<_> = [&self.site, &self.box_id].into_iter().flatten().cloned().collect();
        if names.is_empty() { "an unnamed box".into() } else { names.join(" / ") }
    }
}

/// Claims `channel`, or says who has. `sensor` is that of its newest part.
pub(super) fn claim(
    own: &Archive,
    copy: &ArchiveCopy,
    channel: ChannelId,
    sensor: &Sensor,
) -> Result<Option<SyncFinding>, SyncError> {
    let name = format!("{}/{}.json", channel.asset, channel.channel);
    let path = copy.archive.state_path("claims").join(name);
    let Sensor { site, box_id, .. } = sensor.clone();
    let ours = ChannelClaim { version: VERSION, sender: copy.sender, site, box_id };
    // On S3, one listing shows this for all the channels of the asset.
    if copy.store.stated_digest(&path) == Some(Digest::of_bytes(&to_json(&ours))) {
        return Ok(None);
    }
    let mut held = copy.read_record::<ChannelClaim>(&path)?;
    if held.is_none() {
        copy.store.add(&path, to_json(&ours))?;
        // Another box may have been quicker.
        held = copy.read_record(&path)?;
    }
    // Parts that outlived their claim could be mixed with another box's.
    copy.store.make_durable(parent(&path))?;
    let Some(held) = held.filter(|held| !held.is_of_same_box(&ours)) else { return Ok(None) };
    if has_latest_copied_part(own, copy, channel)? {
        copy.store.replace(&path, to_json(&ours))?;
        return Ok(None);
    }
    let detail = format!(
        "another box ({}) sends {channel} there, so this one does not; give each box an asset \
         number of its own, or delete that file if this archive has moved or has taken the other's place",
        held.holder()
    );
    Ok(Some(SyncFinding::new(SyncFindingKind::Claimed, &path, detail)))
}

/// If so, this is the same archive as before, though it has been moved or its box renamed.
fn has_latest_copied_part(
    own: &Archive,
    copy: &ArchiveCopy,
    channel: ChannelId,
) -> Result<bool, SyncError> {
    for day in copy.archive.days(channel.asset)?.into_iter().rev() {
        let own_folder = own.folder(channel, day);
        let listing = CopyListing::of(copy, &own_folder, day)?;
        let Some(latest) = listing.files.into_iter().max_by_key(|file| file.span.end) else {
            continue;
        };
        let (parts, _) = own_folder.filed_parts();
        let groups = groups(&copy.archive.folder(channel, day), &parts, vec![latest.clone()]);
        let Some(group) = groups.iter().find(|group| !group.copied.is_empty()) else { break };
        let copied = GroupComparison::new(group, Evidence::DigestWillDo)?.copied(&latest)?;
        let is_ours = |copied: CopiedPart| {
            !copied.has_other_rows && group.own.iter().any(|own| own.sensor == copied.part.sensor)
        };
        return Ok(copied.is_ok_and(is_ours));
    }
    Ok(false)
}
