//! JSON objects that pass through unchanged: keys keep their order, and numbers their digits.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fmt;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Deserializer, MapAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use crate::model::ParseError;

/// How deep attributes may nest, their own braces included. TesterKit reads up to about 200.
pub(super) const MAX_DEPTH: usize = 100;

type Member = (String, Box<RawValue>);

/// Each key once, with its value as compact JSON text.
#[derive(Debug, Clone, Default)]
pub struct Object(Vec<Member>);

impl Object {
    /// Parses an object whose values nest at most `depth` levels.
    pub(super) fn parse(text: &str, depth: usize) -> Result<Self, ParseError> {
        let mut parser = serde_json::Deserializer::from_str(text);
        let members = parser.deserialize_map(Members).map_err(not_json)?;
        parser.end().map_err(not_json)?;
        let compacted = members.into_iter().map(|(key, value)| Ok((key, compact(value, depth)?)));
        compacted.collect::<Result<Vec<_>, _>>().map(Self::from_members)
    }

    /// As in Python, a repeated key keeps its first place and takes its last value.
    fn from_members(members: Vec<Member>) -> Self {
        let mut places = HashMap::with_capacity(members.len());
        let mut unique: Vec<Member> = Vec::with_capacity(members.len());
        for (key, value) in members {
            match places.entry(key) {
                Entry::Vacant(entry) => {
                    unique.push((entry.key().clone(), value));
                    entry.insert(unique.len() - 1);
                }
                Entry::Occupied(entry) => unique[*entry.get()].1 = value,
            }
        }
        Self(unique)
    }

    /// Adds string values, over those of the same key.
    pub fn with_strings(mut self, strings: &[(String, String)]) -> Self {
        let quoted = |text| to_raw_value(text).expect("any string can be written as JSON");
        self.0.extend(strings.iter().map(|(key, text)| (key.clone(), quoted(text))));
        Self::from_members(self.0)
    }

    /// Whether `key` has the string `wanted`, or another value that is written that way.
    pub(super) fn has(&self, key: &str, wanted: &str) -> bool {
        self.0.iter().filter(|(name, _)| name == key).any(|(_, value)| {
            let text = serde_json::from_str::<String>(value.get());
            text.as_deref().unwrap_or(value.get()) == wanted
        })
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<Box<RawValue>> {
        let place = self.0.iter().position(|(name, _)| name == key)?;
        Some(self.0.remove(place).1)
    }

    /// Removes `key`, whose value has to be a `T`: `what`, in words.
    pub(super) fn take<T: DeserializeOwned>(
        &mut self,
        key: &str,
        what: &str,
    ) -> Result<Option<T>, ParseError> {
        let value = self.remove(key).map(|value| serde_json::from_str(value.get()));
        value.transpose().map_err(|_| ParseError(format!("`{key}` is not {what}")))
    }
}

impl FromStr for Object {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self, ParseError> {
        Self::parse(text, MAX_DEPTH - 1)
    }
}

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

struct Members;

impl<'de> Visitor<'de> for Members {
    type Value = Vec<Member>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Vec<Member>, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// Drops the white space between tokens, and checks what serde_json leaves unchecked in a raw value.
fn compact(value: Box<RawValue>, max_depth: usize) -> Result<Box<RawValue>, ParseError> {
    let mut rest = value.get();
    let mut compacted = String::with_capacity(rest.len());
    let mut depth = 0;
    while let Some(first) = rest.bytes().next() {
        let (token, after) = rest.split_at(if first == b'"' { string_length(rest)? } else { 1 });
        match first {
            b'[' | b'{' if depth == max_depth => {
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
        return Ok(value);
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
        text.parse::<Object>().map(|object| serde_json::to_string(&object).unwrap())
    }

    #[test]
    fn only_white_space_and_repeated_keys_are_dropped() {
        let text = "{\"z\": 1, \"a\": [ 123456789012345678901234567890, 1.0,\n\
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
