//! Holds spend against budgets. The database is the fleet's one count: it is read before each paid call of a
//! payer with a budget, and written before that call's client has its answer.

use std::{
    collections::{BTreeSet, HashMap},
    time::Duration,
};

use askonce_core::{
    names::KbName,
    spending::{Headroom, SpendingLimits, Spent},
    time::Moment,
};
use askonce_store::{Account, Call, StoreError, now};
use parking_lot::Mutex;

use crate::{
    Engine,
    ledger::{Payer, start_of_day, start_of_month},
    resident::ResidentKb,
};

/// A model with no price is reported for this long after a call to it.
const UNPRICED_NOTED_FOR: Duration = Duration::from_secs(24 * 3600);

/// What was last read of each account with a budget, and this instance's calls since. It stands in while the
/// database is away.
#[derive(Default)]
pub(crate) struct Budgets(Mutex<HashMap<Account, (Moment, Spent)>>);

impl Budgets {
    pub fn forget(&self, kb: &KbName) {
        self.0.lock().remove(&Account::Kb(kb.clone()));
    }

    pub fn add(&self, call: &Call) {
        let mut known = self.0.lock();
        for account in call.accounts() {
            if let Some((_, spent)) = known.get_mut(&account) {
                spent.today += call.cost().unwrap_or_default();
                spent.this_month += call.cost().unwrap_or_default();
            }
        }
    }
}

fn limited(kb: &ResidentKb, payer: &Payer) -> impl Iterator<Item = (Account, SpendingLimits)> + use<> {
    let of_key = (Account::Key(payer.caller.actor().clone()), payer.caller.grant().budget);
    [(Account::Kb(kb.name.clone()), kb.settings.budget), of_key]
        .into_iter()
        .filter(|(_, limits)| !limits.is_empty())
}

impl Engine {
    /// The configured models whose calls no budget can count.
    pub fn unpriced_models(&self) -> Vec<&str> {
        self.catalog.iter().filter(|model| model.prices().is_none()).map(|model| model.name()).collect()
    }

    /// What to tell whoever sets `limits`.
    pub fn budget_warning(&self, limits: SpendingLimits) -> Option<String> {
        let models = self.unpriced_models().join("`, `");
        (!limits.is_empty() && !models.is_empty()).then(|| {
            format!("the budget cannot count or stop calls to a model with no price: `{models}`; set `input_price` and `output_price`")
        })
    }

    /// The unpriced models that a knowledge base's misses go to, or that it has lately called in any way.
    pub(super) async fn unpriced_in_use(&self, kb: &ResidentKb) -> Result<Vec<String>, StoreError> {
        let mut models =
            BTreeSet::from_iter(self.db.unpriced_models(&kb.name, now() - UNPRICED_NOTED_FOR).await?);
        let own = self.model_of(kb).filter(|_| kb.settings.origin_url.is_none());
        models.extend(
            own.into_iter().flat_map(|own| self.catalog.downgrade_chain(own)).map(|it| it.name().to_owned()),
        );
        models.retain(|name| self.catalog.get(name).is_none_or(|model| model.prices().is_none()));
        Ok(models.into_iter().collect())
    }

    pub(super) async fn read_budgets(&self, kb: &ResidentKb, payer: &Payer) {
        for (account, _) in limited(kb, payer) {
            let read = async {
                self.write_calls().await?;
                self.spent(&account).await
            };
            if let Ok(spent) = self.with_database(self.cache.tier_deadline, read).await {
                self.protection.budgets.0.lock().insert(account, (now(), spent));
            } else {
                self.protection.budgets.0.lock().entry(account).or_insert((now(), Spent::default()));
                return;
            }
        }
    }

    pub(super) async fn spent(&self, account: &Account) -> Result<Spent, StoreError> {
        self.db.spent(account, start_of_day(now(), &self.zone), start_of_month(now(), &self.zone)).await
    }

    pub(super) fn headroom(&self, kb: &ResidentKb, payer: &Payer) -> Headroom {
        let of = |(account, limits): (Account, SpendingLimits)| {
            let (read, spent) = self.protection.budgets.0.lock().get(&account).copied().unwrap_or_default();
            let unless_past = |start: Moment, sum| if read < start { Default::default() } else { sum };
            limits.headroom(Spent {
                today: unless_past(start_of_day(now(), &self.zone), spent.today),
                this_month: unless_past(start_of_month(now(), &self.zone), spent.this_month),
            })
        };
        limited(kb, payer).map(of).max().unwrap_or(Headroom::Within)
    }

    /// Lets the other instances know of a call at once, if it counts against a budget.
    pub(crate) async fn publish_spend(&self, payer: &Payer) {
        if self.db.is_shared()
            && self.fleet.kb(&payer.kb).is_ok_and(|kb| limited(&kb, payer).next().is_some())
        {
            let _ = self.with_database(self.cache.tier_deadline, self.write_calls()).await;
        }
    }
}
