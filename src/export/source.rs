//! The blocks of all selected channels, in the order that an export's rows need them.

use super::block::{Block, Content};
use super::channel_content::ChannelContent;
use super::options::Shape;
use crate::archive::read::Skipped;

/// It logs and skips files that are unusable.
pub(super) struct BlockSource {
    pub channels: Vec<ChannelContent>,
    /// For each channel, the content that it will give next, if that has been read.
    upcoming: Vec<Option<Content>>,
    by_time: bool,
    pub skipped: Skipped,
}

impl BlockSource {
    pub fn new(channels: Vec<ChannelContent>, shape: Shape) -> Self {
        let upcoming = vec![None; channels.len()];
        Self { channels, upcoming, by_time: shape.wide, skipped: Skipped::default() }
    }

    /// Roughly the share that has been read, in thousandths.
    pub fn permille(&self) -> u64 {
        let shares = self.channels.iter().map(|content| content.reader.progress());
        (1000.0 * shares.sum::<f64>() / self.channels.len() as f64) as u64
    }

    /// Reads what a channel will give next, and returns whether it has any.
    fn read_ahead(&mut self, index: usize) -> bool {
        let content = &mut self.channels[index];
        if self.upcoming[index].is_none() && !content.has_ended {
            self.upcoming[index] = content.find_map(|read| self.skipped.note(read));
        }
        self.upcoming[index].is_some()
    }

    fn channel_with_earliest_content(&mut self) -> Option<usize> {
        let mut ready = Vec::new();
        for index in 0..self.channels.len() {
            if self.read_ahead(index) {
                ready.push(index);
            }
        }
        ready
            .into_iter()
            .min_by_key(|&index| self.upcoming[index].as_ref().map(Content::first_time))
    }

    fn first_unfinished_channel(&mut self) -> Option<usize> {
        let index = (0..self.channels.len()).find(|&index| self.read_ahead(index))?;
        if self.channels[index].reader.is_winding_down()
            && let Some(following) = self.channels.get_mut(index + 1)
        {
            following.reader.warm_up();
        }
        Some(index)
    }
}

impl Iterator for BlockSource {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let index = if self.by_time {
            self.channel_with_earliest_content()?
        } else {
            self.first_unfinished_channel()?
        };
        let content = self.upcoming[index].take()?;
        Some(Block { channel: self.channels[index].channel(), content })
    }
}
