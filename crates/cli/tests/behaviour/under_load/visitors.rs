//! One visitor's flood is theirs alone.

use std::time::SystemTime;

use rand::{RngExt, SeedableRng, rngs::StdRng};

use super::*;
use crate::shop::*;

scenarios!(a_flood_of_nonsense_stops_at_the_miss_limit);

const MISS_LIMIT: usize = 20;

fn minute() -> usize {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() as usize / 60
}

async fn a_flood_of_nonsense_stops_at_the_miss_limit(site: Site) {
    let gateways = site.start_up_to(2).await;
    gateways[0].import("default", FAQS).await;
    stock_gift_boxes(&gateways[0]).await;
    let mint = async |customer: String| {
        let minted = gateways[0].post("/v1/visitor-tokens", json!({"customer_id": customer})).await;
        minted.ok()["token"].as_str().unwrap().to_owned()
    };
    let (flooder, count, began) = (mint("flooder".into()).await, sized(1_500, 10_000), minute());
    let ask = async |n: usize| {
        let gateway = &gateways[n % gateways.len()];
        if n.is_multiple_of(101) {
            let other = mint(format!("other-{n}")).await;
            gateway.ask(RESET.second).key(Some(&other)).await.ok().says(PASSWORD);
            gateway.ask(&numbered(n)).key(Some(&other)).await.ok().kind("generated");
        }
        let mut random = StdRng::seed_from_u64(n as u64);
        let nonsense: String = (0..12).map(|_| random.random_range('a'..='z')).collect();
        // With a real subject, so that nothing but the limit stands between it and the model.
        let reply = gateway.ask(&format!("Is {nonsense} in the gift box?")).key(Some(&flooder)).await;
        reply.check(
            reply.status == 200 || reply.status == 429 && !reply.header("retry-after").is_empty(),
            "an answer or a 429",
        );
    };
    each(count, 16, ask).await;
    let (calls, minutes) = (
        site.provider.calls().iter().filter(|call| asked(call).starts_with("Is ")).count(),
        minute() - began + 1,
    );
    figure(format!("{count} nonsense questions: {calls} calls, within {minutes} clock minutes"));
    assert!((1..=MISS_LIMIT * minutes).contains(&calls), "{calls}");
}
