//! Locks that others hold: a frozen instance, or another program.

use askonce_loadtest::servers::PgBouncer;

use super::*;

scenarios!(embedded: a_busy_writer_is_no_outage);
scenarios!(
    fleet: a_frozen_instance_loses_its_locks,
    a_frozen_instance_loses_its_locks_behind_pgbouncer,
    a_busy_writer_is_no_outage,
    a_large_import_may_pause,
);

async fn until_a_session(site: &Site, condition: &str) {
    let select = format!(
        "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() AND {condition}"
    );
    let mut session = PostgresSession::open(&site.database_url()).await;
    until(condition, async || !session.run(&select).await.is_empty()).await;
}

/// Stops `gateway` as `request` waits for `table` in the middle of a transaction, and then lets it have the table.
async fn freeze_at(site: &Site, gateway: &Gateway, table: &str, request: Request<'_>) {
    let mut other = PostgresSession::open(&site.database_url()).await;
    other.run(&format!("BEGIN; LOCK {table}")).await;
    let waiting = format!(
        "pid IN (SELECT pid FROM pg_locks WHERE NOT granted AND relation = '{table}'::regclass) AND backend_xid IS NOT NULL"
    );
    let sent = async {
        request.await;
        std::future::pending().await
    };
    tokio::select! {
        () = sent => {}
        () = until_a_session(site, &waiting) => gateway.process.freeze(),
    }
    other.run("COMMIT").await;
}

async fn a_frozen_instance_loses_its_locks_behind_pgbouncer(mut site: Site) {
    let pgbouncer = PgBouncer::to(&site.database_url(), "session").await;
    site.set("storage.database_url", pgbouncer.url());
    a_frozen_instance_loses_its_locks(site).await;
}

async fn a_frozen_instance_loses_its_locks(mut site: Site) {
    embed_at_the_provider(&mut site);
    site.set("storage.database_connections", 4);
    let (frozen, healthy) = tokio::join!(site.start(), site.start());
    healthy.import("default", FAQS).await;

    // With a knowledge base's lock.
    let version = healthy.bump("default").await;
    freeze_at(&site, &frozen, "changes", frozen.request("POST", "/admin/kbs/default/version")).await;
    assert_eq!(healthy.bump("default").await, version + 1);
    frozen.process.thaw();

    // With the ledger's sums.
    until("it is back", async || frozen.get("/admin/usage").await.status == 200).await;
    freeze_at(&site, &frozen, "daily_spend", frozen.chat(STEEP.first)).await;
    // Calls are not counted here: the frozen one's may still be on its way to the provider.
    assert_eq!(healthy.chat(WRAP.first).await.ok().tier(), "origin");
    healthy.settle().await;
    healthy.get("/admin/backlog").await.ok().has("/ledger_rows", 0);
    frozen.process.thaw();
    let calls = || site.provider.call_count();
    until("each call is booked once", async || {
        frozen.get("/admin/usage").await.body["total"]["calls"] == calls()
    })
    .await;

    // While it is being sent more rows than the sockets hold. The first deletion prepares the statement.
    frozen.delete("/admin/kbs/default/faqs/cards").await.ok();
    let mut other = PostgresSession::open(&site.database_url()).await;
    other.run("UPDATE intents SET terms = terms || repeat(' ', 40000000) WHERE faq_id = 'human'").await;
    freeze_at(&site, &frozen, "phrasings", frozen.delete("/admin/kbs/default/faqs/human")).await;
    until_a_session(&site, "wait_event = 'ClientWrite' AND backend_xid IS NOT NULL").await;
    other.run("UPDATE intents SET terms = rtrim(terms)").await;
    assert_eq!(healthy.bump("default").await, version + 2);
    healthy.ask("I want to talk to a human").await.hit("memory").says(HUMAN);
}

async fn a_large_import_may_pause(mut site: Site) {
    embed_at_the_provider(&mut site);
    let gateway = site.start().await;
    let rows = (0..1_200).map(|number| format!("What is in box {number}?,Tea number {number}.\n"));
    let file = "question,answer\n".to_owned() + &rows.collect::<String>();
    let mut other = PostgresSession::open(&site.database_url()).await;
    other.run("BEGIN; LOCK earlier_content IN EXCLUSIVE MODE").await;
    let pause = async {
        until_a_session(&site, "wait_event_type = 'Lock' AND backend_xid IS NOT NULL").await;
        gateway.process.freeze();
        other.run("COMMIT").await;
        until_a_session(&site, "state = 'idle in transaction' AND state_change < now() - interval '4s'")
            .await;
        gateway.process.thaw();
    };
    assert_eq!(tokio::join!(gateway.import("default", &file), pause).0["added"], 1_200);
}

async fn a_busy_writer_is_no_outage(mut site: Site) {
    embed_at_the_provider(&mut site);
    site.set("cache.tier_deadline", "3s");
    site.set("storage.database_connections", 4);
    let gateway = site.start().await;
    gateway.put_kb("default", anything_is_relevant()).await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;

    let (mut postgres, mut sqlite) = (None, None);
    if site.is_fleet() {
        let other = postgres.insert(PostgresSession::open(&site.database_url()).await);
        other.run("BEGIN; LOCK scopes, earlier_content IN EXCLUSIVE MODE").await;
    } else {
        sqlite = Some(sqlite_session(&site, "BEGIN IMMEDIATE").await);
    }
    // Each answer's storing waits in vain, and the next must still find its passages.
    let ask = async {
        for round in 0..2 {
            let question = |number| format!("How long do I steep green tea number {}?", 10 * round + number);
            each(4, 4, async |number| {
                gateway.ask(&question(number)).await.ok().kind("generated");
            })
            .await;
        }
        drop((postgres, sqlite));
    };
    let (report, ()) = tokio::join!(gateway.import("default", FAQS), ask);
    assert_eq!(report["added"], 5);
    assert!(!gateway.process.log().contains("going without the database"));
}
