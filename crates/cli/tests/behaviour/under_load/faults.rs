//! Redis and PostgreSQL fail in every way while questions keep coming.

use std::cell::Cell;

use askonce_loadtest::servers::{PostgresServer, REDIS_PASSWORD, RedisServer};

use super::{policy::Policy, *};
use crate::shop::*;

scenarios!(fleet: redis_fails, sentinel_promotes_a_lagging_replica, a_cluster_loses_a_node, postgres_fails, redis_over_tls);

const QUESTIONS: usize = 24;
/// `storage.database_connections`, two for the change log and one for its notifications.
const CONNECTIONS_AN_INSTANCE: i64 = 16 + 3;

struct Fleet<'a> {
    site: &'a Site,
    gateways: Vec<Gateway>,
    policy: Policy,
    slowest: Cell<Duration>,
    fresh: Cell<usize>,
    answered: Cell<usize>,
}

impl<'a> Fleet<'a> {
    async fn start(site: &'a mut Site) -> Self {
        use_real_deadline_at_full_size(site);
        // So that every repeat needs Redis or the database.
        site.set("cache.memory_ttl", "0s");
        let gateways = site.start_up_to(2).await;
        gateways[0].import("default", FAQS).await;
        stock_gift_boxes(&gateways[0]).await;
        let fleet = Self {
            site,
            gateways,
            policy: Policy::taught_to(site),
            slowest: Cell::default(),
            fresh: Cell::new(1_000),
            answered: Cell::new(0),
        };
        each(4 * QUESTIONS, 1, async |n| fleet.ask(n).await).await;
        fleet
    }

    async fn ask(&self, n: usize) {
        let (gateway, endpoint) = (&self.gateways[n % 2], Endpoint::BOTH[n / 2 % 2]);
        if n % 7 == 6 {
            gateway.through(endpoint, RESET.first).await.ok().says(PASSWORD);
        }
        // Some are new, so that the database is needed at every moment.
        let number = if n % 13 == 12 { self.fresh.replace(self.fresh.get() + 1) } else { n / 4 % QUESTIONS };
        let (reply, is_voided) = self.policy.send(gateway.through(endpoint, &numbered(number))).await;
        reply.check(!is_voided, "no voided answer");
        self.slowest.set(self.slowest.get().max(reply.took));
        self.answered.set(self.answered.get() + 1);
    }

    /// Enough for each question to be asked through each endpoint of each instance.
    async fn answers_a_round(&self) {
        until_more(4 * QUESTIONS, "are answered", || self.answered.get()).await;
    }

    /// At full size a fault also lasts long enough for its slowest request to show.
    async fn goes_on_answering(&self, at_full_size: Duration) {
        tokio::join!(self.answers_a_round(), keep_up_load_for(sized(Duration::ZERO, at_full_size)));
    }

    /// Every question is answered while `story` runs, and afterwards the fleet shares answers again.
    async fn lives_through(&self, fault: &str, story: impl Future<Output = ()>) {
        self.slowest.take();
        let story = async {
            self.answers_a_round().await;
            story.await;
            let recovered = until("answers are shared again", async || self.shares_an_answer().await).await;
            let select = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'askonce' AND datname = current_database()";
            (recovered, self.site.sql_number(select).await)
        };
        let (((recovered, connections), requests), slowest) =
            (during(16, async |n| self.ask(n).await, story).await, self.slowest.get());
        figure(format!(
            "{fault}: {requests} requests, the slowest {slowest:.0?}, {connections} connections, recovered in {recovered:.1?}"
        ));
        assert!(connections <= 2 * CONNECTIONS_AN_INSTANCE, "{connections}");
    }

    async fn shares_an_answer(&self) -> bool {
        for gateway in &self.gateways {
            let states = gateway.states().await;
            if ["redis_up", "database_up", "in_step"].iter().any(|state| states[state] != true) {
                return false;
            }
        }
        let question = numbered(self.fresh.replace(self.fresh.get() + 1));
        self.gateways[0].chat(&question).await.ok();
        self.gateways[1].chat(&question).await.tier() == "exact"
    }

    async fn bump_meanwhile(&self) {
        self.goes_on_answering(Duration::from_millis(2_500)).await;
        self.policy.change(&self.gateways[0]).await.ok();
        self.goes_on_answering(Duration::from_millis(2_500)).await;
    }
}

async fn redis_fails(mut site: Site) {
    let mut redis = RedisServer::start().await;
    site.set("storage.redis_url", redis.url());
    redis.kill();
    let fleet = Fleet::start(&mut site).await;
    fleet.lives_through("Redis down at the start", redis.restart()).await;
    let has_keys = async |redis: &RedisServer| {
        until("Redis is filled", async || redis.says::<usize>("DBSIZE") >= QUESTIONS).await
    };
    has_keys(&redis).await;

    let killed = async {
        // It comes back with what it held before the bump.
        redis.run("SAVE");
        redis.kill();
        fleet.bump_meanwhile().await;
        redis.restart().await;
    };
    fleet.lives_through("Redis killed", killed).await;
    let frozen = async {
        redis.freeze();
        fleet.bump_meanwhile().await;
        redis.thaw();
    };
    fleet.lives_through("Redis frozen", frozen).await;
    let flushed = async {
        redis.run("FLUSHALL");
        fleet.bump_meanwhile().await;
        has_keys(&redis).await;
    };
    fleet.lives_through("Redis flushed", flushed).await;
    let full = async {
        redis.run("CONFIG SET maxmemory 1");
        fleet.bump_meanwhile().await;
        redis.run("CONFIG SET maxmemory 0");
    };
    fleet.lives_through("Redis full", full).await;
}

async fn sentinel_promotes_a_lagging_replica(mut site: Site) {
    let [mut master, replica, sentinel] = RedisServer::with_sentinel().await;
    let url = format!(
        "redis+sentinel://:{REDIS_PASSWORD}@{}/main?sentinel_password={REDIS_PASSWORD}",
        sentinel.address()
    );
    site.set("storage.redis_url", url);
    let fleet = Fleet::start(&mut site).await;
    let (gateway, purged) = (&fleet.gateways[0], WRAP.first);
    let failover = async {
        fleet.policy.change(gateway).await.ok();
        gateway.chat(purged).await.ok();
        until("the replica has copies", async || replica.says::<usize>("DBSIZE") >= QUESTIONS).await;
        // From here on the replica hears nothing of the master.
        replica.run("CONFIG SET masterauth wrong");
        master.run("CLIENT KILL TYPE replica");
        gateway.post("/admin/kbs/default/purge", json!({"question": purged})).await.ok();
        master.kill();
        until("the replica is promoted", async || {
            replica.says::<String>("INFO replication").contains("role:master")
        })
        .await;
        until("the fleet has found it", async || fleet.shares_an_answer().await).await;
        assert!(replica.says::<usize>("DBSIZE") >= QUESTIONS);
        fleet.gateways[1].chat(purged).cache_control("only-if-cached").await.has("/error/code", "not_cached");
        fleet.bump_meanwhile().await;
    };
    fleet.lives_through("Sentinel failover", failover).await;
}

async fn a_cluster_loses_a_node(mut site: Site) {
    let mut nodes = RedisServer::cluster(3).await;
    let hosts: Vec<_> = nodes.iter().map(RedisServer::address).collect();
    site.set("storage.redis_url", format!("redis+cluster://:{REDIS_PASSWORD}@{}", hosts.join(",")));
    let fleet = Fleet::start(&mut site).await;
    assert!(nodes.iter().all(|node| node.says::<usize>("DBSIZE") > 0));
    let frozen = async {
        nodes[1].freeze();
        fleet.bump_meanwhile().await;
        nodes[1].thaw();
    };
    fleet.lives_through("a Cluster node frozen", frozen).await;
    let killed = async {
        nodes[0].kill();
        nodes[2].run("FLUSHALL");
        fleet.bump_meanwhile().await;
        until("the other nodes are still used", async || nodes[2].says::<usize>("DBSIZE") > 0).await;
        nodes[0].restart().await;
        until("it is used again", async || nodes[0].says::<usize>("DBSIZE") > 0).await;
    };
    fleet.lives_through("a Cluster node killed", killed).await;
}

async fn postgres_fails(mut site: Site) {
    let (mut postgres, mut redis) = (PostgresServer::start().await, RedisServer::start().await);
    site.set("storage.database_url", postgres.url());
    site.set("storage.redis_url", redis.url());
    let fleet = Fleet::start(&mut site).await;
    let gateway = &fleet.gateways[0];
    let write =
        || gateway.put("/admin/kbs/default/faqs/wrap", json!({"questions": [WRAP.first], "answer": "Yes."}));
    let without_database = async || {
        until("the outage is noticed", async || gateway.states().await["database_up"] == false).await;
        let refused = write().await;
        refused.check(
            refused.status == 503 && refused.raw.contains("database"),
            "a 503 that names the database",
        );
        let reply = gateway.chat(&numbered(fleet.fresh.replace(fleet.fresh.get() + 1))).await;
        assert!(reply.ok().text().starts_with("By policy"), "{reply}");
        fleet.goes_on_answering(Duration::from_secs(5)).await;
    };

    let frozen = async {
        postgres.freeze().await;
        without_database().await;
        postgres.thaw();
    };
    fleet.lives_through("PostgreSQL frozen", frozen).await;
    let killed = async {
        fleet.policy.change(gateway).await.ok();
        postgres.kill().await;
        without_database().await;
        postgres.restart().await;
    };
    fleet.lives_through("PostgreSQL killed", killed).await;
    let both = async {
        redis.kill();
        postgres.kill().await;
        without_database().await;
        let literal = gateway.ask(RESET.first).await;
        literal.says(PASSWORD).check(literal.tier() == "memory", "a memory hit");
        tokio::join!(postgres.restart(), redis.restart());
    };
    fleet.lives_through("both killed", both).await;

    gateway.get("/admin/kbs/default/faqs/wrap").await.refused(404, "FAQ");
    write().await.ok();
    write().await.ok();
    fleet.gateways[1].ask(WRAP.first).await.hit("memory").says("Yes.");
}

async fn redis_over_tls(mut site: Site) {
    let make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=authority -keyout ca.key -out ca.pem &&
        openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -keyout redis.key -out redis.pem -CA ca.pem \
            -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    let made =
        std::process::Command::new("sh").args(["-c", make]).current_dir(site.folder()).output().unwrap();
    assert!(made.status.success(), "{made:?}");
    let folder = site.folder().display();
    let config = format!(
        "port 0\ntls-port PORT\ntls-auth-clients no\ntls-cert-file {folder}/redis.pem\ntls-key-file {folder}/redis.key"
    );
    let redis = RedisServer::configured(&config).await;
    site.set("storage.redis_url", redis.url().replace("redis://", "rediss://"));

    assert_eq!(site.start().await.states().await["redis_up"], false, "an unknown authority was trusted");
    let mut trusting = site.command(&["serve", "--config"]);
    trusting.arg(site.write_config()).env("SSL_CERT_FILE", site.folder().join("ca.pem"));
    let gateway = site.launch(trusting).await.unwrap_or_else(|refusal| panic!("{}", refusal.log));
    until("Redis is connected", async || gateway.states().await["redis_up"] == true).await;
}
