//! Dates as people type them and spreadsheets save them.

use askonce_core::conditions::LocalTime;
use jiff::civil::{Date, Time};

use crate::error::excerpt;

/// After every separator has become a space.
const DAYS: [&str; 8] =
    ["%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%Y%m%d"];
const TIMES: [&str; 4] = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p"];

/// Refuses a date that can be read in two ways.
pub(super) fn parse(text: &str) -> Result<LocalTime, String> {
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    let unknown =
        || format!("{} is not a date; write 2026-12-31 or 2026-12-31 18:00, with no zone", excerpt(text));
    let narrow = text.replace('：', ":");
    let hour =
        narrow.find(':').map(|colon| narrow[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
    let (day, time) = narrow.split_at(hour.unwrap_or(narrow.len()));
    let day = day.replace(['-', '/', '.', ',', '年', '月', '日'], " ");
    let day = day.split_whitespace().collect::<Vec<_>>().join(" ");
    let has_whole_year =
        day.split(' ').any(|part| matches!(part.len(), 4 | 8) && part.parse::<u32>().is_ok());
    let mut readings = DAYS
        .iter()
        .filter_map(|format| Date::strptime(format, &day).ok())
        .filter(|day| has_whole_year && day.year() >= 1900);
    let day = readings.next().ok_or_else(unknown)?;
    if let Some(other) = readings.find(|other| *other != day) {
        return Err(format!("{} may be {day} or {other}; write the year first", excerpt(text)));
    }
    if time.is_empty() {
        return Ok(LocalTime::Day(day));
    }
    let time = TIMES.iter().find_map(|format| Time::strptime(format, time).ok()).ok_or_else(unknown)?;
    Ok(LocalTime::At(day.to_datetime(time)))
}
