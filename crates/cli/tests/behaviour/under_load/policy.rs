//! A model whose answers say which policy they were written under, so that a voided one shows.

use std::{
    cell::Cell,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
};

use parking_lot::Mutex;

use crate::harness::*;

pub struct Policy {
    taught: Arc<AtomicUsize>,
    held: Arc<Mutex<Option<(String, Gate)>>>,
    /// The latest whose bump has returned.
    in_force: Cell<usize>,
}

impl Policy {
    pub fn taught_to(site: &Site) -> Self {
        let policy = Self { taught: Arc::default(), held: Arc::default(), in_force: Cell::new(0) };
        let (taught, held) = (Arc::clone(&policy.taught), Arc::clone(&policy.held));
        site.provider.respond_with(move |call| {
            let answer =
                Behaviour::text(format!("By policy {} in call {}", taught.load(SeqCst), call.number));
            match held.lock().take_if(|(question, _)| *question == asked(call)) {
                Some((_, gate)) => answer.held(&gate),
                None => answer,
            }
        });
        policy
    }

    /// The next call for `question` waits at `gate`.
    pub fn hold(&self, question: &str, gate: &Gate) {
        *self.held.lock() = Some((question.to_owned(), gate.clone()));
    }

    /// Teaches the model a new one, and voids the old one's answers.
    pub async fn change(&self, gateway: &Gateway) -> Reply {
        let new = self.taught.fetch_add(1, SeqCst) + 1;
        let reply = gateway.request("POST", "/admin/kbs/default/version").await;
        if reply.status == 200 {
            self.in_force.set(new);
        }
        reply
    }

    /// Also says whether the answer had been voided before the request was sent.
    pub async fn send(&self, request: Request<'_>) -> (Reply, bool) {
        let in_force = self.in_force.get();
        let reply = request.await;
        let policy = super::number_after(&reply.ok().text(), "By policy ");
        (reply, policy.is_some_and(|policy| policy < in_force))
    }
}
