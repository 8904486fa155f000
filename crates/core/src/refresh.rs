//! When a generated answer is due for a refresh, and whether that is worth paying for.

use std::time::Duration;

use crate::{ids::IntentId, time::Moment};

/// The times that hold for one answer: the gateway's, unless its knowledge base or topic has its own.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub refresh_after: Duration,
    pub refresh_min_hits: u32,
    pub max_stale: Duration,
    pub jitter: Duration,
    pub pays: bool,
}

/// How many times an answer's interval has doubled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Doublings(pub i64);

impl Schedule {
    /// The jitter comes from the id, so every instance reckons the same moment.
    pub fn due(&self, intent: IntentId, made: Moment, doublings: Doublings) -> Moment {
        let interval = self.refresh_after.saturating_mul(1 << doublings.0.clamp(0, 30));
        let interval = interval.min(self.refresh_after.max(self.max_stale / 2));
        made + interval + self.jitter.min(interval / 5).mul_f64(intent.0.rem_euclid(1000) as f64 / 1000.0)
    }

    /// `hits` are those since the answer was made.
    pub fn is_worth_paying(&self, hits: u64, age: Duration) -> bool {
        self.pays && (hits >= self.refresh_min_hits.into() || age >= self.max_stale / 2)
    }

    /// Only a hot answer that has changed goes back to the shortest interval. For one that takes longer to
    /// gather its hits, each refresh eats a real share of what it saves.
    pub fn after_paying(
        &self,
        doublings: Doublings,
        has_changed: bool,
        hits: u64,
        age: Duration,
    ) -> Doublings {
        let is_hot = 2.0 * hits as f64 * self.refresh_after.as_secs_f64()
            >= f64::from(self.refresh_min_hits) * age.as_secs_f64();
        Doublings(if has_changed && is_hot { 0 } else { doublings.0 + 1 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);
    const DEFAULT: Schedule = Schedule {
        refresh_after: Duration::from_secs(300),
        refresh_min_hits: 20,
        max_stale: Duration::from_secs(24 * 3600),
        jitter: MINUTE,
        pays: true,
    };

    /// The model calls, the first answer among them, for a day of asking every `apart`.
    fn calls_in_a_day(apart: Duration, changes: bool) -> u32 {
        let (mut now, mut made, mut doublings) = (Moment(0), Moment(0), Doublings(0));
        let (mut hits, mut calls) = (0, 1);
        while now.since(Moment(0)) < 24 * 60 * MINUTE {
            (now, hits) = (now + apart, hits + 1);
            let age = now.since(made);
            assert!(age < DEFAULT.max_stale, "a customer had to wait");
            if now >= DEFAULT.due(IntentId(0), made, doublings) && DEFAULT.is_worth_paying(hits, age) {
                doublings = DEFAULT.after_paying(doublings, changes, hits, age);
                (made, hits, calls) = (now, 0, calls + 1);
            }
        }
        calls
    }

    #[test]
    fn an_answer_asked_for_every_six_minutes_costs_eight_calls_a_day() {
        assert_eq!([false, true].map(|changes| calls_in_a_day(6 * MINUTE, changes)), [8, 8]);
    }

    #[test]
    fn a_hot_answer_is_followed_closely_only_while_it_changes() {
        assert_eq!([false, true].map(|changes| calls_in_a_day(Duration::from_secs(1), changes)), [9, 289]);
    }

    #[test]
    fn a_rare_answer_is_refreshed_before_it_lapses() {
        assert_eq!(calls_in_a_day(180 * MINUTE, false), 3);
    }

    #[test]
    fn answers_made_together_fall_due_apart() {
        let due = |id| DEFAULT.due(IntentId(id), Moment(0), Doublings(0)).0;
        assert_eq!([0, 500, 999].map(due), [300_000, 330_000, 359_940]);
    }
}
