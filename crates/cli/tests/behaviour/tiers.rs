//! Which tier answers, and what survives a restart.

use futures_util::future::{join, join_all};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{harness::*, shop::*};

scenarios!(
    faqs_are_served_with_no_provider_call,
    generated_answers_are_hits_after_a_restart,
    the_exact_key_folds_form_and_keeps_meaning,
    a_crowd_asking_one_question_makes_one_call,
    a_repeated_request_is_a_request_like_any_other,
    a_repeat_keeps_to_its_own_customer_and_conversation,
    one_connection_takes_requests_of_every_form_in_order,
    cache_control_is_obeyed,
);

async fn faqs_are_served_with_no_provider_call(site: Site) {
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;

    let literal = gateway.ask(RESET.first).await;
    literal
        .hit("memory")
        .kind("curated")
        .says(PASSWORD)
        .has("/cache/tier", "memory")
        .has("/cache/stale", false);
    literal.has("/id", literal.header("x-request-id")).has("/model", Value::Null).has("/degraded", false);
    literal.has("/cache/reason", literal.header("x-askonce-reason")).has("/sources/0/id", "password");
    literal
        .check(literal.header("server-timing").contains("dur=") && literal.header("age") == "0", "timings");

    for (question, answer) in [(RESET, PASSWORD), (MOVE, ADDRESS)] {
        gateway.ask(question.first).await.hit("memory").says(answer);
        gateway.chat(question.first).await.hit("memory").says(answer);
        let reworded = gateway.ask(question.second).await;
        reworded.hit("semantic").kind("curated").says(answer);
        reworded.check(reworded["cache"]["confidence"].as_f64() > Some(0.5), "a confidence");
        gateway.ask(question.second).await.repeat().says(answer);
        gateway.chat(question.third).await.hit("semantic").says(answer);
    }
    let prompted = json!([system("You are a pirate."), user(RESET.first)]);
    gateway.chat("").with("messages", prompted).with("model", "small").await.hit("memory").says(PASSWORD);

    gateway.ask("I want to talk to a human").await.says(HUMAN).has("/action", "handoff");
    assert_eq!(gateway.chat("I want to talk to a human").await.header("x-askonce-action"), "handoff");

    let gateway = site.restart(gateway).await;
    gateway.ask(MOVE.first).await.hit("memory").says(ADDRESS);
    gateway.ask(RESET.third).await.hit("semantic").says(PASSWORD);
    assert_eq!(site.provider.call_count(), 0);

    for near_miss in ["How do I reset my router?", "怎么修改发货时间", "I do not want to talk to a human"]
    {
        gateway.ask(near_miss).await.miss();
    }
}

async fn generated_answers_are_hits_after_a_restart(site: Site) {
    let gateway = site.start().await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    gateway.put_kb("own", json!({"origin_url": site.provider.origin_url()})).await;
    let ways =
        [(Endpoint::Ask, "default", STEEP), (Endpoint::Chat, "default", STORE), (Endpoint::Ask, "own", WRAP)];

    let mut answers = vec![];
    for (endpoint, kb, question) in &ways {
        let answer = gateway.through(*endpoint, question.first).kb(kb).await.miss().text();
        assert_eq!(answer, format!("Scripted answer number {}.", answers.len() + 1));
        gateway.through(*endpoint, question.first).kb(kb).await.repeat().says(&answer);
        gateway.through(*endpoint, question.first).kb(kb).await.hit("memory").says(&answer);
        gateway.settle().await;
        gateway.through(*endpoint, question.second).kb(kb).await.hit("semantic").says(&answer);
        gateway.through(*endpoint, question.second).kb(kb).await.repeat().says(&answer);
        answers.push(answer);
    }

    // An answer is stored before its last byte is sent, so not even a crash loses it.
    let last = gateway.chat("When do you open on Sundays?").await.miss().text();
    gateway.kill().await;
    let gateway = site.start().await;
    gateway.chat("When do you open on Sundays?").await.hit("exact").says(&last);
    for ((endpoint, kb, question), answer) in ways.iter().zip(&answers) {
        gateway.through(*endpoint, question.first).kb(kb).await.hit("exact").says(answer);
        gateway.through(*endpoint, question.third).kb(kb).await.hit("semantic").says(answer);
    }
    gateway.ask(STEEP.first).await.kind("generated").has("/model", "large");
}

async fn the_exact_key_folds_form_and_keeps_meaning(mut site: Site) {
    site.set("cache.memory_ttl", "0s");
    let gateway = site.start().await;
    let alike = [
        (
            "Is the shop open today?",
            ["is THE shop open today", "  Is the  shop\topen today?! ", "Ｉｓ ｔｈｅ shop open today？"],
        ),
        ("VIP会员有什么优惠？", ["vip会员有什么优惠", "ＶＩＰ 会员有什么优惠。", "VIP会员 有什么优惠?"]),
    ];
    let apart = [
        ("Do you sell a 1.5 litre kettle?", "Do you sell a 15 litre kettle?"),
        ("Is there a library for C?", "Is there a library for C++?"),
        ("Can I keep it at -5 degrees?", "Can I keep it at 5 degrees?"),
        ("有1.5升的水壶吗", "有15升的水壶吗"),
    ];
    for endpoint in Endpoint::BOTH {
        for (question, variants) in alike {
            let answer = gateway.through(endpoint, question).await.miss().text();
            for variant in variants {
                gateway.through(endpoint, variant).await.hit("exact").says(&answer);
            }
        }
        for (one, other) in apart {
            let answer = gateway.through(endpoint, one).await.miss().text();
            gateway.settle().await;
            let other_answer = gateway.through(endpoint, other).await.miss().text();
            gateway.through(endpoint, one).await.hit("exact").says(&answer);
            gateway.through(endpoint, other).await.hit("exact").says(&other_answer);
        }
    }
}

async fn a_crowd_asking_one_question_makes_one_call(site: Site) {
    let gateway = site.start().await;
    for endpoint in Endpoint::BOTH {
        let (gate, calls_before) = (Gate::new(), site.provider.call_count());
        site.provider.push(Behaviour::text("About two minutes.").held(&gate));
        let crowd =
            (0..12).map(|n| gateway.through(endpoint, STEEP.first).with("stream", n % 2 == 1).into_future());
        let meanwhile = async {
            gate.reached().await;
            // Another question is not held up, and gives the crowd the time to arrive.
            gateway.through(endpoint, STORE.first).await.miss();
            gate.release();
        };
        let (replies, ()) = join(join_all(crowd), meanwhile).await;
        for reply in &replies {
            reply.ok().says("About two minutes.");
        }
        let served_by = |tier| replies.iter().filter(|reply| reply.tier() == tier).count();
        assert_eq!(served_by("origin"), 1);
        assert!(served_by("coalesced") > 0);
        assert_eq!(site.provider.call_count() - calls_before, 2);
    }
}

/// From its third time on, the very same request takes a short cut, which must change nothing.
async fn a_repeated_request_is_a_request_like_any_other(mut site: Site) {
    site.set("server.max_body_bytes", 2_000);
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    gateway.put_kb("other", json!({})).await;
    let (key, mut ids) = (gateway.make_key(json!({"name": "shop", "role": "server"})).await, vec![]);
    for (endpoint, stream) in
        [(Endpoint::Ask, false), (Endpoint::Ask, true), (Endpoint::Chat, false), (Endpoint::Chat, true)]
    {
        let ask = || gateway.through(endpoint, RESET.first).with("stream", stream).key(Some(&key));
        for _ in 0..5 {
            let reply = ask().await;
            let id = reply.hit("memory").says(PASSWORD).header("x-request-id").to_owned();
            reply.check(
                reply.raw.contains(&id) && !ids.iter().any(|it| reply.raw.contains(it)),
                "an id of its own",
            );
            ids.push(id);
        }
        ask().cache_control("no-cache, no-store").await.bypass();
        ask().header("x-askonce-kb", "other").cache_control("only-if-cached").await.not_cached();
    }
    assert_eq!(gateway.usage().await["hits"], ids.len());
    gateway.post("/v1/feedback", json!({"id": ids.last(), "verdict": "right"})).await.ok();
    let chat = |user: &str| gateway.chat(RESET.first).with("user", user);
    each(4, 1, async |_| _ = chat("ann").await.hit("memory")).await;
    chat(&"a".repeat(2_000)).await.refused(413, "limit");

    let ask = || gateway.ask(RESET.first).key(Some(&key));
    each(4, 1, async |_| ask().await).await;
    gateway
        .put("/admin/kbs/default/faqs/password", json!({"questions": [RESET.first], "answer": "Ring us."}))
        .await
        .ok();
    each(4, 1, async |_| _ = ask().await.says("Ring us.")).await;
    gateway.put("/admin/keys/shop", json!({"role": "server", "kbs": ["other"]})).await.ok();
    ask().await.refused(403, "default");
}

/// The short cut is also taken by requests that differ in who is asking.
async fn a_repeat_keeps_to_its_own_customer_and_conversation(site: Site) {
    const PRICE: &str = "How much is it?";
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    gateway.put_kb("default", anything_is_relevant()).await;
    let say = |who: &str, question| {
        gateway.ask(question).customer(who).with("conversation_id", format!("of {who}"))
    };
    let transcript = async |who: &str| {
        let word =
            json!({"customer_id": who, "conversation_id": format!("of {who}"), "contact": "a@example.com"});
        let made = gateway.post("/v1/handoffs", word).await;
        let handoff =
            gateway.get(&format!("/admin/kbs/default/handoffs/{}", made.ok()["id"].as_str().unwrap())).await;
        Vec::from_iter(handoff["transcript"].as_array().unwrap().iter().map(|turn| turn["question"].clone()))
    };

    let unrelated = say("first", PRICE).await.miss().text();
    for who in ["a", "b", "c", "d"] {
        say(who, RESET.first).await.hit("memory").says(PASSWORD);
    }
    for who in ["e", "f", "g", "张三"] {
        say(who, PRICE).await.hit("memory").says(&unrelated);
    }
    site.provider.push(Behaviour::text("How much is a new password?"));
    assert_ne!(say("d", PRICE).await.ok().text(), unrelated);
    assert_eq!(transcript("d").await, [RESET.first, PRICE]);
    assert_eq!(transcript("张三").await, [PRICE]);
    say("", PRICE).await.refused(400, "customer_id");

    gateway.put_kb("default", json!({"per_customer": true, "origin_url": site.provider.origin_url()})).await;
    for endpoint in Endpoint::BOTH {
        let ask = |who| gateway.through(endpoint, "How many points do I have?").customer(who);
        let own = ask("ann").await.miss().text();
        each(4, 1, async |_| _ = ask("ann").await.hit("memory").says(&own)).await;
        assert_ne!(ask("bob").await.miss().text(), own);
    }
}

/// Repeats, plain requests and the rest each take a way of their own through a connection.
async fn one_connection_takes_requests_of_every_form_in_order(site: Site) {
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    let head = format!("POST /v1/ask HTTP/1.1\r\nhost: shop\r\nAuthorization: Bearer {ADMIN_KEY}\r\n");
    let [reset, moving] = [RESET.first, MOVE.first].map(|question| json!({"question": question}).to_string());
    let plain = |body: &str| format!("{head}Content-Length: {}\r\n\r\n{body}", body.len());
    let chunked =
        format!("{head}transfer-encoding: chunked\r\n\r\n{:x}\r\n{moving}\r\n0\r\n\r\n", moving.len());
    let last = plain(&reset).replace("host:", "connection: close\r\nhost:");
    let sent = [plain(&reset).repeat(4), plain("{"), plain(&moving), plain(&reset), chunked, last].concat();
    let expected =
        [PASSWORD, PASSWORD, PASSWORD, PASSWORD, "not valid JSON", ADDRESS, PASSWORD, ADDRESS, PASSWORD];

    for piece in [sent.len(), 7] {
        let (mut connection, mut said) =
            (TcpStream::connect(gateway.process.address()).await.unwrap(), String::new());
        connection.set_nodelay(true).unwrap();
        for piece in sent.as_bytes().chunks(piece) {
            connection.write_all(piece).await.unwrap();
        }
        connection.read_to_string(&mut said).await.unwrap();
        let responses = Vec::from_iter(said.split("HTTP/1.1 ").skip(1));
        assert_eq!(responses.len(), expected.len(), "{said}");
        for (response, expected) in responses.into_iter().zip(expected) {
            let (head, body) = response.split_once("\r\n\r\n").unwrap();
            assert!(body.contains(expected), "{response}");
            assert!(
                head.contains(&format!("content-length: {}\r\n", body.len())) && head.contains("date: "),
                "{response}"
            );
        }
    }
}

async fn cache_control_is_obeyed(site: Site) {
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    gateway.put_kb("default", anything_is_relevant()).await;
    for endpoint in Endpoint::BOTH {
        let asking = |question, directives| gateway.through(endpoint, question).cache_control(directives);
        asking(STEEP.first, "only-if-cached").await.not_cached();
        asking(RESET.first, "only-if-cached").await.hit("memory");
        asking(RESET.second, "only-if-cached").await.hit("semantic");

        asking(STEEP.first, "no-store").await.miss();
        gateway.settle().await;
        asking(STEEP.first, "only-if-cached").await.not_cached();
        asking(STEEP.second, "only-if-cached").await.not_cached();

        let first = gateway.through(endpoint, STEEP.first).await.miss().text();
        for directives in ["only-if-cached", "no-store", "max-age=3600"] {
            asking(STEEP.first, directives).await.repeat().says(&first);
        }
        asking(STEEP.first, "max-age=0, only-if-cached").await.not_cached();

        assert_ne!(asking(STEEP.first, "no-cache, no-store").await.bypass().text(), first);
        gateway.through(endpoint, STEEP.first).await.repeat().says(&first);

        let second = asking(STEEP.first, "no-cache").await.bypass().text();
        assert_ne!(second, first);
        let third = asking(STEEP.first, "max-age=0").await.miss().text();
        assert!(third != first && third != second);
        gateway.through(endpoint, STEEP.first).await.repeat().says(&third);
    }
}
