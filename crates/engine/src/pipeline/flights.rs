//! Single-flight within this process: one leader for each question, and passengers who wait for its answer.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
    time::Duration,
};

use askonce_core::{
    fence::Stamp,
    outcome::{Reason, Tier},
    scope::ExactKey,
};
use askonce_store::Intent;
use parking_lot::Mutex;
use tokio::{sync::watch, time::timeout};

use super::Spare;
use crate::copies::AnswerCopy;

/// A leader's own calls have deadlines; this one only bounds a wait whatever those are set to.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// With the version and revision, so that nobody joins a fill begun before a change.
type FlightKey = (ExactKey, i64, i64);
type Board = Arc<Mutex<HashMap<FlightKey, watch::Receiver<News>>>>;

#[derive(Default)]
struct News {
    spare: Option<Intent>,
    landing: Option<Landing>,
}

/// Holds one entry for each question under way, so the requests in flight bound it.
#[derive(Default)]
pub(crate) struct Flights {
    board: Board,
    waiters: Arc<()>,
}

#[derive(Clone, Debug)]
pub(super) enum Landing {
    Shared {
        copy: Arc<AnswerCopy>,
        tier: Tier,
        reason: Reason,
    },
    /// The leader's answer is for its asker alone.
    Unshared,
    /// The leader failed or went away, and another must take over.
    Abandoned,
}

pub(super) enum Seat {
    Leader(Leader),
    Passenger(Flight),
}

/// Dropping it, however that comes about, frees the passengers.
pub(super) struct Leader {
    board: Board,
    key: FlightKey,
    news: watch::Sender<News>,
}

pub(super) struct Flight(watch::Receiver<News>);

impl Flights {
    /// The questions that wait for another's answer, from this instance or another.
    pub fn waiting(&self) -> usize {
        Arc::strong_count(&self.waiters) - 1
    }

    /// Counts one question as waiting for as long as it is held.
    pub(super) fn waiter(&self) -> Arc<()> {
        Arc::clone(&self.waiters)
    }

    pub(super) fn board(&self, question: ExactKey, stamp: Stamp) -> Seat {
        let key = (question, stamp.version, stamp.revision);
        match self.board.lock().entry(key) {
            Entry::Occupied(flight) => Seat::Passenger(Flight(flight.get().clone())),
            Entry::Vacant(vacancy) => {
                let (news, flight) = watch::channel(News::default());
                vacancy.insert(flight);
                Seat::Leader(Leader { board: Arc::clone(&self.board), key, news })
            }
        }
    }
}

impl Leader {
    /// Lets passengers with a deadline know of an expired answer.
    pub fn offer(&self, spare: &Intent) {
        self.news.send_modify(|news| news.spare = Some(spare.clone()));
    }

    pub fn land(self, landing: Landing) {
        let sender = self.news.clone();
        // Off the board first, so that a passenger who boards again does not meet this flight.
        drop(self);
        sender.send_modify(|news| news.landing = Some(landing));
    }
}

impl Drop for Leader {
    fn drop(&mut self) {
        self.board.lock().remove(&self.key);
    }
}

impl Flight {
    pub async fn landing(mut self, spare: Option<&Spare>) -> Landing {
        let has_landed = |news: &News| {
            if let Some((spare, offered)) = spare.zip(news.spare.as_ref()) {
                spare.get_or_init(|| offered.clone());
            }
            news.landing.is_some()
        };
        match timeout(LONGEST_WAIT, self.0.wait_for(has_landed)).await {
            Ok(Ok(news)) => news.landing.clone().unwrap_or(Landing::Abandoned),
            Ok(Err(_)) => Landing::Abandoned,
            Err(_) => Landing::Unshared,
        }
    }
}

#[cfg(test)]
mod tests {
    use askonce_core::{digest::Digest, ids::KbId, question::QuestionKey, scope::Scope};

    use super::*;

    const KEY: ExactKey =
        ExactKey { kb: KbId(1), scope: Scope::CURATED, question: QuestionKey(Digest([1; 16])) };

    #[tokio::test]
    async fn a_dropped_leader_frees_its_seat_and_its_passengers() {
        let flights = Flights::default();
        let leader = flights.board(KEY, Stamp::default());
        let Seat::Passenger(flight) = flights.board(KEY, Stamp::default()) else { panic!("two leaders") };
        drop(leader);
        assert!(matches!(flight.landing(None).await, Landing::Abandoned));
        assert!(matches!(flights.board(KEY, Stamp::default()), Seat::Leader(_)));
    }

    #[test]
    fn nobody_joins_a_flight_from_before_a_bump_or_an_edit() {
        let flights = Flights::default();
        let _leader = flights.board(KEY, Stamp::default());
        for later in [Stamp { version: 1, ..Stamp::default() }, Stamp { revision: 1, ..Stamp::default() }] {
            assert!(matches!(flights.board(KEY, later), Seat::Leader(_)));
        }
    }
}
