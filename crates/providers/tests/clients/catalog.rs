use askonce_providers::CatalogError;

use crate::*;

fn config(mut table: Value) -> Result<ModelConfig, serde_json::Error> {
    table.as_object_mut().unwrap().entry("base_url").or_insert("https://provider.example/v1".into());
    serde_json::from_value(table)
}

fn catalog(tables: Value) -> Result<Catalog, CatalogError> {
    let models = tables.as_array().unwrap().iter().map(|table| config(table.clone()).unwrap());
    Catalog::new(models.collect(), http_client().unwrap())
}

#[test]
fn mistakes_are_named() {
    for (tables, expected) in [
        (json!([{ "name": "a" }, { "name": "a" }]), "two models are named `a`"),
        (json!([{ "name": " " }]), "must not be empty"),
        (json!([{ "name": "a", "downgrade_to": "b" }]), "no model has that name"),
        (json!([{ "name": "a", "downgrade_to": "a" }]), "circle"),
        (json!([{ "name": "a", "downgrade_to": "b" }, { "name": "b", "downgrade_to": "a" }]), "circle"),
        (
            json!([{ "name": "a", "downgrade_to": "b" }, { "name": "b", "kind": "embedding" }]),
            "only for chat",
        ),
        (json!([{ "name": "a", "base_url": "localhost:8000/v1" }]), "http://"),
        (json!([{ "name": "a", "api_key": "x\ny" }]), "`api_key`"),
        (json!([{ "name": "a", "input_price": 1 }]), "`output_price` is missing"),
        (json!([{ "name": "a", "drop_fields": ["messages"] }]), "cannot name `messages`"),
        (json!([{ "name": "a", "extra_body": { "stream": true } }]), "cannot name `stream`"),
        (json!([{ "name": "a", "timeout": "0s" }]), "longer than zero"),
    ] {
        let message = catalog(tables).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}, not {expected}");
    }
    assert!(config(json!({ "name": "a", "apikey": "k" })).unwrap_err().to_string().contains("apikey"));
}

#[test]
fn the_default_is_the_first_chat_model_and_unpriced_is_not_cheapest() {
    let models = catalog(json!([
        { "name": "vectors", "kind": "embedding", "input_price": 0.02 },
        { "name": "large", "input_price": 2.5, "output_price": 10 },
        { "name": "unpriced" },
        { "name": "small", "input_price": 0.15, "output_price": 0.6 },
    ]))
    .unwrap();
    assert_eq!(models.default_model().unwrap().name(), "large");
    assert_eq!(models.cheapest().unwrap().name(), "small");
    assert_eq!(models.get("unpriced").unwrap().prices(), None);
    let prices = models.get("large").unwrap().prices().unwrap();
    assert_eq!(prices.cached_input, prices.input);
}

#[test]
fn with_no_prices_the_last_downgrade_is_taken_as_cheapest() {
    let models =
        catalog(json!([{ "name": "a", "downgrade_to": "c" }, { "name": "b" }, { "name": "c" }])).unwrap();
    assert_eq!(models.cheapest().unwrap().name(), "c");
    assert!(catalog(json!([])).unwrap().cheapest().is_none());
}

#[test]
fn the_fingerprint_follows_what_changes_the_output_and_nothing_else() {
    let fingerprint = |mut table: Value| {
        table["name"] = "a".into();
        catalog(json!([table])).unwrap().get("a").unwrap().fingerprint().to_owned()
    };
    let plain = fingerprint(json!({}));
    for table in [
        json!({ "model": "b" }),
        json!({ "base_url": "https://other.example/v1" }),
        json!({ "base_url": "https://provider.example/v1?deployment=2" }),
        json!({ "extra_body": { "top_k": 1 } }),
        json!({ "drop_fields": ["seed"] }),
    ] {
        assert_ne!(fingerprint(table.clone()), plain, "{table}");
    }
    for table in [
        json!({ "model": "a", "api_key": "k", "input_price": 1, "output_price": 1, "timeout": "1m" }),
        json!({ "base_url": "https://user:password@provider.example/v1/" }),
    ] {
        assert_eq!(fingerprint(table.clone()), plain, "{table}");
    }
}
