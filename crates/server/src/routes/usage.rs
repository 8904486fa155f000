//! `GET /admin/usage`: what was spent and saved.

use askonce_core::{names::KbName, time::Moment};
use askonce_engine::{UsageGroup, UsageQuery, UsageReport};
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::Deserialize;

use crate::{
    Shared,
    error::ApiError,
    extract::Query,
    json::{Json, JsonResult},
};

/// A misspelt filter is refused, since ignoring it would report the wrong sum.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filters {
    from: Option<String>,
    to: Option<String>,
    kb: Option<KbName>,
    group_by: Option<UsageGroup>,
    #[serde(default)]
    format: Format,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Format {
    #[default]
    Json,
}

pub async fn report(gateway: Shared, Query(filters): Query<Filters>) -> JsonResult<UsageReport> {
    let Filters { from, to, kb, group_by, format: Format::Json } = filters;
    let from = from.map(|text| moment("from", &text)).transpose()?;
    let to = to.map(|text| moment("to", &text)).transpose()?;
    Ok(Json(gateway.engine.usage(UsageQuery { from, to, kb, group_by }).await?))
}

/// A date or a time with no offset is in UTC.
fn moment(param: &str, text: &str) -> Result<Moment, ApiError> {
    let time = text.parse::<Timestamp>().or_else(|_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?));
    time.map(|time| Moment(time.as_millisecond())).map_err(|_| {
        let forms = "a date such as 2026-03-01 or a time such as 2026-03-01T08:00:00Z (in a URL, + is %2B)";
        ApiError::invalid(param, format!("`{param}` must be {forms}"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_and_times_are_in_utc_unless_they_say_otherwise() {
        for text in ["1970-01-02", "1970-01-02T00:00:00", "1970-01-02T00:00:00Z", "1970-01-02T08:00:00+08:00"]
        {
            assert_eq!(moment("from", text).unwrap(), Moment(86_400_000), "{text}");
        }
    }

    #[test]
    fn an_offset_that_lost_its_plus_is_refused() {
        assert!(moment("from", "1970-01-02T08:00:00 08:00").is_err());
    }
}
