//! A month's cost report on PostgreSQL, over one million calls and then over ten.

use std::time::Duration;

use askonce_core::{
    ids::CallId,
    money::Tokens,
    outcome::{CallOutcome, Purpose},
    time::Moment,
};
use askonce_loadtest::load::quantile;
use askonce_store::{Call, Database};

use crate::bench::{Bench, Deployment};

/// 2026-03-01, and the 31 days from there.
const MONTH: (i64, i64) = (1_772_323_200_000, 31 * DAY);
const DAY: i64 = 86_400_000;
const MILLION: i64 = 1_000_000;
const BATCH: i64 = 5_000;

pub async fn run(bench: &Bench) {
    let site = bench.site(Deployment::Fleet).await;
    let gateway = site.start().await;
    let (database, mut times) = (Database::open(&site.database_url(), 2).await.unwrap(), vec![]);
    for million in 0..10 {
        for first in (million * MILLION..(million + 1) * MILLION).step_by(BATCH as usize) {
            database.record_calls(&(first..first + BATCH).map(call).collect::<Vec<_>>()).await.unwrap();
        }
        if million == 0 || million == 9 {
            site.sql("VACUUM ANALYZE").await;
            let mut runs = vec![];
            for _ in 0..9 {
                let report =
                    gateway.get("/admin/usage?from=2026-03-01&to=2026-04-01&group_by=day,model").await;
                runs.push(report.has("/total/calls", (million + 1) * MILLION).took);
            }
            times.push(quantile(&mut runs, 0.5));
        }
    }
    println!(
        "a month's report: {:.0?} over 1 million calls, {:.0?} over 10 ({:.2} x)",
        times[0],
        times[1],
        times[1].div_duration_f64(times[0])
    );
    database.close().await;
}

/// Each million is spread over the month, and over 30 groups.
fn call(number: i64) -> Call {
    let at = MONTH.0 + MONTH.1 * (number % MILLION) / MILLION;
    let (model, purpose) = [("large", Purpose::Answer), ("small", Purpose::Judge)][number as usize % 2];
    Call {
        id: CallId(number + 1),
        at: Moment(at),
        day: Moment(at - at % DAY),
        kb: format!("shop-{}", number % 5).parse().unwrap(),
        actor: format!("key-{}", number % 3).parse().unwrap(),
        request: None,
        purpose,
        asked_model: model.to_owned(),
        model: model.to_owned(),
        tokens: Tokens { input: 1_200, output: 150, ..Tokens::default() },
        prices: Some(Default::default()),
        latency: Duration::from_millis(800),
        outcome: CallOutcome::Ok,
    }
}
