//! The flags that a refusal gives lead to the right samples.

use super::stated::with_columns;
use super::*;

/// Does as the refusal says, with noon for `T` and 2 for `HZ`.
fn advised(text: &str) -> ImportOptions {
    let refusal = refusal(text, &plain());
    let line = refusal.lines().find_map(|line| line.split_once("ry: "));
    let words: Vec<_> = line.unwrap_or_else(|| panic!("{refusal}")).1.split(' ').collect();
    let (mut options, mut columns) = (plain(), Vec::new());
    for &[flag, value] in words.as_chunks().0 {
        match flag {
            "--column" => columns.push(value),
            "--start" => options.start = Some(NOON),
            "--rate" => options.rate_hz = Some(2.0),
            "--time-column" => options.time_column = value.parse().ok(),
            "--time-unit" => options.time_unit = value.parse().ok(),
            "--unit" => options.unit = Some(value.trim_matches('\'').into()),
            _ => panic!("{refusal}"),
        }
    }
    with_columns(&columns, options)
}

#[test]
fn the_advised_flags_import_the_readings_and_nothing_else() {
    for text in [
        "sequence,timestamp,raw_value\n7,@0,0.5\n7,@1,-1.25\n",
        "time,tally,deck\n@0,41,0.5\n@1,42,-1.25\n",
        "time,battery,deck (V),panel (°C)\n@0,12,0.5,20\n@1,12,-1.25,20\n",
        "time,deck (um/m)\n@0,0.5\n@1,-1.25\n",
        "Sample,deck\n1,0.5\n2,-1.25\n",
        "X,CH0,Start,Increment\nSequence,Volt,0,0.5\n0,0.5\n1,-1.25\n",
        "Length,2,,0,0.5\n,,,0.5,-1.25\n",
        "3873009600\t0.5\n3873009600.5\t-1.25\n",
        "0.5\n-1.25\n",
    ] {
        let text = spelled(text);
        let expected: Vec<_> =
            table()[..2].iter().map(|&(_, time, bits)| (0, time, bits)).collect();
        assert_eq!(clean(&text, &advised(&text)), expected, "{text:?}");
    }
}
