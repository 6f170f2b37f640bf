use std::sync::Arc;

use jiff::tz::TimeZone;
use proptest::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::{ColumnExtremes, Figure, PlotValues, axes, svg, terminal};
use crate::archive::Selection;
use crate::archive::testing::{CHANNEL, with_and_without_summaries};
use crate::model::{
    Batch, Calibration, DAY, HOUR, MINUTE, Nanos, SECOND, TimeRange, TypedTime, parse_zone,
};

fn batch(rows: impl IntoIterator<Item = (Nanos, f64)>, calibration: &str) -> Batch {
    let calibration = Arc::new(calibration.parse::<Calibration>().unwrap());
    Batch::new(rows.into_iter().collect(), calibration)
}

fn figure(batches: impl IntoIterator<Item = Batch>, end: Nanos, columns: usize) -> Figure {
    let mut figure = Figure::new(TimeRange { start: 0, end }, columns);
    figure.add_channel(CHANNEL, batches.into_iter());
    figure
}

const VOLTS: &str = r#"{"type":"identity"}"#;

#[test]
fn one_sample_in_a_hundred_thousand_reaches_the_top() {
    let rows = (0..100_000).map(|time| (time, if time == 54_321 { 9.0 } else { 1.0 }));
    let figure = figure([batch(rows, VOLTS)], 100_000, terminal::columns(61));
    assert_eq!(figure.panels[0].highest, (54_321, 9.0));
    let picture = terminal::render(&figure, &TimeZone::UTC);
    let top = picture.lines().find(|line| line.contains("9 ┤")).unwrap();
    assert_eq!(top, format!("        9 ┤{}⡇", " ".repeat(27)));
}

#[test]
fn sparse_samples_are_joined_except_across_a_gap_or_a_skipped_sample() {
    let times = (0..20).chain(30..50).map(|step| step * 10);
    let rows = times.map(|time| (time, if time == 400 { f64::NAN } else { 1.0 }));
    let figure = figure([batch(rows, VOLTS)], 500, 500);
    let ends = |stretch: &Vec<ColumnExtremes>| (stretch[0].index, stretch[stretch.len() - 1].index);
    let stretches: Vec<_> = figure.panels[0].stretches.iter().map(ends).collect();
    assert_eq!(stretches, [(0, 190), (300, 390), (410, 490)]);
}

#[test]
fn each_unit_gets_a_panel_and_stays_text() {
    let odd = r#"{"type":"linear","a":2,"b":0,"unit":"<b>&\u001b"}"#;
    let figure = figure([batch([(1, 1.0)], VOLTS), batch([(2, 1.0)], odd)], 10, 600);
    let titles: Vec<_> =
        figure.panels.iter().map(|it| it.chart(figure.grid, |_| String::new()).title()).collect();
    assert_eq!(titles, ["asset001/ch08 (V)", "asset001/ch08 (<b>&\u{fffd})"]);
    assert!(svg::render(&figure, &TimeZone::UTC).contains(">&lt;b&gt;&amp;\u{fffd}<"));
}

#[test]
fn time_labels_stay_round_across_a_clock_change() {
    let zone = parse_zone("Europe/Berlin").unwrap();
    let labels = |first: &str, last: &str| {
        let [first, last] =
            [first, last].map(|time| time.parse::<TypedTime>().unwrap().first(&zone).unwrap());
        let ticks = axes::time_ticks(TimeRange::inclusive(first, last), &zone, 48);
        ticks.into_iter().map(|(_, label)| label).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(labels("2026-10-24 17:00", "2026-10-25 13:00"), "18:00 Oct 25 06:00 12:00");
    assert_eq!(labels("2025-11-20", "2026-11-20"), "2026 Mar May Jul Sep Nov");
    assert_eq!(labels("2021-06-01", "2026-06-01"), "2022 2023 2024 2025 2026");
    assert_eq!(labels("2026-10-25 00:50", "2026-10-25 03:10"), "01:00 02:00 02:00 03:00");
    assert_eq!(
        labels("2026-09-23 12:00", "2026-09-23 12:00:01"),
        "12:00:00.0 12:00:00.5 12:00:01.0"
    );
}

#[test]
fn a_time_in_the_hour_that_occurs_twice_has_its_offset() {
    let [start, end] = ["2026-10-25T00:55Z", "2026-10-25T02:05Z"]
        .map(|time| time.parse::<TypedTime>().unwrap().first(&TimeZone::UTC).unwrap());
    assert_eq!(
        Figure::new(TimeRange { start, end }, 100).caption(&parse_zone("Europe/Berlin").unwrap()),
        ["2026-10-25 02:55:00+02", "to 2026-10-25 03:05:00 Europe/Berlin"]
    );
}

#[test]
fn a_small_swing_on_a_large_value_has_labels_that_differ() {
    let figure = figure([batch([(1, 2.500_001), (2, 2.500_003)], VOLTS)], 10, 100);
    let picture = terminal::render(&figure, &TimeZone::UTC);
    for text in ["min 2.500001 ", "max 2.500003 ", "2.500003 ┤", "2.500002 ┤", "2.500001 ┤"] {
        assert!(picture.contains(text), "no {text} in\n{picture}");
    }
}

#[test]
fn a_plot_from_summaries_is_that_from_the_samples() {
    for seed in 0..12 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let archives = with_and_without_summaries(&mut rng);
        let start = 20_000 * DAY + rng.i64(-MINUTE..2 * MINUTE);
        let selection =
            Selection { range: TimeRange { start, end: start + HOUR }, ..Selection::ALL };
        let values = rng.choice([PlotValues::Volts, PlotValues::Calibrated]).unwrap();
        let columns = rng.usize(20..=60);
        let [fast, general] = archives.each_ref().map(|(_, archive)| {
            super::read(archive, &selection, columns, values, &|_, _| {}).unwrap().0.panels
        });
        assert!(fast.len() == general.len() && !fast.is_empty(), "seed {seed}");
        for (fast, general) in fast.iter().zip(&general) {
            assert_eq!(fast.stretches, general.stretches, "seed {seed}");
            assert_eq!(
                (fast.lowest, fast.highest),
                (general.lowest, general.highest),
                "seed {seed}"
            );
            let means = fast.means.concat().into_iter().zip(general.means.concat());
            assert!(means.len() > 0 && means.into_iter().all(|(a, b)| (a.1 - b.1).abs() < 1e-9));
        }
    }
}

#[test]
fn a_long_plot_shows_the_drift_that_traffic_would_hide() {
    let value = |second: Nanos| if second % 30 == 0 { 1000.0 } else { second as f64 / 7200.0 };
    let rows = || (0..7200).map(|second| (second * SECOND, value(second)));
    let long = figure([batch(rows(), VOLTS)], 2 * HOUR, 120);
    let means = long.panels[0].means.concat();
    assert!(
        means.is_sorted_by(|a, b| a.1 < b.1) && (means[119].1 - means[0].1 - 0.96).abs() < 0.01
    );
    assert!(terminal::render(&long, &TimeZone::UTC).contains("mean │\n     34.3 ┤"));
    assert!(svg::render(&long, &TimeZone::UTC).contains(r#"class="mean""#));
    assert!(figure([batch(rows(), VOLTS)], HOUR / 2, 120).panels[0].means.is_empty());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, failure_persistence: None, ..<_>::default() })]

    #[test]
    fn columns_have_the_extremes_of_their_calibrated_samples(
        codes in prop::collection::vec(-8..8_i8, 1..400),
        columns in 1..30_usize,
    ) {
        let rows = (0..).zip(codes.iter().map(|&code| f64::from(code)));
        let batch = batch(rows, r#"{"type":"polynomial","coeffs":[1,3,-1]}"#);
        let figure = figure([batch.clone()], codes.len() as Nanos, columns);
        let mut expected = Vec::<ColumnExtremes>::new();
        for (time, volts) in batch.samples.iter() {
            let (index, value) = (time as usize * columns / codes.len(), batch.calibration.apply(volts));
            match expected.last_mut().filter(|last| last.index == index) {
                Some(last) => (last.min, last.max) = (last.min.min(value), last.max.max(value)),
                None => expected.push(ColumnExtremes { index, min: value, max: value }),
            }
        }
        prop_assert_eq!(figure.panels[0].stretches.concat(), expected);
    }

    #[test]
    fn any_values_and_times_are_drawn_within_the_width(
        values in prop::collection::vec(prop_oneof![any::<f64>(), Just(f64::MAX), Just(f64::MIN), Just(5e-324)], 1..4),
        end in (0..63_u32).prop_map(|bits| Nanos::MAX >> bits),
        width in 24..200_usize,
    ) {
        let rows = (0..).map(|row| end / 4 * row).zip(values);
        let figure = figure([batch(rows, VOLTS)], end, terminal::columns(width));
        let zone = parse_zone("Asia/Kolkata").unwrap();
        prop_assert!(terminal::render(&figure, &zone).lines().all(|line| line.width() <= width));
        let svg = svg::render(&figure, &zone);
        prop_assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    }
}
