//! What the gateway knows of one customer: a profile, recent turns, and answers that are theirs alone.

mod conversations;
mod profiles;
mod rewriting;

use askonce_core::{names::CustomerId, outcome::Reason};

pub(crate) use self::conversations::{Conversations, OpenTurn};
use crate::{Engine, origin::Origin, pipeline::Query};

impl Engine {
    /// For a knowledge base whose origin personalises.
    pub(crate) fn keep_apart(&self, query: &mut Query, customer: Option<&CustomerId>) {
        let Some(id) = customer else {
            query.withheld.get_or_insert(Reason::NoCustomer);
            return;
        };
        let key = id.key(&self.keys.customers);
        query.sharing.scope = query.sharing.scope.of_customer(key);
        query.sharing.exact_only.get_or_insert(Reason::PerCustomer);
        query.customer = Some(key);
        if matches!(query.origin, Origin::Ask) && query.kb.settings.origin_url.is_some() {
            query.attributes.insert(Self::CUSTOMER_ATTRIBUTE.into(), id.as_str().into());
        }
    }

    /// How an answering service learns whom to personalise for.
    pub(crate) const CUSTOMER_ATTRIBUTE: &str = "customer_id";
}
