//! JSON objects that pass through unchanged: keys keep their order, and numbers their digits.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::model::ParseError;

/// How deep attributes may nest, their own braces included. TesterKit reads up to about 200.
const MAX_DEPTH: usize = 100;

type JsonEntry = (String, Box<RawValue>);

/// Each key once, with its value as compact JSON text.
#[derive(Debug, Clone, Default)]
pub struct JsonObject(Vec<JsonEntry>);

impl JsonObject {
    /// As in Python, a repeated key keeps its first place and takes its last value.
    fn from_entries(mut entries: Vec<JsonEntry>) -> Self {
        let mut order: Vec<usize> = (0..entries.len()).collect();
        order.sort_by_key(|&place| &entries[place].0);
        let mut is_repeat = vec![false; entries.len()];
        for pair in order.windows(2).rev() {
            if entries[pair[0]].0 == entries[pair[1]].0 {
                entries.swap(pair[0], pair[1]);
                is_repeat[pair[1]] = true;
            }
        }
        let mut is_repeat = is_repeat.into_iter();
        entries.retain(|_| is_repeat.next() == Some(false));
        entries.shrink_to_fit();
        Self(entries)
    }

    /// Adds string values, over those of the same key.
    pub fn with_strings(mut self, strings: &[(String, String)]) -> Self {
        let quoted = |text| to_raw_value(text).expect("any string can be written as JSON");
        self.0.extend(strings.iter().map(|(key, text)| (key.clone(), quoted(text))));
        Self::from_entries(self.0)
    }

    /// Whether `key` has the string `wanted`, or another value that is written that way.
    pub(super) fn has(&self, key: &str, wanted: &str) -> bool {
        self.0.iter().filter(|(name, _)| name == key).any(|(_, value)| {
            let text = serde_json::from_str::<String>(value.get());
            text.as_deref().unwrap_or(value.get()) == wanted
        })
    }
}

impl FromStr for JsonObject {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        JsonFields::parse(text)?.into_object()
    }
}

impl Serialize for JsonObject {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// The entries of an object, still borrowed from its text: a listing parses very many.
pub(super) struct JsonFields<'a>(Vec<(JsonKey<'a>, &'a RawValue)>);

#[derive(Deserialize)]
struct JsonKey<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> JsonFields<'a> {
    pub fn parse(text: &'a str) -> Result<Self, ParseError> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let fields = parser.deserialize_map(Self(Vec::with_capacity(10))).map_err(not_json)?;
        parser.end().map_err(not_json)?;
        Ok(fields)
    }

    /// Removes `key`, and returns the JSON of its last value.
    pub fn remove(&mut self, key: &str) -> Option<&'a str> {
        let removed = self.0.extract_if(.., |(name, _)| name.0 == key);
        removed.last().map(|(_, value)| value.get())
    }

    /// Removes `key`, whose value has to be a `T`. `what` describes a `T` for the error.
    pub fn take<T: DeserializeOwned>(
        &mut self,
        key: &str,
        what: &str,
    ) -> Result<Option<T>, ParseError> {
        let value = self.remove(key).map(serde_json::from_str).transpose();
        value.map_err(|_| ParseError(format!("`{key}` is not {what}")))
    }

    pub fn into_object(self) -> Result<JsonObject, ParseError> {
        let owned =
            self.0.into_iter().map(|(key, value)| Ok((key.0.into_owned(), compact(value)?)));
        owned.collect::<Result<_, _>>().map(JsonObject::from_entries)
    }
}

impl<'a> Visitor<'a> for JsonFields<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }
}

/// Drops the white space between tokens, and checks what serde_json leaves unchecked in a raw value.
fn compact(value: &RawValue) -> Result<Box<RawValue>, ParseError> {
    let mut rest = value.get();
    let mut compacted = String::with_capacity(rest.len());
    let mut depth = 1;
    while let Some(first) = rest.bytes().next() {
        let length = if first == b'"' { string_length(rest)? } else { 1 };
        let (token, after) = rest.split_at(length);
        match first {
            b'[' | b'{' if depth == MAX_DEPTH => {
                return Err(ParseError(format!("it nests deeper than {MAX_DEPTH} levels")));
            }
            b'[' | b'{' => depth += 1,
            b']' | b'}' => depth -= 1,
            _ => {}
        }
        compacted += token.trim_ascii();
        rest = after;
    }
    if compacted.len() == value.get().len() {
        return Ok(value.to_owned());
    }
    RawValue::from_string(compacted).map_err(not_json)
}

/// The length of the string that `text` begins with. Refuses half a surrogate pair.
fn string_length(text: &str) -> Result<usize, ParseError> {
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    strings.next().transpose().map_err(not_json)?;
    Ok(strings.byte_offset())
}

fn not_json(error: serde_json::Error) -> ParseError {
    ParseError(format!("it is not a JSON object: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rewritten(text: &str) -> Result<String, ParseError> {
        text.parse::<JsonObject>().map(|object| serde_json::to_string(&object).unwrap())
    }

    #[test]
    fn only_white_space_and_repeated_keys_are_dropped() {
        let text = "{\"z\": 1, \"\\u007a\": 2, \"a\": [ 123456789012345678901234567890, 1.0,\n\
                    {\"é \": \"} \\\" ]\"} ], \"z\": 1e999}";
        let expected = r#"{"z":1e999,"a":[123456789012345678901234567890,1.0,{"é ":"} \" ]"}]}"#;
        assert_eq!(rewritten(text).unwrap(), expected);
    }

    #[test]
    fn what_is_no_object_of_text_is_refused() {
        for text in ["", "[]", "null", "{} {}", r#"{"a":[1 2]}"#, r#"{"a":["\ud800"]}"#] {
            assert!(rewritten(text).is_err(), "{text}");
        }
    }

    #[test]
    fn nesting_is_limited() {
        let nested = |n: usize| format!(r#"{{"a":{}{}}}"#, "[".repeat(n - 1), "]".repeat(n - 1));
        assert!(rewritten(&nested(MAX_DEPTH)).is_ok());
        assert!(rewritten(&nested(MAX_DEPTH + 1)).is_err());
        assert!(rewritten(&nested(400_000)).is_err());
    }
}
