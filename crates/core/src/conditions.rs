//! When an FAQ holds, and for whom.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    str::FromStr,
};

use jiff::{
    civil::{Date, DateTime, Time},
    tz::TimeZone,
};
use serde::{Deserialize, Serialize};

use crate::time::Moment;

/// A day, or a second of one, on the knowledge base's own clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum LocalTime {
    Day(Date),
    At(DateTime),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a date such as 2026-12-31 or a time such as 2026-12-31T18:00, with no zone")]
pub struct BadLocalTime(String);

crate::schema_of!(LocalTime, {"type": "string", "examples": ["2026-12-31", "2026-12-31T18:00"]});
crate::schema_of!(OnlyFor, {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "string"}}});

impl LocalTime {
    pub fn start(self, zone: &TimeZone) -> Moment {
        let time = match self {
            Self::Day(day) => day.to_datetime(Time::midnight()),
            Self::At(time) => time,
        };
        let beyond = if time.year() < 0 { Moment(i64::MIN) } else { Moment::NEVER };
        zone.to_timestamp(time).map_or(beyond, |stamp| Moment(stamp.as_millisecond()))
    }

    /// The first moment that a period ending here leaves out.
    pub fn end(self, zone: &TimeZone) -> Moment {
        match self {
            Self::Day(day) => day.tomorrow().map_or(Moment::NEVER, |next| Self::Day(next).start(zone)),
            Self::At(_) => self.start(zone),
        }
    }
}

impl FromStr for LocalTime {
    type Err = BadLocalTime;

    fn from_str(text: &str) -> Result<Self, BadLocalTime> {
        // Not jiff's ISO parser, which would drop an offset without a word.
        let spaced = text.replace('T', " ");
        let at = |format| DateTime::strptime(format, &spaced).map(Self::At);
        let time =
            Date::strptime("%F", text).map(Self::Day).or_else(|_| at("%F %T")).or_else(|_| at("%F %R"));
        let has_whole_year = text.find('-') == Some(4);
        time.ok().filter(|_| has_whole_year).ok_or_else(|| BadLocalTime(text.into()))
    }
}

impl fmt::Display for LocalTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(day) => day.fmt(f),
            Self::At(time) => time.fmt(f),
        }
    }
}

impl TryFrom<String> for LocalTime {
    type Error = BadLocalTime;

    fn try_from(text: String) -> Result<Self, BadLocalTime> {
        text.parse()
    }
}

impl From<LocalTime> for String {
    fn from(time: LocalTime) -> Self {
        time.to_string()
    }
}

type Allowed = BTreeMap<String, BTreeSet<String>>;

/// The values that each named attribute of a customer must be among. As text: `plan=gold|platinum; region=EU`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "Allowed")]
pub struct OnlyFor(Allowed);

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BadOnlyFor {
    #[error(
        "`only_for` must name each attribute once, with its values, as in `plan=gold|platinum; region=EU`; \
         a name or value cannot hold `=`, `|` or `;`"
    )]
    Form,
    #[error("`only_for` may have at most {} characters", OnlyFor::LONGEST)]
    TooLong,
}

impl OnlyFor {
    const LONGEST: usize = 2_000;
    /// With their full-width forms, which a Chinese keyboard types.
    const BETWEEN_ATTRIBUTES: [char; 3] = [';', '；', '\n'];
    const BEFORE_VALUES: [char; 2] = ['=', '＝'];
    const BETWEEN_VALUES: [char; 2] = ['|', '｜'];

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each attribute with the values allowed for it, in order.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &BTreeSet<String>)> {
        self.0.iter().map(|(name, values)| (name.as_str(), values))
    }
}

impl TryFrom<Allowed> for OnlyFor {
    type Error = BadOnlyFor;

    fn try_from(allowed: Allowed) -> Result<Self, BadOnlyFor> {
        let is_word = |word: &String| {
            !word.is_empty()
                && word.trim() == word
                && !word.contains(char::is_control)
                && !word.contains(Self::BETWEEN_ATTRIBUTES)
                && !word.contains(Self::BEFORE_VALUES)
                && !word.contains(Self::BETWEEN_VALUES)
        };
        if !allowed
            .iter()
            .all(|(name, values)| is_word(name) && !values.is_empty() && values.iter().all(is_word))
        {
            return Err(BadOnlyFor::Form);
        }
        let only_for = Self(allowed);
        if only_for.to_string().chars().count() > Self::LONGEST {
            Err(BadOnlyFor::TooLong)
        } else {
            Ok(only_for)
        }
    }
}

impl FromStr for OnlyFor {
    type Err = BadOnlyFor;

    fn from_str(text: &str) -> Result<Self, BadOnlyFor> {
        let mut allowed = Allowed::new();
        for part in text.split(Self::BETWEEN_ATTRIBUTES).filter(|part| !part.trim().is_empty()) {
            let (name, values) = part.split_once(Self::BEFORE_VALUES).ok_or(BadOnlyFor::Form)?;
            let values = values.split(Self::BETWEEN_VALUES).map(|value| value.trim().to_owned()).collect();
            if allowed.insert(name.trim().to_owned(), values).is_some() {
                return Err(BadOnlyFor::Form);
            }
        }
        allowed.try_into()
    }
}

impl fmt::Display for OnlyFor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |(name, values): (&str, &BTreeSet<String>)| {
            format!("{name}={}", values.iter().map(String::as_str).collect::<Vec<_>>().join("|"))
        };
        f.write_str(&self.iter().map(part).collect::<Vec<_>>().join("; "))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_zone_or_a_short_year_is_refused() {
        for text in ["2026-01-05T09:00+08:00", "2026-01-05T09:00:00Z", "01-02-26", "2026-02-30", ""] {
            assert!(text.parse::<LocalTime>().is_err(), "{text}");
        }
    }

    #[test]
    fn only_for_has_one_form_as_text_and_one_as_json() {
        let only_for: OnlyFor = "region＝EU；plan = platinum | gold;".parse().unwrap();
        assert_eq!(only_for.to_string(), "plan=gold|platinum; region=EU");
        assert_eq!(json!(only_for), json!({"plan": ["gold", "platinum"], "region": ["EU"]}));
        for text in ["gold", "plan=", "plan=a; plan=b", "plan=a, region=b"] {
            assert_eq!(text.parse::<OnlyFor>(), Err(BadOnlyFor::Form), "{text}");
        }
        assert!(serde_json::from_value::<OnlyFor>(json!({"plan": []})).is_err());
    }
}
