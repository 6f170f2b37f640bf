//! The subjects of one source, as avena-rs spells them.

use crate::model::{Channel, Config, Identity};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Subjects {
    /// All of a live subject but the channel.
    live: String,
    captured: String,
    export: String,
}

impl Subjects {
    pub fn of(config: &Config) -> Self {
        let Identity { subject_root, site, box_id, source, labjack_name, .. } = &config.identity;
        let root = token(subject_root);
        let name = [
            root.clone(),
            site.as_deref().map_or("unknown-site".into(), token),
            box_id.as_deref().map_or("unknown-box".into(), token),
            source.as_deref().or(labjack_name.as_deref()).map_or(config.asset.to_string(), token),
        ]
        .join(".");
        let unnamed = site.is_none() && box_id.is_none() && source.is_none();
        let (live, captured) = if unnamed && root != Identity::DEFAULT_ROOT {
            (format!("{root}.{:03}.data.", config.asset.0), format!("{root}.*.data.*"))
        } else {
            (format!("{name}.live."), format!("{name}.live.*"))
        };
        Self { live, captured, export: format!("{name}.export.request") }
    }

    pub fn live(&self, channel: Channel) -> String {
        format!("{}{channel}", self.live)
    }

    /// Matches the live subjects of this source and of no other.
    pub fn all_live(&self) -> String {
        format!("{}*", self.live)
    }

    /// Whether [`Self::all_live`] matches `subject`.
    pub fn is_live(&self, subject: &str) -> bool {
        subject.strip_prefix(&self.live).is_some_and(|last| !last.contains('.'))
    }

    /// What the stream must capture. In the legacy form that is every asset's data.
    pub fn captured(&self) -> &str {
        &self.captured
    }

    pub fn export_request(&self) -> &str {
        &self.export
    }

    /// Where every box under the same root hears a question. It does not begin with the root, as a
    /// stream that captures all of that would store it.
    pub fn roll_call(&self) -> String {
        format!("avdaq-status.{}", self.export.split('.').next().unwrap_or_default())
    }

    /// The channel that has `subject` as its live subject.
    pub fn channel_of(&self, subject: &str) -> Option<Channel> {
        let digits = subject.strip_prefix(&self.live)?.strip_prefix("ch")?;
        let padded_once = matches!(digits.as_bytes(), [b'0'..=b'9', _] | [b'1'..=b'9', _, _]);
        digits.parse().ok().filter(|_| padded_once).map(Channel)
    }
}

/// Whatever `text` holds, the result is one token and no wildcard.
pub fn token(text: &str) -> String {
    let spell = |c: char| match c.to_ascii_lowercase() {
        c if c.is_whitespace() || c == '.' || c == '/' => Some('-'),
        c @ ('a'..='z' | '0'..='9' | '_' | '-') => Some(c),
        _ => None,
    };
    match text.chars().filter_map(spell).collect::<String>().trim_matches('-') {
        "" => "unknown".into(),
        token => token.into(),
    }
}

/// Whether every subject that `inner` matches is matched by `outer`.
pub(super) fn covers(outer: &str, inner: &str) -> bool {
    let (mut outer, mut inner) = (outer.split('.'), inner.split('.'));
    loop {
        match (outer.next(), inner.next()) {
            (None, None) | (Some(">"), Some(_)) => return true,
            (Some("*"), Some(token)) if token != ">" => {}
            (Some(one), Some(other)) if one == other => {}
            _ => return false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn subjects(json: &str) -> Subjects {
        Subjects::of(&Config::parse(json.as_bytes()).unwrap())
    }

    #[test]
    fn names_become_single_tokens() {
        let named =
            subjects(r#"{"site_id": " A7 North/2. ", "box_id": "*>", "source_id": "L_é1"}"#);
        assert_eq!(named.live(Channel(8)), "avenars.a7-north-2.unknown.l_1.live.ch08");
        assert_eq!(named.export_request(), "avenars.a7-north-2.unknown.l_1.export.request");
    }

    #[test]
    fn absent_names_fall_back() {
        let live = |json| subjects(json).all_live();
        assert_eq!(
            live(r#"{"asset_number":7}"#),
            "avenars.unknown-site.unknown-box.asset007.live.*"
        );
        assert_eq!(live(r#"{"labjack_name":"x"}"#), "avenars.unknown-site.unknown-box.x.live.*");
    }

    #[test]
    fn another_root_with_no_names_is_the_legacy_form() {
        let legacy = subjects(r#"{"nats_subject": "lab", "asset_number": 7, "labjack_name": "x"}"#);
        assert_eq!(legacy.live(Channel(100)), "lab.007.data.ch100");
        assert_eq!(legacy.captured(), "lab.*.data.*");
        assert_eq!(legacy.channel_of("lab.007.data.ch100"), Some(Channel(100)));
        for other in ["lab.008.data.ch01", "lab.007.data.ch1", "lab.007.data.ch001"] {
            assert_eq!(legacy.channel_of(other), None);
        }
    }
}
