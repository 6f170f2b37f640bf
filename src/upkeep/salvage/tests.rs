use parquet::basic::{Compression, Encoding};
use parquet::file::properties::{WriterProperties, WriterVersion};

use super::header::PageHeader;
use super::*;
use crate::archive::testing::{foreign, linear, sealed};
use crate::durable::faulty::seeds;
use crate::upkeep::tests::{MIDNIGHT, compressed, footerless, legacy, rows, samples};

fn salvaged(content: &[u8]) -> Salvage {
    salvage(Bytes::copy_from_slice(content), Day::of(MIDNIGHT).range())
}

/// Noise with a burst of rare values every 1,500 rows, which makes for many short pages.
fn bursts(count: usize) -> Samples {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut code = |row| if row % 1500 < 100 { rng.u32(256..5000) } else { rng.u32(..256) };
    (0..count).map(|row| (MIDNIGHT + row as i64 * 500_000, f64::from(code(row)))).collect()
}

fn headers(content: &[u8]) -> Vec<PageHeader> {
    PageHeader::chain(content, 4..footerless(content.to_vec()).len()).unwrap()
}

fn is_part_of(found: &Salvage, whole: &Samples) -> bool {
    found.rows.without(whole).is_empty()
}

#[test]
fn every_truncation_gives_the_whole_row_groups_before_it() {
    let small = || WriterProperties::builder().set_max_row_group_row_count(Some(50));
    let delta = small()
        .set_compression(Compression::ZSTD(Default::default()))
        .set_dictionary_enabled(false)
        .set_column_encoding("timestamp_unix_ns".into(), Encoding::DELTA_BINARY_PACKED);
    let second = small().set_writer_version(WriterVersion::PARQUET_2_0);
    let (rows, one) = (rows(0..150), linear(1.0));
    for (properties, nullable) in
        [(small(), false), (small(), true), (delta, false), (second, true)]
    {
        let content = foreign(&rows, &one, properties, nullable);
        let footer = Footer::read(&Bytes::from(content.clone())).unwrap();
        let groups = footer.metadata.row_groups().iter();
        let ends: Vec<_> = groups.map(|group| groups::bytes_of(group.column(1)).end).collect();
        for length in 0..content.len() {
            let found = salvaged(&content[..length]);
            let whole = ends.iter().filter(|&&end| end <= length).count();
            assert_eq!(found.rows, samples(&rows[..50 * whole]), "cut at {length}");
            assert!(found.calibration.is_none() && found.unverified == (whole > 0));
            assert!(!found.complete || length <= 4 || whole == 3 || ends.contains(&length));
        }
    }
}

#[test]
fn every_truncation_of_a_sealed_part_gives_the_pages_before_it() {
    let whole = bursts(3203);
    let content = sealed(&whole, &linear(1.0));
    let pages = headers(&content);
    for length in 0..content.len() {
        let kept = pages.iter().skip(2).filter(|page| page.stored.end <= length);
        let found = salvaged(&content[..length]);
        assert_eq!(
            found.rows,
            whole.slice(0..kept.map(|page| page.count).sum()),
            "cut at {length}"
        );
        assert!(!found.unverified && (!found.complete || length <= 4 || found.rows == whole));
    }
}

#[test]
fn a_flipped_bit_costs_no_more_than_its_page() {
    let whole = bursts(6203);
    let content = sealed(&whole, &linear(1.0));
    let (pages, mut rng) = (headers(&content), fastrand::Rng::with_seed(2));
    let in_headers = pages.iter().flat_map(|page| page.stored.start - 17..page.stored.start + 6);
    for offset in in_headers.chain((0..content.len()).step_by(37)) {
        let mut damaged = content.clone();
        damaged[offset] ^= 1 << rng.u8(..8);
        let lost = match pages.iter().position(|page| page.stored.contains(&offset)) {
            Some(0 | 1) => whole.len(),
            Some(page) => pages[page].count,
            None => 0,
        };
        let found = salvaged(&damaged);
        assert!(
            is_part_of(&found, &whole) && found.rows.len() + lost >= whole.len(),
            "at {offset}"
        );
        assert!(found.calibration.is_none_or(|calibration| calibration == *linear(1.0)));
    }
}

#[test]
fn pages_between_two_damaged_ones_are_placed_only_if_the_rows_add_up() {
    let whole = bursts(6203);
    let mut content = sealed(&whole, &linear(1.0));
    let pages = headers(&content);
    let rows_of = |pages: &[PageHeader]| pages.iter().map(|page| page.count).sum::<usize>();
    for page in [3, 6] {
        content[pages[page].stored.end - 1] ^= 1;
    }
    assert_eq!(salvaged(&content).rows.len(), whole.len() - pages[3].count - pages[6].count);
    content[pages[2].stored.end] = 0;
    let found = salvaged(&content);
    assert!(is_part_of(&found, &whole) && found.rows.len() == whole.len() - rows_of(&pages[3..=6]));
}

#[test]
fn pages_that_changed_places_are_not_believed() {
    let mut content = sealed(&bursts(6203), &linear(1.0));
    let pages = headers(&content);
    let [start, middle, end] = [2, 3, 4].map(|page| pages[page].stored.end);
    content[start..end].rotate_left(middle - start);
    assert!(salvaged(&content).is_unreadable());
}

#[test]
fn zeros_where_a_power_cut_left_no_data_are_not_rows() {
    let whole = samples(&rows(0..150));
    let content = footerless(legacy(&rows(0..150), &linear(1.0)));
    for written in 0..content.len() {
        let mut zeroed = content[..written].to_vec();
        zeroed.resize(content.len() + 16, 0);
        assert!(is_part_of(&salvaged(&zeroed), &whole), "zeros from {written}");
    }
}

#[test]
fn random_damage_yields_no_panic_and_no_false_row_as_verified() {
    let (ours, theirs, one) = (bursts(4000), rows(0..300), linear(1.0));
    let files = [sealed(&ours, &one), legacy(&theirs, &one), compressed(&theirs, &one)];
    for seed in seeds(3000) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut content = files[seed as usize % 3].clone();
        for _ in 0..rng.u8(1..5) {
            let start = rng.usize(..=content.len());
            let end = content.len().min(start + (1 << rng.u8(..10)));
            match rng.u8(..5) {
                0 => content[start..end].fill(rng.choice([0, 0xff]).unwrap()),
                1 => content.truncate(start),
                2 => drop(content.drain(start..end)),
                _ => rng.fill(&mut content[start..end]),
            }
        }
        let found = salvaged(&content);
        if seed % 3 == 0 {
            assert!(is_part_of(&found, &ours), "seed {seed}");
        } else {
            let reads_whole = part::decode(content.into()).is_ok();
            assert!(found.rows.is_empty() || found.unverified || reads_whole, "seed {seed}");
        }
    }
}
