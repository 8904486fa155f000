//! The stretch of time that the overview covers, and its hours or days.

use askonce_core::time::Moment;
use askonce_engine::Dimension;
use jiff::{ToSpan, ZonedDateTime};

use crate::view::Worded;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Period {
    Day,
    Week,
    Month,
}

pub struct Step {
    pub start: Moment,
    /// What the usage report calls it.
    pub group: String,
    pub label: String,
}

impl Period {
    pub const ALL: [Self; 3] = [Self::Day, Self::Week, Self::Month];

    pub fn word(self) -> &'static str {
        match self {
            Self::Day => "day",
            Self::Week => "week",
            Self::Month => "month",
        }
    }

    pub fn from_word(word: &str) -> Self {
        Self::ALL.into_iter().find(|period| period.word() == word).unwrap_or(Self::Day)
    }

    pub fn dimension(self) -> Dimension {
        if self == Self::Day { Dimension::Hour } else { Dimension::Day }
    }

    /// Oldest first. The last is still under way.
    pub fn steps(self, now: &ZonedDateTime) -> Vec<Step> {
        let step = |start: ZonedDateTime, group: &str, label: &str| Step {
            start: Moment(start.timestamp().as_millisecond()),
            group: start.strftime(group).to_string(),
            label: start.strftime(label).to_string(),
        };
        let hour = |ago: i32| {
            let start =
                now.saturating_sub(ago.hours()).with().minute(0).second(0).subsec_nanosecond(0).build();
            Some(step(start.ok()?, "%FT%H:00%:z", "%H:00"))
        };
        let day = |ago: i32| Some(step(now.saturating_sub(ago.days()).start_of_day().ok()?, "%F", "%m-%d"));
        match self {
            Self::Day => (0..24).rev().filter_map(hour).collect(),
            Self::Week => (0..7).rev().filter_map(day).collect(),
            Self::Month => (0..30).rev().filter_map(day).collect(),
        }
    }
}

impl Worded for Period {
    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Day => ("24 hours", "24 小时"),
            Self::Week => ("7 days", "7 天"),
            Self::Month => ("30 days", "30 天"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_that_the_clocks_repeat_is_two_steps() {
        let now = "2026-10-25T03:20+01:00[Europe/Berlin]".parse().unwrap();
        let groups: Vec<_> = Period::Day.steps(&now).into_iter().map(|step| step.group).collect();
        assert_eq!(
            groups[21..],
            ["2026-10-25T02:00+02:00", "2026-10-25T02:00+01:00", "2026-10-25T03:00+01:00"]
        );
    }
}
