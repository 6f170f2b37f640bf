//! The JSON file that describes a blob. `schema/sidecar.schema.json` is its schema.

use serde::Serialize;

use super::json::{JsonFields, JsonObject};
use crate::model::ParseError;

const VERSION: &str = "0.1";
pub(super) const MAX_BYTES: usize = 1 << 20;

/// What the one who stores a blob says about it.
#[derive(Debug, Clone, Default, Serialize)]
pub struct BlobDescription {
    pub mime: String,
    pub attributes: JsonObject,
    pub instrument_role: String,
    pub resource: String,
    pub run_id: Option<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Sidecar {
    schema_version: &'static str,
    #[serde(flatten)]
    pub description: BlobDescription,
    pub extension: String,
    pub size_bytes: u64,
    /// In lower-case hex. TesterKit writes none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
    /// What some other writer added.
    #[serde(flatten)]
    unknown: JsonObject,
}

impl Sidecar {
    pub(super) fn new(
        description: &BlobDescription,
        extension: &str,
        size_bytes: u64,
        sha256: &[u8],
    ) -> Self {
        Self {
            schema_version: VERSION,
            description: description.clone(),
            extension: extension.to_owned(),
            size_bytes,
            sha256: Some(hex::encode(sha256)),
            unknown: JsonObject::default(),
        }
    }

    pub(super) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every key is a string")
    }

    /// Fills in the defaults of the fields that are left out.
    pub(super) fn parse(json: &[u8]) -> Result<Self, ParseError> {
        if json.len() > MAX_BYTES {
            return Err(ParseError(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
        }
        let text = str::from_utf8(json).map_err(|_| ParseError("it is not UTF-8".to_owned()))?;
        let mut fields = JsonFields::parse(text)?;
        check_version(fields.take("schema_version", "a string")?)?;
        // A listing puts its own `uri` beside these fields.
        fields.remove("uri");
        Ok(Self {
            schema_version: VERSION,
            description: BlobDescription {
                mime: required(&mut fields, "mime", "a string")?,
                attributes: attributes(&mut fields)?,
                instrument_role: fields.take("instrument_role", "a string")?.unwrap_or_default(),
                resource: fields.take("resource", "a string")?.unwrap_or_default(),
                run_id: fields.take("run_id", "a string or null")?.flatten(),
            },
            extension: required(&mut fields, "extension", "a string")?,
            size_bytes: required(&mut fields, "size_bytes", "a count of bytes")?,
            sha256: sha256(&mut fields)?,
            unknown: fields.into_object()?,
        })
    }
}

fn check_version(version: Option<String>) -> Result<(), ParseError> {
    match version {
        Some(version) if version != VERSION => Err(ParseError(format!(
            "its schema_version is {version:?}, and this avdaq knows only {VERSION:?}"
        ))),
        _ => Ok(()),
    }
}

fn required<T: serde::de::DeserializeOwned>(
    fields: &mut JsonFields<'_>,
    key: &str,
    what: &str,
) -> Result<T, ParseError> {
    fields.take(key, what)?.ok_or_else(|| ParseError(format!("it has no `{key}`")))
}

fn attributes(fields: &mut JsonFields<'_>) -> Result<JsonObject, ParseError> {
    let parsed = fields.remove("attributes").map_or(Ok(JsonObject::default()), str::parse);
    parsed.map_err(|cause| ParseError(format!("`attributes`: {cause}")))
}

fn sha256(fields: &mut JsonFields<'_>) -> Result<Option<String>, ParseError> {
    let digits: Option<String> = fields.take("sha256", "a string")?.flatten();
    match digits {
        Some(digits) if hex::decode_to_slice(&digits, &mut [0; 32]).is_err() => {
            Err(ParseError("`sha256` is not 64 hex digits".to_owned()))
        }
        _ => Ok(digits.map(|digits| digits.to_ascii_lowercase())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(fields: &str) -> Result<Sidecar, ParseError> {
        let json = format!(r#"{{"mime":"a/b","extension":".x","size_bytes":1,{fields}}}"#);
        Sidecar::parse(json.as_bytes())
    }

    #[test]
    fn defaults_are_filled_in_and_unknown_fields_kept() {
        assert_eq!(
            String::from_utf8(with(r#""added": [1]"#).unwrap().to_json()).unwrap(),
            r#"{"schema_version":"0.1","mime":"a/b","attributes":{},"instrument_role":"","#
                .to_owned()
                + r#""resource":"","run_id":null,"extension":".x","size_bytes":1,"added":[1]}"#
        );
    }

    #[test]
    fn a_bad_field_is_named() {
        for (key, value) in [
            ("schema_version", r#""0.2""#),
            ("schema_version", "0.1"),
            ("mime", "null"),
            ("size_bytes", "-1"),
            ("attributes", "null"),
            ("resource", "null"),
            ("sha256", r#""abc""#),
        ] {
            let error = with(&format!(r#""{key}":{value}"#)).unwrap_err();
            assert!(error.to_string().contains(key), "{key}: {error}");
        }
        assert_eq!(Sidecar::parse(b"{}").unwrap_err().to_string(), "it has no `mime`");
    }
}
