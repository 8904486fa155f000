//! Seeded asks, fills, edits, bumps and faults at once, held against a simple model of what may be served.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
};

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;
use crate::shop::*;

scenarios!(nothing_voided_is_served_and_nothing_crosses_a_scope);

const KBS: [&str; 2] = ["north", "south"];
const TOPICS: [Wordings; 3] = [STEEP, STORE, WRAP];

/// What the writes that have returned promise for one knowledge base.
#[derive(Clone, Copy, Default)]
struct Promises {
    /// For each topic, the last call whose answer is void.
    void_up_to: [usize; 3],
    document: usize,
    faq: usize,
}

/// A write that meets a connection which was cut gets a 503, and is safe to repeat.
async fn write(request: Request<'_>) {
    until("the write is taken", async || {
        let reply = request.clone().await;
        if reply.status != 503 {
            reply.ok();
        }
        reply.status != 503
    })
    .await;
}

async fn nothing_voided_is_served_and_nothing_crosses_a_scope(site: Site) {
    let gateways = site.start_up_to(3).await;
    site.provider.respond_with(|call| {
        let edition = number_after(&call.prompt(), "Edition ").map(|it| format!(" from edition {it}"));
        let answer = Behaviour::text(format!("Said in call {}{}", call.number, edition.unwrap_or_default()));
        let chance = StdRng::seed_from_u64(call.number as u64).random_range(0..100);
        if chance < 8 { Behaviour::status(500) } else { answer }.delayed(Duration::from_millis(chance))
    });
    let edit_document = async |gateway: &Gateway, kb: &str, edition: usize| {
        let text =
            format!("Edition {edition} of how to steep green tea, of gift wrapping and of 普洱茶怎么保存.");
        write(
            gateway.put(&format!("/admin/kbs/{kb}/documents/guide"), json!({"title": "Guide", "text": text})),
        )
        .await;
    };
    let edit_faq = async |gateway: &Gateway, kb: &str, edition: usize| {
        let faq = json!({"questions": [RESET.first], "answer": format!("In {kb} by rule {edition}")});
        write(gateway.put(&format!("/admin/kbs/{kb}/faqs/reset"), faq)).await;
    };
    for kb in KBS {
        gateways[0].put_kb(kb, json!({})).await;
        edit_document(&gateways[0], kb, 0).await;
        edit_faq(&gateways[0], kb, 0).await;
    }

    let (promises, owners, hits) =
        (KBS.map(|_| Cell::new(Promises::default())), RefCell::new(HashMap::new()), Cell::new(0));
    let answered = Cell::new(0);
    let ask = async |n: usize| {
        let mut random = StdRng::seed_from_u64(n as u64);
        let mut pick = |count: usize| random.random_range(0..count);
        let (gateway, kb, endpoint, scope, topic) =
            (&gateways[pick(gateways.len())], pick(2), Endpoint::BOTH[pick(2)], pick(2), pick(4));
        let wordings = TOPICS.get(topic).unwrap_or(&RESET);
        let wording = pick(3);
        let question = [wordings.first, wordings.second, wordings.third][wording];
        let request = match endpoint {
            Endpoint::Ask => gateway.ask(question).with("context", json!({"channel": scope})),
            Endpoint::Chat => {
                gateway.chat("").with("messages", json!([system(&format!("Shop {scope}.")), user(question)]))
            }
        };
        let promised = promises[kb].get();
        let reply = request.kb(KBS[kb]).with("stream", pick(2) == 0).await;
        let text = reply.ok().text();
        answered.set(answered.get() + 1);
        hits.set(hits.get() + usize::from(reply.is_hit()));

        let mut stands = number_after(&text, "edition ").is_none_or(|it| it >= promised.document);
        if let Some(rule) = number_after(&text, "rule ") {
            reply.check(topic == 3 && text.contains(KBS[kb]), "its own FAQ");
            stands &= rule >= promised.faq;
        } else if let Some(call) = number_after(&text, "call ") {
            let owner = *owners.borrow_mut().entry(call).or_insert((kb, endpoint, scope, topic));
            reply.check(owner == (kb, endpoint, scope, topic), &format!("no answer of {owner:?}"));
            stands &= promised.void_up_to.get(topic).is_none_or(|void| call > *void);
        }
        reply.check(stands || reply.is_stale(), "no voided answer");
    };
    let writes = sized(40, 600);
    let operate =
        async {
            let mut random = StdRng::seed_from_u64(8);
            for edition in 1..=writes {
                until_more(random.random_range(0..sized(80, 330)), "are answered", || answered.get()).await;
                let (gateway, kb) =
                    (&gateways[random.random_range(0..gateways.len())], random.random_range(0..2));
                let (mut promised, calls) = (promises[kb].get(), site.provider.call_count());
                match random.random_range(0..7) {
                    0 => {
                        write(gateway.request("POST", &format!("/admin/kbs/{}/version", KBS[kb]))).await;
                        promised.void_up_to = [calls; 3];
                    }
                    1 => {
                        edit_document(gateway, KBS[kb], edition).await;
                        promised.document = edition;
                    }
                    2 => {
                        edit_faq(gateway, KBS[kb], edition).await;
                        promised.faq = edition;
                    }
                    3 | 4 => {
                        let topic = random.random_range(0..3);
                        for question in [TOPICS[topic].first, TOPICS[topic].second, TOPICS[topic].third] {
                            write(gateway.post(
                                &format!("/admin/kbs/{}/purge", KBS[kb]),
                                json!({"question": question}),
                            ))
                            .await;
                        }
                        promised.void_up_to[topic] = calls;
                    }
                    5 if site.is_fleet() => site.flush_redis().await,
                    6 if site.is_fleet() => {
                        let cut = "SELECT pg_terminate_backend(pid)::text FROM pg_stat_activity
                               WHERE datname = current_database() AND application_name = 'askonce'";
                        site.sql(cut).await;
                        for gateway in &gateways {
                            until("it is back", async || gateway.states().await["database_up"] == true).await;
                        }
                    }
                    _ => {}
                }
                promises[kb].set(promised);
            }
        };
    let ((), requests) = during(8, ask, operate).await;
    figure(format!(
        "{requests} requests, {} hits and {writes} writes and faults: nothing voided or foreign",
        hits.get()
    ));
    assert!(hits.get() > requests / 4, "only {} of {requests} hit", hits.get());
}
