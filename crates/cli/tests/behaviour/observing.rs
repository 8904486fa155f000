//! Reports, metrics, logs, traces and the commands that show them.

use askonce_loadtest::Usage;

use crate::{harness::*, shop::*};

scenarios!(reports_and_metrics_show_what_happened, a_trace_goes_on_to_the_provider_and_the_collector);

async fn reports_and_metrics_show_what_happened(mut site: Site) {
    site.models.push(json!({"name": "unpriced", "base_url": site.provider.base_url()}));
    let gateway = site.start().await;
    let key = gateway.make_key(json!({"name": "shop", "role": "server"})).await;
    site.provider.push(Behaviour::numbered().usage(Usage::new(1_000, 100)));
    gateway.chat(STEEP.first).key(Some(&key)).await.miss();
    gateway.chat(STEEP.first).key(Some(&key)).await.hit("memory").has("/usage/total_tokens", 0);
    site.provider.push(Behaviour::numbered().without_usage());
    gateway.chat(WRAP.first).with("model", "unpriced").await.miss();

    let total = gateway.usage().await;
    assert_eq!(
        [&total["calls"], &total["unpriced_calls"], &total["estimated_calls"], &total["hits"]],
        [2, 1, 1, 1]
    );
    let rows = gateway.get("/admin/usage?group_by=key,tier").await;
    rows.has("/rows/1/key", "shop").has("/rows/1/tier", "memory").has("/rows/1/saved", total["cost"].clone());
    let csv = gateway.get("/admin/usage?group_by=hour,model&tz=Asia/Kolkata&format=csv").await;
    csv.ok()
        .check(csv.raw.contains("+05:30,large,1,") && csv.raw.contains("hour,model,calls"), "rows by hour");
    gateway.get("/admin/usage?tz=Mars/Olympus").await.refused(400, "time zone");

    let metrics = gateway.get("/metrics").await.ok().raw.clone();
    for line in [
        r#"askonce_answers_total{kb="default",tier="memory"} 1"#,
        r#"askonce_answer_seconds_count{tier="origin"} 2"#,
        r#"askonce_model_cost_total{model="large",purpose="answer"} 0.0035"#,
        r#"askonce_breaker_state{model="large"} 0"#,
    ] {
        assert!(metrics.contains(line), "{line} is not in\n{metrics}");
    }
    // The dashboard and the rules name only metrics that exist.
    let shipped = [
        include_str!("../../../../config/grafana/askonce.json"),
        include_str!("../../../../config/prometheus/alerts.yml"),
    ];
    for word in shipped
        .concat()
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|it| it.starts_with("askonce_"))
    {
        let family =
            ["_total", "_bucket"].iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word);
        assert!(
            metrics.contains(&format!("# TYPE {family} "))
                || word == "askonce_degraded_answers_total"
                || ["askonce_budget_state", "askonce_audited_wrong_share", "askonce_recent_audits"]
                    .contains(&word),
            "{word}"
        );
    }
    for line in gateway.process.log().lines() {
        assert!(serde_json::from_str::<Value>(line).is_ok() && !line.contains(&key), "{line}");
    }

    let client = async |arguments: &[&str]| {
        let output = site
            .command(arguments)
            .args(["--url", &gateway.url(), "--key", ADMIN_KEY])
            .output()
            .await
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    assert!(client(&["usage"]).await.contains("0.0035"));
    assert!(client(&["keys", "list"]).await.contains("shop"));
    client(&["keys", "revoke", "shop"]).await;
    gateway.chat(STEEP.first).key(Some(&key)).await.refused(401, "revoked");

    let check =
        async || site.command(&["check", "--config"]).arg(site.write_config()).output().await.unwrap();
    assert!(check().await.status.success(), "{:?}", check().await);
    site.provider.always(Behaviour::status(401));
    let failed = check().await;
    assert!(
        !failed.status.success() && String::from_utf8_lossy(&failed.stdout).contains("api_key"),
        "{failed:?}"
    );
}

async fn a_trace_goes_on_to_the_provider_and_the_collector(mut site: Site) {
    use tokio::io::AsyncReadExt;

    let collector = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    site.set("telemetry.otlp_endpoint", format!("http://{}", collector.local_addr().unwrap()));
    let gateway = site.start().await;
    // The id's bytes spell "0123456789abcdef".
    let trace = "30313233343536373839616263646566";
    gateway.chat(STEEP.first).header("traceparent", &format!("00-{trace}-00f067aa0ba902b7-01")).await.miss();
    let passed_on = &site.provider.last_call().headers["traceparent"];
    assert!(passed_on.contains(trace) && !passed_on.contains("00f067aa0ba902b7"), "{passed_on}");

    let receive = async {
        let (mut connection, mut sent) = (collector.accept().await.unwrap().0, vec![]);
        while !String::from_utf8_lossy(&sent).contains("0123456789abcdef") {
            assert!(connection.read_buf(&mut sent).await.unwrap() > 0);
        }
        sent
    };
    let sent = tokio::time::timeout(Duration::from_secs(60), receive).await.expect("no span came");
    assert!(sent.starts_with(b"POST /v1/traces "));
}
