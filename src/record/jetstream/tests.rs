//! The recorder against a stream in memory and a disk that forgets.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use async_nats::HeaderMap;

use super::checkpoint::{LastSample, StreamPosition};
use super::labels::Labels;
use super::recorder::Recorder;
use super::source::StreamLookup;
use super::*;
use crate::archive::Archive;
use crate::archive::frames::encode_scan;
use crate::archive::testing::{linear, scan, stored_rows};
use crate::durable::Lock;
use crate::durable::faulty::{FaultyDisk, SyncKind, seeds};
use crate::model::{ChannelId, Config, Day, Label, Nanos, Overrides, SECOND, Scan, Window};
use crate::nats::{LABEL_HEADER, Lookup, StoredMessage, StreamState, Subjects, encode_label};

type SampleSet = BTreeSet<(ChannelId, Nanos, u64)>;

const CHANNELS: [u8; 2] = [8, 9];

/// Half a second. Every fourth read straddles two windows, and the sixth midnight.
fn read(number: u64) -> Scan {
    let first = 86_397 * SECOND + number as Nanos * SECOND / 2 + SECOND / 4;
    Scan { sequence: number, ..scan(first, SECOND / 10, 5) }
}

/// A stream, and a publisher that sends again whatever the server loses.
#[derive(Default)]
struct FakeStream {
    created: Nanos,
    clock: Nanos,
    keeps_time: bool,
    messages: Vec<(u64, StoredMessage)>,
    /// How many messages retention has removed.
    removed: usize,
    reads: u64,
    sent: SampleSet,
}

impl FakeStream {
    fn publish(&mut self, number: u64, channel: u8) {
        let (scan, channel) = (read(number), ChannelId::new(1, channel));
        let (window, calibration) =
            (Window::from_secs(2).unwrap(), linear((1 + number / 9) as f64));
        let mut headers = HeaderMap::new();
        headers.insert(LABEL_HEADER, encode_label(&Label::new(channel, window, calibration)));
        self.sent
            .extend(scan.samples().iter().map(|(time, volts)| (channel, time, volts.to_bits())));
        self.clock += 1000;
        let message = StoredMessage {
            subject: Subjects::of(&Config::default()).live(channel.channel).into(),
            sequence: self.messages.len() as u64 + 1,
            time: self.clock,
            headers: Some(headers),
            payload: encode_scan(&scan).into(),
        };
        self.messages.push((number, message));
    }

    fn sample(&mut self, reads: u64) {
        for number in self.reads..self.reads + reads {
            CHANNELS.into_iter().for_each(|channel| self.publish(number, channel));
        }
        self.reads += reads;
    }

    /// A power cut at the server. New messages may get ahead of those that are sent again, or
    /// else its clock may have gone back.
    fn lose_tail(&mut self, count: usize, rng: &mut fastrand::Rng) {
        let lost = self.messages.split_off(self.messages.len().saturating_sub(count));
        if self.keeps_time {
            self.sample(rng.u64(..3));
        } else {
            self.clock -= 50_001;
        }
        for (number, message) in lost {
            self.publish(number, message.subject[message.subject.len() - 2..].parse().unwrap());
        }
    }

    fn after(&self, sequence: u64) -> impl DoubleEndedIterator<Item = &StoredMessage> {
        self.messages.iter().skip(self.removed.max(sequence as usize)).map(|(_, message)| message)
    }
}

impl StreamLookup for FakeStream {
    fn state(&self, _: &str) -> Result<StreamState, NatsError> {
        let subjects = self.after(0).map(|message| (message.subject.to_string(), 1));
        Ok(StreamState {
            created: self.created,
            first: self.removed as u64 + 1,
            last: self.messages.len() as u64,
            subjects: BTreeMap::from_iter(subjects),
            ..StreamState::default()
        })
    }

    fn message(&self, lookup: Lookup<'_>) -> Result<Option<StoredMessage>, NatsError> {
        let found = match lookup {
            Lookup::At(sequence) => self.after(0).find(|found| found.sequence == sequence),
            Lookup::From(from, on) => self.after(from - 1).find(|found| &*found.subject == on),
            Lookup::Last(on) => self.after(0).rfind(|found| &*found.subject == on),
        };
        Ok(found.cloned())
    }
}

struct TestArchiver {
    recorder: Recorder,
    labels: Labels,
}

impl TestArchiver {
    fn start(archive: &Archive) -> Result<Self, ConsumeError> {
        let labels = Labels::fixed(Config::default(), &Overrides::default());
        let recorder = Recorder::new(archive, &Checkpoints::new(archive, None), labels.source())?;
        Ok(Self { recorder, labels })
    }

    /// Attaches, takes up to `limit` messages and saves. Returns how many it took.
    fn read(&mut self, stream: &FakeStream, limit: usize) -> Result<usize, ConsumeError> {
        self.recorder.attach(stream, stream.state("")?, &self.labels.assets())?;
        let messages = stream.after(self.recorder.read_through).take(limit);
        let taken = messages.map(|message| self.recorder.take(message, &mut self.labels)).count();
        self.recorder.announce()?;
        Ok(self.recorder.save().map(|()| taken)?)
    }

    fn flush(archive: &Archive, stream: &FakeStream) -> Self {
        let mut archiver = Self::start(archive).unwrap();
        archiver.read(stream, usize::MAX).unwrap();
        archiver.recorder.close_all();
        archiver.recorder.save().unwrap();
        archiver
    }
}

fn inject_fault(
    stream: &mut FakeStream,
    archive: &Archive,
    faulty: &FaultyDisk,
    rng: &mut fastrand::Rng,
) {
    let checkpoints = Checkpoints::new(archive, None).files(None).unwrap();
    match rng.u8(..12) {
        0 | 1 => stream.lose_tail(rng.usize(..12), rng),
        2 => stream.created += 1,
        3 => {
            stream.created += 1;
            stream.lose_tail(usize::MAX, rng);
        }
        4 => checkpoints.iter().for_each(|file| drop(faulty.disk().remove(file))),
        5 => drop(rng.choice(&checkpoints).map(|file| faulty.disk().replace(file, b"{\"str"))),
        _ => {}
    }
}

/// Locks a folder, if it exists.
fn lock(archive: &Archive, channel: u8, read_number: u64) -> Option<Lock> {
    let folder = archive.folder(ChannelId::new(1, channel), Day::of(read(read_number).first));
    Lock::acquire_folder(&folder.path).ok()
}

/// Archives through kills, full disks, locks, power cuts and a server that loses its tail. Returns how
/// many rows are then missing.
fn lost_in_crashes(seed: u64, without: Option<SyncKind>) -> usize {
    let (faulty, mut rng) = (FaultyDisk::new(seed), fastrand::Rng::with_seed(seed));
    let archive = Archive::create_on(faulty.path(), faulty.disk()).unwrap();
    without.inspect(|&kind| faulty.skip_syncs(kind));
    let mut stream = FakeStream { keeps_time: rng.bool(), ..FakeStream::default() };
    for _life in 0..3 {
        faulty.stop_after(rng.u64(..200));
        faulty.fill_after(rng.u64(..300), rng.u64(..20));
        let mut archiver = TestArchiver::start(&archive).ok();
        let mut locked = None;
        while let Some(archiver) = archiver.as_mut().filter(|_| !faulty.is_stopped()) {
            if rng.u8(..4) == 0 && locked.take().is_none() {
                locked = lock(&archive, rng.choice(CHANNELS).unwrap(), stream.reads);
            }
            stream.sample(rng.u64(..4));
            let _ = archiver.read(&stream, rng.usize(..20));
            if rng.u8(..8) == 0 {
                archiver.recorder.close_overdue(Nanos::MAX, Duration::ZERO);
            }
            inject_fault(&mut stream, &archive, &faulty, &mut rng);
        }
        drop((archiver, locked));
        if rng.bool() { faulty.cut_power() } else { faulty.restart() }
    }
    TestArchiver::flush(&archive, &stream);
    faulty.cut_power();

    let stored = if without.is_some() { readable_rows(&archive) } else { stored_rows(&archive) };
    let distinct: SampleSet = stored.iter().copied().collect();
    assert_eq!(stored.len(), distinct.len(), "seed {seed} repeated a sample");
    assert!(distinct.is_subset(&stream.sent), "seed {seed} invented a sample");
    stream.sent.difference(&distinct).count()
}

fn readable_rows(archive: &Archive) -> Vec<(ChannelId, Nanos, u64)> {
    let mut rows = Vec::new();
    for reader in archive.readers(&crate::archive::Selection::ALL).unwrap() {
        let channel = reader.channel();
        for batch in reader.flatten() {
            rows.extend(batch.samples.iter().map(|(time, volts)| (channel, time, volts.to_bits())));
        }
    }
    rows
}

#[test]
fn no_crash_of_the_archiver_or_the_server_loses_or_repeats_a_sample() {
    for seed in seeds(100) {
        assert_eq!(lost_in_crashes(seed, None), 0, "seed {seed}");
    }
}

#[test]
fn the_crash_test_fails_when_a_sync_is_taken_out() {
    for kind in [SyncKind::File, SyncKind::Dir] {
        assert!((0..20).any(|seed| lost_in_crashes(seed, Some(kind)) > 0), "{kind:?}");
    }
}

fn archived(reads: u64) -> (FaultyDisk, Archive, FakeStream) {
    let (faulty, mut stream) = (FaultyDisk::new(0), FakeStream::default());
    let archive = Archive::create_on(faulty.path(), faulty.disk()).unwrap();
    stream.sample(reads);
    TestArchiver::flush(&archive, &stream);
    (faulty, archive, stream)
}

#[test]
fn a_void_checkpoint_costs_little_time() {
    let (_disk, archive, mut stream) = archived(100);
    let rereads =
        |stream: &FakeStream| TestArchiver::start(&archive).unwrap().read(stream, 999).unwrap();
    stream.created += 1;
    assert_eq!(rereads(&stream), 0);
    stream.messages.truncate(190);
    stream.sample(5);
    assert!((10..30).contains(&rereads(&stream)));
}

#[test]
fn a_locked_channel_is_not_kept_in_memory_nor_read_again_in_vain() {
    let (_disk, archive, mut stream) = archived(10);
    let locked = lock(&archive, 8, 10).unwrap();
    let mut archiver = TestArchiver::start(&archive).unwrap();
    stream.sample(6);
    archiver.read(&stream, usize::MAX).unwrap();
    for _ in 0..10 {
        stream.sample(10);
        assert!(archiver.read(&stream, usize::MAX).unwrap() <= 20);
        assert!(!archiver.recorder.can_skip_ahead());
    }

    // A new run learns of the lock from its first batch.
    drop(archiver);
    let mut archiver = TestArchiver::start(&archive).unwrap();
    archiver.read(&stream, 12).unwrap();
    assert!(archiver.recorder.can_skip_ahead());
    assert!(archiver.read(&stream, usize::MAX).unwrap() <= 20);
    assert!(!archiver.recorder.can_skip_ahead());

    drop(locked);
    let before = archiver.recorder.stored.samples;
    archiver.recorder.save().unwrap();
    assert!((1..=30).contains(&(archiver.recorder.stored.samples - before)));
    assert!(archiver.recorder.can_catch_up());

    archiver.read(&stream, usize::MAX).unwrap();
    archiver.recorder.close_all();
    archiver.recorder.save().unwrap();
    assert_eq!(SampleSet::from_iter(stored_rows(&archive)), stream.sent);
    assert_eq!(archiver.recorder.incidents.count, 0);
}

#[test]
fn retention_is_reported_only_where_it_took_something_unread() {
    let (_disk, archive, mut stream) = archived(10);
    let incidents =
        |stream: &FakeStream| TestArchiver::flush(&archive, stream).recorder.incidents.count;
    stream.removed = stream.messages.len();
    stream.sample(2);
    assert_eq!(incidents(&stream), 0);

    // Only the message of channel 8 goes.
    stream.removed = stream.messages.len() + 1;
    stream.sample(2);
    assert_eq!((incidents(&stream), incidents(&stream)), (1, 0));

    stream.sample(2);
    stream.removed = stream.messages.len();
    assert_eq!((incidents(&stream), incidents(&stream)), (2, 0));
}

#[test]
fn messages_of_other_sources_are_passed_over() {
    let (_disk, archive, mut stream) = archived(2);
    let ours = Subjects::of(&Config::default()).live(ChannelId::new(1, 8).channel);
    for subject in [ours.replace("asset001", "asset002"), format!("{ours}.status")] {
        stream.sample(1);
        stream.messages.last_mut().unwrap().1.subject = subject.into();
    }
    let recorder = TestArchiver::flush(&archive, &stream).recorder;
    assert_eq!((recorder.stored.samples, recorder.incidents.count), (10, 0));
}

#[test]
fn the_first_released_checkpoint_is_still_read() {
    let fixture = "tests/fixtures/checkpoint-v1/avenars.a7.b1.lj2.live.ch08.json";
    let read = Checkpoint::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(fixture)).unwrap();
    let last = LastSample {
        channel: ChannelId::new(1001, 8),
        sequence: 3,
        unix_ns: 1_577_836_827 * SECOND,
        value_bits: (1.0_f64 / 3.0).to_bits(),
    };
    let position =
        StreamPosition { through: 4, stored: Some(1_798_226_316_898_462_817), last: Some(last) };
    let subject = "avenars.a7.b1.lj2.live.ch08";
    assert_eq!(read, Checkpoint::new("labjacks", 1_798_226_316_887_693_492, subject, position, 5));
    assert_eq!((read.position(), read.next_seq()), (position, 5));
}
