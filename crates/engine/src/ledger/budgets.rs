//! Holds spend against budgets. The database is the fleet's one count: it is read before each paid call of a
//! payer with a budget, and written before that call's client has its answer.

use askonce_core::{
    spending::{Headroom, SpendingLimits, Spent},
    time::Moment,
};
use askonce_store::{Account, Call, StoreError};

use super::{
    Ledger,
    calendar::{start_of_day, start_of_month},
    entry::Payer,
};

/// The payer's accounts that have a budget. `of_kb` is its knowledge base's.
fn limited(payer: &Payer, of_kb: SpendingLimits) -> impl Iterator<Item = (Account, SpendingLimits)> + use<> {
    let accounts =
        [(Account::Kb(payer.kb.clone()), of_kb), (Account::Key(payer.actor.clone()), payer.budget)];
    accounts.into_iter().filter(|(_, limits)| !limits.is_empty())
}

impl Ledger {
    pub async fn read_budgets(&self, payer: &Payer, of_kb: SpendingLimits) {
        for (account, _) in limited(payer, of_kb) {
            let read = async {
                self.write_calls().await?;
                self.spent(&account).await
            };
            if let Ok(spent) = self.storage.promptly(read).await {
                self.known_spend.lock().insert(account, (self.clock.now(), spent));
            } else {
                self.known_spend.lock().entry(account).or_insert((self.clock.now(), Spent::default()));
                return;
            }
        }
    }

    pub async fn spent(&self, account: &Account) -> Result<Spent, StoreError> {
        let now = self.clock.now();
        self.storage.db.spent(account, start_of_day(now, &self.zone), start_of_month(now, &self.zone)).await
    }

    /// As far as it is known without asking the database.
    pub fn headroom(&self, payer: &Payer, of_kb: SpendingLimits) -> Headroom {
        let of = |(account, limits): (Account, SpendingLimits)| {
            let (read, spent) = self.known_spend.lock().get(&account).copied().unwrap_or_default();
            let unless_past = |start: Moment, sum| if read < start { Default::default() } else { sum };
            limits.headroom(Spent {
                today: unless_past(start_of_day(self.clock.now(), &self.zone), spent.today),
                this_month: unless_past(start_of_month(self.clock.now(), &self.zone), spent.this_month),
            })
        };
        limited(payer, of_kb).map(of).max().unwrap_or(Headroom::Within)
    }

    /// Lets the other instances know of a call at once, if it counts against a budget.
    pub async fn publish_spend(&self, payer: &Payer, of_kb: SpendingLimits) {
        if self.storage.db.is_shared() && limited(payer, of_kb).next().is_some() {
            let _ = self.storage.promptly(self.write_calls()).await;
        }
    }

    pub(super) fn add_to_budgets(&self, call: &Call) {
        let mut known = self.known_spend.lock();
        for account in call.accounts() {
            if let Some((_, spent)) = known.get_mut(&account) {
                spent.today += call.cost().unwrap_or_default();
                spent.this_month += call.cost().unwrap_or_default();
            }
        }
    }
}
