//! Questions that have no answer, and the queue that they feed.

use crate::{harness::*, shop::*};

scenarios!(
    a_no_answer_stops_rewordings_until_there_is_an_answer,
    unanswered_questions_are_grouped_and_closed
);

const SALARY: [&str; 2] = ["你们老板工资多少", "请问你们老板的工资是多少？"];

async fn a_no_answer_stops_rewordings_until_there_is_an_answer(mut site: Site) {
    site.set("cache.no_answer_markers", json!(["不知道"]));
    site.set("protection.retries", 0);
    let gateways = site.start_up_to(2).await;
    let (one, other) = (&gateways[0], gateways.last().unwrap());
    one.put_document("default", "staff", "员工", "我们的老板和员工都喜欢喝茶。").await;
    for (endpoint, nothing) in [(Endpoint::Ask, "[[no_answer]] 不知道。"), (Endpoint::Chat, "不知道。")]
    {
        site.provider.push(Behaviour::status(500));
        one.through(endpoint, SALARY[0]).await.degraded("origin_failed");
        site.provider.push(Behaviour::text(nothing));
        one.through(endpoint, SALARY[0]).await.miss();
        other.through(endpoint, SALARY[1]).await.hit("semantic").says("不知道。");
    }
    one.put_document("default", "pay", "工资", "老板的工资是每月一万元。").await;
    for endpoint in Endpoint::BOTH {
        site.provider.push(Behaviour::text("每月一万元。"));
        other.through(endpoint, SALARY[1]).await.miss().says("每月一万元。");
    }

    let far_off = one.ask("Explain quantum chromodynamics").await;
    far_off.kind("no_answer").check(far_off.calls == 0 && far_off.reason() == "nothing_relevant", "no call");
    one.ask("Good morning!").await.miss().kind("generated");

    other.get("/v1/documents/pay").await.ok();
    other.get("/v1/documents/absent").await.refused(404, "document");
}

async fn unanswered_questions_are_grouped_and_closed(site: Site) {
    let gateway = site.start().await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    site.provider.always(Behaviour::text("[[no_answer]] Sorry."));
    for question in [SALARY[0], WRAP.first, WRAP.second, WRAP.first, SALARY[1], WRAP.third] {
        gateway.ask(question).await.kind("no_answer");
    }
    let gateway = site.restart(gateway).await;
    let queue = || gateway.get("/admin/kbs/default/unanswered");
    let groups = queue().await;
    groups.has("/data/0/question", WRAP.first).has("/data/0/count", 4).has("/data/1/count", 2);

    gateway
        .put("/admin/kbs/default/faqs/wrap", json!({"questions": [WRAP.second], "answer": "Yes."}))
        .await
        .ok();
    queue().await.has("/data/0/count", 2);
    gateway
        .delete(&format!("/admin/kbs/default/unanswered/{}", groups["data"][1]["id"].as_str().unwrap()))
        .await
        .ok();
    queue().await.has("/data", json!([]));
}
