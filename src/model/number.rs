//! Numbers for people to read.

/// To so many significant digits, and with an exponent if it would otherwise be mostly zeros.
pub fn significant(value: f64, digits: usize) -> String {
    let decimals = digits - 1;
    let rounded = format!("{value:.decimals$e}").parse().ok().filter(|v: &f64| v.is_finite());
    match rounded.unwrap_or(value) {
        value if value == 0.0 || (1e-4..1e9).contains(&value.abs()) => value.to_string(),
        value => format!("{value:e}"),
    }
}
