//! Schemas, roles and poolers, and what `askonce check` says of them.

use askonce_loadtest::servers::{PgBouncer, RedisServer};

use super::*;

scenarios!(
    check_finds_another_programs_tables;
    fleet: a_named_schema_is_closed_to_other_roles,
    an_earlier_install_is_closed_to_other_roles,
    check_finds_what_a_start_would_stumble_on,
);

/// As Supabase is set up: a role that is no superuser, and one for the REST API that is given all it makes.
struct Hosted {
    admin: PostgresSession,
    owner: String,
    api: String,
}

impl Hosted {
    async fn new(site: &mut Site) -> Self {
        let mut url = url::Url::parse(&site.database_url()).unwrap();
        let mut admin = PostgresSession::open(url.as_str()).await;
        let database = url.path()[1..].to_owned();
        let (owner, api) = (format!("{database}_owner"), format!("{database}_api"));
        let set_up = format!(
            "CREATE ROLE {owner} LOGIN PASSWORD 'secret'; CREATE ROLE {api};
             GRANT CREATE ON DATABASE {database} TO {owner}; GRANT CREATE ON SCHEMA public TO {owner};
             ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT ALL ON TABLES TO {api}, PUBLIC;
             ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT ALL ON SEQUENCES TO {api};
             ALTER DEFAULT PRIVILEGES FOR ROLE {owner} GRANT USAGE ON SCHEMAS TO {api};
             CREATE SCHEMA extensions; GRANT USAGE ON SCHEMA extensions TO {owner};
             SET ROLE {owner}; CREATE TABLE orders AS SELECT 1 AS id; RESET ROLE"
        );
        admin.run(&set_up).await;
        url.set_username(&owner).and(url.set_password(Some("secret"))).unwrap();
        site.set("storage.database_url", url.as_str());
        embed_at_the_provider(site);
        Self { admin, owner, api }
    }

    async fn as_api(&mut self, statement: &str) -> Result<Vec<String>, String> {
        self.admin.attempt(&format!("SET LOCAL ROLE {}; {statement}", self.api)).await
    }

    /// The tables and sequences that lack row-level security, or on which the API's role may do anything.
    async fn open(&mut self) -> Vec<String> {
        let select = format!(
            "SELECT relname FROM pg_class WHERE relowner = '{}'::regrole AND relkind IN ('r', 'S')
             AND (has_table_privilege('{}', oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')
                  OR relkind = 'r' AND NOT relrowsecurity) ORDER BY 1",
            self.owner, self.api
        );
        self.admin.run(&select).await
    }
}

async fn check(site: &Site) -> (bool, String) {
    let output = site.command(&["check", "--config"]).arg(site.write_config()).output().await.unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

async fn check_fails(site: &Site, part: &str, cause: &str) {
    let (has_passed, said) = check(site).await;
    let is_named = |line: &str| line.starts_with(&format!("FAILED {part}")) && line.contains(cause);
    assert!(!has_passed && said.lines().any(is_named), "{part} should fail for {cause:?}:\n{said}");
}

async fn a_named_schema_is_closed_to_other_roles(mut site: Site) {
    let mut hosted = Hosted::new(&mut site).await;
    hosted.admin.run("CREATE EXTENSION vector SCHEMA extensions; CREATE TABLE documents (theirs text)").await;
    site.set("storage.database_schema", "Ask \"once\"");
    let (has_passed, said) = check(&site).await;
    assert!(has_passed && said.contains("in schema Ask \"once\""), "{said}");
    assert_eq!(site.sql_number("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'Ask%'").await, 0);

    let gateways = site.start_up_to(2).await;
    gateways[0].import("default", FAQS).await;
    gateways[0].put_document("default", "brewing", "Brewing", BREWING).await;
    gateways[1].ask(RESET.first).await.hit("memory").says(PASSWORD);
    gateways[1].put_kb("default", anything_is_relevant()).await;
    gateways[1].ask(STEEP.first).await.miss().kind("generated");
    let public =
        hosted.admin.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1").await;
    assert_eq!(public, ["documents", "orders"]);
    assert_eq!(hosted.open().await, ["orders"]);
}

async fn an_earlier_install_is_closed_to_other_roles(mut site: Site) {
    let mut hosted = Hosted::new(&mut site).await;
    hosted.admin.run("CREATE EXTENSION vector").await;
    let gateway = site.start().await;
    gateway.import("default", FAQS).await;
    assert_eq!(hosted.open().await, ["orders"]);

    // As the first release left them, but for one table that the operator means to share.
    let api = hosted.api.clone();
    for table in hosted.admin.run("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await {
        hosted
            .admin
            .run(&format!("ALTER TABLE {table} DISABLE ROW LEVEL SECURITY; GRANT ALL ON {table} TO {api}"))
            .await;
    }
    hosted.admin.run(&format!("CREATE POLICY reports ON kbs FOR SELECT TO {api} USING (true)")).await;
    assert_ne!(hosted.as_api("SELECT name FROM secrets").await.unwrap(), [""; 0]);
    let upgraded = site.start().await;
    assert_eq!(hosted.open().await, ["kbs", "orders"]);
    assert!(hosted.as_api("SELECT name FROM secrets").await.unwrap_err().contains("permission denied"));
    assert_eq!(hosted.as_api("SELECT name FROM kbs").await.unwrap(), ["default"]);
    upgraded.ask(RESET.first).await.hit("memory").says(PASSWORD);
    gateway.bump("default").await;

    hosted.admin.run(&format!("GRANT ALL ON ALL TABLES IN SCHEMA public TO {api}")).await;
    assert_eq!(hosted.as_api("SELECT name FROM secrets").await.unwrap(), [""; 0]);

    site.set("storage.database_schema", "askonce");
    let (_, said) = check(&site).await;
    assert!(said.contains("the data in schema public is not used"), "{said}");
}

async fn check_finds_another_programs_tables(mut site: Site) {
    embed_at_the_provider(&mut site);
    let theirs = "CREATE TABLE customers (id int); CREATE TABLE documents (id int); CREATE TABLE orders (id int);
        CREATE TABLE _sqlx_migrations (version bigint, description text); INSERT INTO _sqlx_migrations VALUES (1, 'shop')";
    if site.is_fleet() {
        PostgresSession::open(&site.database_url()).await.run(theirs).await;
    } else {
        sqlite_session(&site, theirs).await;
    }
    let cause = "another program or role: customers, documents, _sqlx_migrations;";
    check_fails(&site, "database", cause).await;
    let refusal = site.try_start().await.err().expect("it started on another program's tables");
    assert!(refusal.log.contains(cause), "{refusal:?}");
}

async fn check_finds_what_a_start_would_stumble_on(mut site: Site) {
    let mut hosted = Hosted::new(&mut site).await;
    let owner = hosted.owner.clone();
    check_fails(&site, "database", "cannot create the pgvector extension").await;
    hosted.admin.run("CREATE SCHEMA closed; CREATE EXTENSION vector SCHEMA closed").await;
    check_fails(&site, "database", "the role needs USAGE on it").await;
    hosted
        .admin
        .run(&format!(
            "GRANT USAGE ON SCHEMA closed TO {owner}; REVOKE CREATE ON SCHEMA public FROM {owner}, PUBLIC"
        ))
        .await;
    check_fails(&site, "database", "the role needs USAGE and CREATE on it").await;
    site.set("storage.database_schema", "askonce");

    let direct = site.database_url();
    let by_transaction = PgBouncer::to(&direct, "transaction").await;
    site.set("storage.database_url", by_transaction.url());
    check_fails(&site, "database", "session mode").await;
    let by_session = PgBouncer::to(&direct, "session").await;
    site.set("storage.database_url", by_session.url());

    let redis = RedisServer::start().await;
    site.set("storage.redis_url", format!("redis://gateway:secret@{}", redis.address()));
    let needed = "+ping +eval +get +set +del +incrby +pexpire +rpush +ltrim +lrange";
    for lacking in ["EVAL", "GET", "SET", "DEL", "INCRBY", "PEXPIRE", "RPUSH", "LTRIM", "LRANGE"] {
        redis.run(&format!("ACL SETUSER gateway reset on >secret ~askonce:* {needed} -{lacking}"));
        check_fails(&site, "Redis", &format!("refuses {lacking} (")).await;
    }
    redis.run(&format!("ACL SETUSER gateway {needed}"));
    redis.run("FLUSHALL");
    let (has_passed, said) = check(&site).await;
    assert!(has_passed && redis.says::<u64>("DBSIZE") == 0, "{said}");

    // Those commands are all that a gateway needs.
    redis.run("CONFIG RESETSTAT");
    let gateway = site.start().await;
    let key = gateway.make_key(json!({"name": "shop", "role": "server"})).await;
    gateway.put_document("default", "brewing", "Brewing", BREWING).await;
    for question in [STEEP.first, STEEP.first, WRAP.first] {
        gateway.ask(question).customer("ada").key(Some(&key)).await.ok();
    }
    gateway.delete("/admin/kbs/default/customers/ada").await.ok();
    gateway.stop().await;
    let refusals = redis.says::<String>("INFO commandstats");
    let is_refused = |line: &&str| line.contains("cmdstat_") && !line.contains("rejected_calls=0");
    assert!(refusals.lines().filter(is_refused).all(|line| line.contains("client|setinfo")), "{refusals}");

    let complaint = "The model large-upstream is not offered in your region.";
    site.provider.always(Behaviour::status_with(400, json!({"error": {"message": complaint}})));
    check_fails(&site, "model large", complaint).await;
}
