use std::collections::BTreeMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int64Type};
use arrow_array::{ArrayRef, BooleanArray, RecordBatch};
use arrow_ipc::reader::StreamReader;

use super::*;
use crate::archive::testing::{linear, put, sealed, with_and_without_summaries};
use crate::archive::{Archive, Error, Selection};
use crate::job::Job;
use crate::model::{
    Batch, Calibration, Channel, DAY, Day, FilterPlan, MINUTE, Nanos, SECOND, Samples, Sensor,
    TimeRange, parse_zone,
};
use crate::signal::filter::FilteredBatch;
use crate::signal::{Bucket, BucketGrid, Bucketer, Signal};

/// 2026-10-25T00:59:58Z, two seconds before Berlin's clocks go back.
const AUTUMN: Nanos = 1_792_889_998 * SECOND;

fn block(channel: u8, samples: Samples, calibration: &Arc<Calibration>) -> Block {
    let batch = Batch::new(samples, Arc::clone(calibration));
    Block { channel: Channel(channel), content: Content::Samples(batch) }
}

fn text(blocks: Vec<Block>, options: &ExportOptions) -> String {
    let units = blocks.iter().map(|block| (block.channel, Default::default())).collect();
    let origin = blocks.iter().filter_map(|block| block.content.first_time()).min().unwrap_or(0);
    let mut out = Vec::new();
    let outline = Outline { units, origin, ..Outline::default() };
    table(blocks.into_iter().map(Ok), &outline, options).write(options, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn first_column(times: &[Nanos], options: ExportOptions) -> Vec<String> {
    let samples = times.iter().map(|&time| (time, 1.0)).collect();
    let csv = text(vec![block(8, samples, &linear(1.0))], &options);
    csv.lines().skip(1).map(|row| row.split(',').next().unwrap().to_owned()).collect()
}

/// Runs of all kinds of steps, with few distinct values and some NaN.
fn random_samples(rng: &mut fastrand::Rng, mut time: Nanos) -> Samples {
    let mut rows = Vec::new();
    for _ in 0..rng.usize(1..8) {
        let step =
            rng.choice([0, 1, 1000, 454_545, 500_000, 7_000_001, SECOND / 64, 3 * SECOND]).unwrap();
        for _ in 0..rng.usize(1..900) {
            let value = rng.choice([f64::NAN, -0.0, 0.1, 3.0, -1e-7, 0.473_708_659_410_476_7]);
            rows.push((time, value.unwrap()));
            time += step;
        }
    }
    rows.into_iter().collect()
}

#[test]
fn the_fast_path_prints_what_the_general_one_prints() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let start = rng.choice([0, AUTUMN]).unwrap();
        let samples = random_samples(&mut rng, start);
        let id = Some("x".repeat(rng.usize(..250) >> rng.usize(..5)));
        let calibration = Arc::new(Calibration { id, ..(*linear(70.25)).clone() });
        let mut options = ExportOptions {
            format: rng.choice([ExportFormat::Csv, ExportFormat::JsonLines]).unwrap(),
            time: rng
                .choice([
                    TimeStyle::Rfc3339,
                    TimeStyle::Local,
                    TimeStyle::UnixNanos,
                    TimeStyle::Elapsed,
                ])
                .unwrap(),
            zone: parse_zone(rng.choice(["UTC", "Europe/Berlin", "-03:30"]).unwrap()).unwrap(),
            ..ExportOptions::default()
        };
        let long = "x".repeat(70);
        let name = rng.choice([None, Some("SG-101"), Some("=a,\"µ\""), Some(&*long)]);
        let sensor = Arc::new(Sensor { name: name.flatten().map(Into::into), ..<_>::default() });
        let mut batch = Batch { sensor, ..Batch::new(samples, calibration) };
        options.names = rng.bool();
        let mut number = |_| [f64::NAN, 1e-9 * rng.f64(), 1e4 * rng.f64(), -0.5][rng.usize(..4)];
        let mut numbers = || Vec::from_iter((0..batch.samples.len()).map(&mut number));
        let (mut distinct, filtered) = (numbers(), numbers());
        if seed % 10 == 0 {
            distinct[0] = 1e300;
        }
        if seed % 2 == 0 {
            batch.samples = batch.samples.with_values(distinct);
        }
        options.filters = (seed % 3 == 0).then(FilterPlan::default);
        let content = match options.filters {
            Some(_) => Content::Filtered(FilteredBatch::new(batch, filtered)),
            None => Content::Samples(batch),
        };
        let block = Block { channel: Channel(8), content };

        let outline = Outline { origin: start, ..Outline::default() };
        let batches = table([Ok(block.clone())].into_iter(), &outline, &options);
        let mut general = Vec::new();
        Table::new(batches.schema(), batches).write(&options, &mut general).unwrap();
        let fast = text(vec![block], &options).into_bytes();
        assert!(fast == general, "seed {seed}");
    }
}

#[test]
fn a_fraction_has_no_more_groups_of_digits_than_it_needs() {
    let times = [0, 1, 500_000, 250_000_000].map(|nanos| AUTUMN + nanos);
    let fractions = ["", ".000000001", ".000500", ".250"];
    let utc = fractions.map(|fraction| format!("2026-10-25T00:59:58{fraction}+00:00"));
    assert_eq!(first_column(&times, ExportOptions::default()), utc);
    let elapsed = ExportOptions { time: TimeStyle::Elapsed, ..ExportOptions::default() };
    assert_eq!(first_column(&times, elapsed), fractions.map(|fraction| format!("0{fraction}")));
    let counted = ExportOptions { time: TimeStyle::UnixNanos, ..ExportOptions::default() };
    let times = [7, SECOND, AUTUMN + 5];
    assert_eq!(first_column(&times, counted), times.map(|time| time.to_string()));
}

#[test]
fn the_offset_changes_with_the_clocks() {
    let options =
        ExportOptions { zone: parse_zone("Europe/Berlin").unwrap(), ..ExportOptions::default() };
    assert_eq!(
        first_column(&[AUTUMN + 2 * SECOND - 1, AUTUMN + 2 * SECOND], options),
        ["2026-10-25T02:59:59.999999999+02:00", "2026-10-25T02:00:00+01:00"]
    );
}

#[test]
fn an_id_stays_text() {
    for (id, cell) in [
        ("a,\"b\"", "\"a,\"\"b\"\"\""),
        ("=1+1", "'=1+1"),
        (" @a,", "\"' @a,\""),
        ("a;=1;b-c", "a;'=1;b-c"),
        ("\t+1\n=2", "\"\t'+1\n'=2\""),
    ] {
        let calibration = Arc::new(Calibration { id: Some(id.into()), ..Calibration::default() });
        let blocks = vec![block(8, Samples::from_iter([(0, 1.0)]), &calibration)];
        let csv = text(blocks, &ExportOptions::default());
        assert!(csv.ends_with(&format!(",ch08,1,1,{cell}\n")), "{csv}");
    }
}

#[test]
fn wide_rows_leave_cells_empty_and_give_unequal_values_a_row_each() {
    let rows = |rows: &[(Nanos, f64)]| rows.iter().copied().collect();
    let blocks = vec![
        block(8, rows(&[(1, 1.0), (2, 2.0)]), &linear(10.0)),
        block(9, rows(&[(2, f64::NAN), (3, 5.0)]), &linear(1.0)),
        block(8, rows(&[(2, 3.0)]), &linear(10.0)),
    ];
    let options =
        ExportOptions { wide: true, time: TimeStyle::UnixNanos, ..ExportOptions::default() };
    let csv = text(blocks, &options);
    assert_eq!(csv, "timestamp,ch08,ch09\n1,10,\n2,20,NaN\n2,30,\n3,,5\n");
}

fn buckets(batches: impl Iterator<Item = Samples>, every: Nanos) -> Vec<Bucket> {
    let (mut bucketer, mut buckets) =
        (Bucketer::new(BucketGrid::new(every, None).unwrap()), Vec::new());
    for samples in batches {
        let mut signal = Signal::new(Batch::new(samples, linear(-2.5)), false);
        while signal.next_time().is_some() {
            buckets.extend(bucketer.take_from(&mut signal, 3));
        }
    }
    buckets.into_iter().chain(bucketer.finish()).collect()
}

#[test]
fn buckets_agree_with_plain_arithmetic_however_the_samples_are_cut() {
    for seed in 0..60 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let samples = random_samples(&mut rng, AUTUMN);
        let every = rng.choice([1, 7_000_000, SECOND, 86_400 * SECOND]).unwrap();
        let whole = buckets([samples.clone()].into_iter(), every);
        assert_eq!(whole, buckets(samples.chunks(rng.usize(1..50)), every), "seed {seed}");

        let mut plain = BTreeMap::<Nanos, Vec<f64>>::new();
        for (time, volts) in samples.iter().filter(|(_, volts)| !volts.is_nan()) {
            plain.entry(time / every * every).or_default().push(-2.5 * volts);
        }
        assert_eq!(whole.len(), plain.len(), "seed {seed}");
        for (bucket, (start, values)) in whole.into_iter().zip(plain) {
            let (count, all) = (values.len() as f64, || values.iter().copied());
            let extremes = (all().reduce(f64::min).unwrap(), all().reduce(f64::max).unwrap());
            assert_eq!((bucket.start, bucket.count as f64), (start, count));
            assert_eq!((bucket.min, bucket.max), extremes);
            assert!((bucket.mean - all().sum::<f64>() / count).abs() < 1e-12);
            assert!(
                (bucket.rms - (all().map(|v| v * v).sum::<f64>() / count).sqrt()).abs() < 1e-12
            );
        }
    }
}

#[test]
fn a_wide_export_that_fails_ends_at_its_last_complete_row() {
    let rows = |channel, seconds: [Nanos; 2]| {
        Ok(block(channel, seconds.map(|s| (s * SECOND, 1.0)).into_iter().collect(), &linear(1.0)))
    };
    let lost = Err(std::io::Error::other("the link broke"));
    let blocks = [rows(8, [1, 2]), rows(9, [1, 2]), rows(8, [3, 4]), lost, rows(9, [3, 4])];
    let units = [8, 9].map(|channel| (Channel(channel), Default::default())).into();
    let options = ExportOptions { wide: true, time: TimeStyle::Elapsed, ..<_>::default() };
    let mut out = Vec::new();
    let blocks = blocks.into_iter().map(|block| block.map_err(crate::Error::output));
    let outline = Outline { units, ..<_>::default() };
    let written = table(blocks, &outline, &options).write(&options, &mut out);
    assert_eq!(written.unwrap_err().to_string(), "the link broke");
    assert_eq!(String::from_utf8(out).unwrap(), "timestamp,ch08,ch09\n1,1,1\n2,1,1\n");
}

/// A wide export of a part that holds `before` while the header is made, and is sound afterwards.
fn wide_export_of_a_part_that_was(before: Option<&[u8]>) -> (String, Vec<Channel>) {
    let folder = tempfile::tempdir().unwrap();
    let archive = Archive::create(folder.path()).unwrap();
    let options = ExportOptions { wide: true, ..ExportOptions::default() };
    if let Some(content) = before {
        put(&archive, Day::of(AUTUMN), 1, content);
    }
    let job = Job::new(&archive, Selection::ALL);
    let outline = Outline::read(&job, options.blocks()).unwrap();
    let part = sealed(&Samples::from_iter([(AUTUMN, 1.5)]), &linear(2.0));
    put(&archive, Day::of(AUTUMN), 1, &part);

    let blocks = blocks::BlockSource::new(&job, options.blocks()).unwrap().map(Ok);
    let mut out = Vec::new();
    let rows = table_of_blocks(blocks, &outline, &options, &job).write(&options, &mut out).unwrap();
    let report = ExportReport::new(rows, job.monitor.notices.take());
    (String::from_utf8(out).unwrap(), report.channels_without_column)
}

#[test]
fn a_channel_whose_footer_was_unreadable_at_first_has_its_column() {
    let (csv, without_column) = wide_export_of_a_part_that_was(Some(b"PAR1"));
    assert_eq!(csv, "timestamp,ch08\n2026-10-25T00:59:58+00:00,3\n");
    assert_eq!(without_column, []);
}

#[test]
fn a_channel_that_began_after_the_header_is_reported() {
    let (csv, without_column) = wide_export_of_a_part_that_was(None);
    assert_eq!(csv, "timestamp\n");
    assert_eq!(without_column, [Channel(8)]);
}

#[test]
fn buckets_from_summaries_are_those_from_the_samples() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let archives = with_and_without_summaries(&mut rng);
        let start = 20_000 * DAY + rng.i64(-MINUTE..2 * MINUTE);
        let range = TimeRange { start, end: start + rng.i64(5 * MINUTE..40 * MINUTE) };
        let layout =
            RowLayout { wide: false, every: Some(rng.i64(1..5) * MINUTE), raw: rng.u8(..4) == 0 };
        let [fast, general] = archives.each_ref().map(|(_, archive)| {
            let job = Job::new(archive, Selection { range, ..Selection::ALL });
            let options = BlockOptions { layout, ..BlockOptions::default() };
            let contents =
                blocks::BlockSource::new(&job, options).unwrap().map(|block| block.content);
            Vec::from_iter(contents.flat_map(|content| match content {
                Content::Buckets(buckets) => buckets,
                other => panic!("{other:?}"),
            }))
        });
        assert!(fast.len() == general.len() && !fast.is_empty(), "seed {seed}");
        for (fast, general) in fast.into_iter().zip(general) {
            assert_eq!(
                Bucket { mean: general.mean, rms: general.rms, ..fast },
                general,
                "seed {seed}"
            );
            for (ours, theirs) in [(fast.mean, general.mean), (fast.rms, general.rms)] {
                assert!((ours / theirs - 1.0).abs() < 1e-9, "seed {seed}: {ours} and {theirs}");
            }
        }
    }
}

/// Two channels in kPa. The first is renamed after a second.
fn renamed_gauge(options: &ExportOptions) -> Table<'static> {
    let named = |channel, second, name: Option<&str>| {
        let samples = Samples::from_iter([(AUTUMN + second * SECOND, 1.5)]);
        let sensor = Arc::new(Sensor { name: name.map(Into::into), ..Sensor::default() });
        let batch = Batch { sensor, ..Batch::new(samples, linear(2.0)) };
        Block { channel: Channel(channel), content: Content::Samples(batch) }
    };
    let blocks = [named(8, 0, Some("=A")), named(9, 0, None), named(8, 1, Some("B"))];
    let second = |second| TimeRange::aligned(AUTUMN + second * SECOND, SECOND);
    let outline = Outline {
        units: [8, 9].map(|channel| (Channel(channel), ["kPa".to_owned()].into())).into(),
        names: [(Channel(8), vec![(second(0), Some("=A".into())), (second(1), Some("B".into()))])]
            .into(),
        origin: AUTUMN - SECOND,
        ..Outline::default()
    };
    table(blocks.into_iter().map(Ok), &outline, options)
}

fn bytes_of(mut table: Table<'_>, options: &ExportOptions) -> Vec<u8> {
    let mut out = Vec::new();
    table.write(options, &mut out).unwrap();
    out
}

#[test]
fn a_table_that_travelled_as_arrow_is_written_the_same() {
    use ExportFormat::{ArrowFile, ArrowStream, Csv, JsonLines, Parquet};
    let arrow = ExportOptions { format: ArrowStream, ..ExportOptions::default() };
    for format in [Csv, JsonLines, ArrowFile, Parquet] {
        for (wide, time) in [(false, TimeStyle::Elapsed), (true, TimeStyle::Rfc3339)] {
            let options = ExportOptions { format, wide, time, names: true, ..<_>::default() };
            let sent = bytes_of(renamed_gauge(&options), &arrow);
            let reader = StreamReader::try_new(&sent[..], None).unwrap();
            let received = Table::new(reader.schema(), reader.map(|batch| Ok(batch.unwrap())));
            assert_eq!(bytes_of(received, &options), bytes_of(renamed_gauge(&options), &options));
        }
    }
}

#[test]
fn a_row_has_the_name_that_its_sensor_had_then() {
    let options = ExportOptions { names: true, time: TimeStyle::Elapsed, ..<_>::default() };
    let csv = String::from_utf8(bytes_of(renamed_gauge(&options), &options)).unwrap();
    let ends =
        csv.lines().map(|row| (row.split(',').next().unwrap(), row.rsplit(',').next().unwrap()));
    assert_eq!(Vec::from_iter(ends), [("timestamp", "name"), ("1", "'=A"), ("1", ""), ("2", "B")]);
}

#[test]
fn names_give_each_column_a_heading_of_its_own() {
    let headings = |names: &[&[Option<&str>]], every| {
        let channels = (8..).map(Channel).take(names.len());
        let stretches = |names: &&[Option<&str>]| {
            Vec::from_iter(names.iter().map(|name| (TimeRange::ALL, name.map(Into::into))))
        };
        let outline = Outline {
            units: channels.clone().map(|channel| (channel, Default::default())).collect(),
            names: channels.zip(names.iter().map(stretches)).collect(),
            ..Outline::default()
        };
        let options = ExportOptions { wide: true, names: true, every, ..<_>::default() };
        let header = bytes_of(table(std::iter::empty(), &outline, &options), &options);
        String::from_utf8(header).unwrap().trim().replace("timestamp,", "")
    };
    let (a, b) = (Some("A"), Some("B"));
    assert_eq!(headings(&[&[a], &[], &[Some("=1,")]], None), "A,ch09,\"'=1,\"");
    assert_eq!(headings(&[&[a, b, a], &[None, a], &[b, None]], None), "A or B,A,B or ch10");
    assert_eq!(headings(&[&[a], &[Some("a")], &[b]], None), "A ch08,a ch09,B");
    assert_eq!(
        headings(&[&[Some("ch09")], &[], &[Some("Timestamp")]], None),
        "ch09 ch08,ch09,Timestamp ch10"
    );
    let every = Some(std::time::Duration::from_secs(1));
    assert_eq!(headings(&[&[a]], every), "A min,A max,A mean,A rms,A count");
}

#[test]
fn times_take_the_type_of_their_style() {
    let first_column = |time| {
        let options = ExportOptions { wide: true, time, ..ExportOptions::default() };
        let mut table = renamed_gauge(&options).with_times(time);
        let batch = table.next().unwrap().unwrap();
        assert_eq!(batch.schema(), table.schema());
        Arc::clone(batch.column(0))
    };
    assert_eq!(first_column(TimeStyle::Elapsed).as_primitive::<Float64Type>().value(0), 1.0);
    assert_eq!(first_column(TimeStyle::UnixNanos).as_primitive::<Int64Type>().value(0), AUTUMN);
}

type SignalRows = (Option<Nanos>, &'static str);

fn readings(rows: Vec<Result<SignalRows, Error>>) -> Table<'static> {
    Columns::<SignalRows>::new()
        .time("time", "When", |it| it.0)
        .day("day", "On which day", |it| it.0.map(|time| Day::of(time).0))
        .number("peak", "How high", |_| 1.0)
        .in_row_unit()
        .text("unit", "In what", |it| it.1.to_owned())
        .words("words", "Said of it", |it| vec![it.1, "x"])
        .table(rows.into_iter(), TableMetadata::default())
}

#[test]
fn a_report_has_empty_cells_and_ends_at_its_error() {
    let broken = || Err(Error::invalid_input("broken"));
    let rows = || vec![Ok((Some(AUTUMN), "a,b")), Ok((None, "c")), broken(), Ok((None, "d"))];
    let csv = "time,day,peak,unit,words\n2026-10-25T00:59:58+00:00,2026-10-25,1,\"a,b\",\"a,b x\"\n,,1,c,c x\n";
    let json = concat!(
        r#"{"time":"2026-10-25T00:59:58+00:00","day":"2026-10-25","peak":1.0,"unit":"a,b","words":["a,b","x"]}"#,
        "\n",
        r#"{"time":null,"day":null,"peak":1.0,"unit":"c","words":["c","x"]}"#,
        "\n"
    );
    for (format, expected) in [(ExportFormat::Csv, csv), (ExportFormat::JsonLines, json)] {
        let mut out = Vec::new();
        let written = readings(rows()).write(&ExportOptions { format, ..<_>::default() }, &mut out);
        assert_eq!(written.unwrap_err().to_string(), "broken");
        assert_eq!(str::from_utf8(&out), Ok(expected));
    }
}

#[test]
fn a_unit_is_in_the_schema_only_if_all_rows_share_it() {
    let unit_of_peak = |units: &[&'static str]| {
        let table = readings(units.iter().map(|&unit| Ok((None, unit))).collect());
        let table = table.with_shared_unit().unwrap();
        table.schema().field_with_name("peak").unwrap().metadata().get("unit").cloned()
    };
    assert_eq!(unit_of_peak(&["kPa", "kPa"]).as_deref(), Some("kPa"));
    assert_eq!((unit_of_peak(&["kPa", "V"]), unit_of_peak(&[])), (None, None));
}

#[test]
fn a_column_of_an_unknown_type_is_an_error() {
    let doubts: ArrayRef = Arc::new(BooleanArray::from(vec![true]));
    let batch = RecordBatch::try_from_iter([("doubtful", doubts)]).unwrap();
    let write = |schema| {
        let mut table = Table::new(schema, [Ok(batch.clone())].into_iter());
        table.write(&ExportOptions::default(), &mut Vec::new()).unwrap_err().to_string()
    };
    assert!(write(batch.schema()).contains("\"doubtful\", of type Boolean"));
    assert!(write(readings(Vec::new()).schema()).contains("does not fit"));
}
