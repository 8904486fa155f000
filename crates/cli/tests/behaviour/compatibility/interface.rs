//! A release's routes and fields, config keys and command line.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::*;
use crate::{harness::*, shop::*};

scenarios!(embedded: released_routes_and_fields_remain, released_flags_remain);

async fn released_routes_and_fields_remain(site: Site) {
    let gateway = site.start().await;
    let now = Contract::of(&gateway.get("/openapi.json").await.ok().body);
    for release in releases() {
        let then = Contract::of(&serde_json::from_str(&read(release.join("openapi.json"))).unwrap());
        let broken: Vec<_> = then.offers.difference(&now.offers).collect();
        assert!(broken.is_empty(), "no longer holds: {broken:#?}");
        let demanded: Vec<_> = (now.demands.difference(&then.demands))
            .filter(|(parent, _)| then.offers.contains(parent))
            .collect();
        assert!(demanded.is_empty(), "is newly required: {demanded:#?}");

        for (method, path) in &then.routes {
            let reply = gateway.request(method, &path.replace(['{', '}'], "")).await;
            let is_routed = reply.status != 405 && reply["error"]["code"] != "unknown_route";
            reply.check(is_routed && reply.status < 500, "a route that answers");
        }
    }
}

/// An OpenAPI document as plain statements, which no renaming of a schema changes.
#[derive(Default)]
struct Contract {
    routes: Vec<(String, String)>,
    /// Each place in a request or reply, its types and values, and the fields that a reply always has.
    offers: BTreeSet<String>,
    /// A place in a request, and a field that it must have.
    demands: BTreeSet<(String, String)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Request,
    Reply,
}

impl Contract {
    fn of(document: &Value) -> Self {
        let mut contract = Self::default();
        for (path, methods) in members(&document["paths"]) {
            for (method, operation) in members(methods) {
                contract.routes.push((method.to_uppercase(), path.clone()));
                contract.add_operation(document, &format!("{method} {path}"), operation);
            }
        }
        contract
    }

    fn add_operation(&mut self, document: &Value, route: &str, operation: &Value) {
        self.offers.insert(route.to_owned());
        for parameter in items(&operation["parameters"]) {
            let name = format!("{} {}", parameter["in"], parameter["name"]);
            self.add_schema(document, &format!("{route} {name}"), &parameter["schema"], Side::Request);
            self.demands.extend((parameter["required"] == true).then(|| (route.to_owned(), name)));
        }
        let body = &operation["requestBody"];
        self.demands.extend((body["required"] == true).then(|| (route.to_owned(), "a body".to_owned())));
        let replies = members(&operation["responses"]).map(|(status, it)| (status.as_str(), it, Side::Reply));
        for (name, message, side) in replies.chain([("request", body, Side::Request)]) {
            self.offers.insert(format!("{route} {name}"));
            for (media, content) in members(&resolved(document, message)["content"]) {
                self.add_schema(document, &format!("{route} {name} {media} "), &content["schema"], side);
            }
        }
    }

    fn add_schema(&mut self, document: &Value, place: &str, schema: &Value, side: Side) {
        if schema.is_null() {
            return;
        }
        self.offers.insert(place.to_owned());
        let values = ["type", "enum", "const"].into_iter().flat_map(|word| items(&schema[word]));
        // A reply that is no longer ever null breaks no client.
        let values = values.filter(|value| side == Side::Request || *value != "null");
        self.offers.extend(values.map(|value| format!("{place} may be {value}")));
        for field in items(&schema["required"]) {
            match side {
                Side::Request => self.demands.insert((place.to_owned(), field.to_string())),
                Side::Reply => self.offers.insert(format!("{place} always has {field}")),
            };
        }
        let target = schema.get("$ref").map(|_| resolved(document, schema));
        for form in ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|it| items(&schema[it])).chain(target) {
            self.add_schema(document, place, form, side);
        }
        let elements = ["items", "prefixItems", "additionalProperties"].into_iter();
        for element in elements.flat_map(|it| items(&schema[it])).filter(|it| it.is_object()) {
            self.add_schema(document, &format!("{place}/*"), element, side);
        }
        for (name, field) in members(&schema["properties"]) {
            self.add_schema(document, &format!("{place}/{name}"), field, side);
        }
    }
}

fn resolved<'a>(document: &'a Value, part: &'a Value) -> &'a Value {
    part["$ref"].as_str().map_or(part, |target| document.pointer(&target[1..]).unwrap())
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// A lone value counts as a list of one.
fn items(list: &Value) -> &[Value] {
    match list {
        Value::Null => &[],
        Value::Array(items) => items,
        one => std::slice::from_ref(one),
    }
}

#[derive(Deserialize)]
struct Usage {
    command: Vec<String>,
    /// Switches, and flags with each of their listed values.
    complete: Vec<Vec<String>>,
    take_a_value: Vec<String>,
    variables: Vec<String>,
}

/// The parser refuses what it does not know before it comes to `--help`, and no command is run.
async fn released_flags_remain(site: Site) {
    for usage in releases().iter().flat_map(|release| read_lines::<Usage>(release.join("commands.jsonl"))) {
        let help = async |arguments: &[String]| {
            site.command(&[]).args(&usage.command).args(arguments).arg("--help").output().await.unwrap()
        };
        for arguments in &usage.complete {
            let output = help(arguments).await;
            assert!(output.status.success(), "{:?} {arguments:?}: {output:?}", usage.command);
        }
        for flag in &usage.take_a_value {
            // An empty value may be refused, but not the flag.
            let complaint = String::from_utf8(help(&[format!("{flag}=")]).await.stderr).unwrap();
            assert!(!complaint.contains("unexpected"), "{:?} {flag}: {complaint}", usage.command);
        }
        let text = String::from_utf8(help(&[]).await.stdout).unwrap();
        for variable in &usage.variables {
            assert!(text.contains(&format!("[env: {variable}")), "{:?} lacks {variable}", usage.command);
        }
    }
}

#[tokio::test]
async fn released_configs_serve_on_postgres_and_redis() {
    for config in releases().iter().flat_map(|release| entries(&release.join("config"))) {
        let site = Site::fleet(binary()).await;
        let mut serve = site.command(&["serve", "--config"]);
        serve.arg(&config).env("ADMIN_KEY", ADMIN_KEY).env("PROVIDER", site.provider.base_url().as_str());
        serve.env("DATABASE", site.postgres().url()).env("REDIS", site.redis().url());
        let gateway =
            site.launch(serve).await.unwrap_or_else(|it| panic!("{}: {}", config.display(), it.log));
        gateway.chat(STEEP.first).await.miss();
        gateway.chat(STEEP.first).await.repeat();
    }
}
