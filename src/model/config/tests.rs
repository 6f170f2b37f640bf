//! Documents in, configs and warnings out.

use super::*;

const DOCUMENT: &str = r#"{"labjack_name": "north", "asset_number": 42, "site_id": "a7",
        "box_id": " ", "rotate_secs": 60, "max_channels": 14,
        "sensor_settings": {"scan_rate": 50, "sampling_rate": 500, "channels_enabled": [9, 8, 9],
            "gains": 1, "calibrations": {"8": {"type": "linear", "a": 2, "b": 1}, "9": null}}}"#;

fn config() -> Config {
    Config::parse(DOCUMENT.as_bytes()).unwrap()
}

#[test]
fn old_names_are_read_and_the_rest_keeps_its_default() {
    let config = config();
    assert_eq!((config.scans_per_read, config.rate_hz), (50, 500.0));
    assert_eq!(config.channels, [Channel(9), Channel(8)]);
    assert_eq!((&*config.identity.stream, &config.identity.box_id), ("labjacks", &None));
    assert_eq!(config.label(Channel(8)).calibration.apply(3.0), 7.0);
    assert!(config.label(Channel(9)).calibration.is_identity());
    assert_eq!(Config::parse(config.to_json().as_bytes()), Ok(config));
}

fn warnings(json: &str, channels_in_use: &[Channel]) -> Vec<String> {
    Config::parse(json.as_bytes()).unwrap().warnings(json.as_bytes(), channels_in_use)
}

#[test]
fn what_has_no_effect_gets_a_warning() {
    assert_eq!(warnings(DOCUMENT, &[]), [""; 0]);
    assert_eq!(warnings(&config().to_json(), &[]), [""; 0]);
    for (old, new, expected) in [
        (
            "site_id",
            "Site_ID",
            "Site_ID is an unknown key, and is ignored; the nearest known key is site_id",
        ),
        ("max_channels", "scan_rate_hz", "belongs in sensor_settings"),
        ("\"b\": 1", "\"b\": 1, \"coeffs\": [1]", "calibrations.8.coeffs is ignored"),
        ("[9, 8, 9]", "[9]", "channel 8, which is not enabled"),
    ] {
        let found = warnings(&DOCUMENT.replace(old, new), &[Channel(8)]);
        assert!(matches!(&found[..], [only] if only.contains(expected)), "{found:?}");
    }
}

#[test]
fn a_flag_can_enable_the_channels_of_a_document_that_lists_none() {
    let json = r#"{"sensor_settings": {"calibrations": {"8": {"type": "identity"}}}}"#;
    assert_eq!([warnings(json, &[]).len(), warnings(json, &[Channel(8)]).len()], [1, 0]);
}

#[test]
fn only_a_calibration_can_change_while_sampling_goes_on() {
    assert!(config().samples_like(&Config { calibrations: BTreeMap::new(), ..config() }));
    let moved = Overrides { site: Some("a8".into()), ..Overrides::default() };
    assert!(!config().samples_like(&moved.apply(config())));
}

#[test]
fn a_bad_document_is_refused_with_the_cause() {
    for (json, cause) in [
        ("[]", "not a JSON object"),
        (r#"{"name": "x"}"#, "no key such as"),
        (r#"{"asset_number": -1}"#, "asset_number must be a whole number"),
        (r#"{"asset_number": 1,}"#, "line 1"),
        ("// north\n{}", "line 1 has a comment"),
        ("{\"asset_number\": 1,\n /* old */ }", "line 2 has a comment"),
        (r#"{"site_id": "a7", "labjack": {"asset_number": 7}}"#, "box profile"),
        (
            r#"{"sensor_settings": {"scan_rate_hz": "2k"}}"#,
            "sensor_settings.scan_rate_hz must be a number",
        ),
        (r#"{"sensor_settings": {"channels_enabled": [256]}}"#, "channels_enabled must be a list"),
        (
            r#"{"sensor_settings": {"calibrations": {"8": {"type": "linear", "a": 1}}}}"#,
            "calibrations.8 needs the key b",
        ),
        (r#"{"rotate_secs": 0}"#, "rotate_secs"),
        (r#"{"nats_stream": "a.b"}"#, "nats_stream"),
        (r#"{"sensor_settings": {"scan_rate_hz": 0}}"#, "scan_rate_hz"),
        (r#"{"sensor_settings": {"scans_per_read": 200000}}"#, "scans_per_read"),
        (r#"{"sensor_settings": {"channels_enabled": []}}"#, "channels_enabled"),
        (r#"{"sensor_settings": {"calibrations": {"x": null}}}"#, "calibrations"),
        (r#"{"sensor_settings": {"calibrations": {"1": {"type": "spline"}}}}"#, "spline"),
    ] {
        let error = Config::parse(json.as_bytes()).unwrap_err().to_string();
        assert!(error.contains(cause), "{json}: {error}");
    }
}
