//! A knowledge base's settings, as `PUT /admin/kbs/{kb}` takes them. `{}` gives the defaults.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    handoff::HandoffRules, localised::Localised, refresh::Schedule, spending::SpendingLimits, time::Span,
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// The model that answers `/v1/ask`, instead of the first one configured.
    pub model: Option<String>,
    /// Added to that model's prompt: the shop's name, its tone.
    pub instructions: Option<String>,
    /// The knowledge base's own answering service, instead of our retrieval and a model.
    pub origin_url: Option<String>,
    /// Said when no origin can be asked, instead of the built-in Chinese or English text.
    pub fallback_text: Option<Localised>,
    /// Said when there is no answer, instead of the origin's own words.
    pub no_answer_text: Option<Localised>,
    /// Send every question to the origin, and only count what the cache would have done.
    pub shadow: bool,
    /// Whether the prompts of bots that retrieve for themselves are read by their templates.
    pub templates: TemplateUse,
    /// A passage with a lower cosine to the question, and no word of it, is not remotely relevant.
    pub min_relevance: Option<f32>,

    /// These three stand in for the keys of `[cache]`.
    pub refresh_after: Option<Span>,
    pub refresh_min_hits: Option<u32>,
    pub max_stale: Option<Span>,
    /// `false` relies on bumps, and never pays for a refresh.
    pub paid_refresh: Option<bool>,
    /// The first that a question touches counts.
    pub topics: Vec<Topic>,
    pub budget: SpendingLimits,
    /// Of FAQs' `valid_from` and `valid_until`, instead of the gateway's.
    pub time_zone: Option<String>,

    /// Regular expressions for customers' details, beside the built-in ones.
    pub private_patterns: Vec<String>,
    /// Keep each customer's generated answers apart.
    pub per_customer: bool,
    /// The attributes of a customer's profile that answers vary by.
    pub vary_by_profile: Vec<String>,
    /// The same of a request's `context`. Null takes all that a server sends, and nothing from a visitor.
    pub vary_by_context: Option<Vec<String>>,
    /// How long customers' questions are kept, instead of `cache.retention`.
    pub retention: Option<Span>,
    /// When a conversation goes to a person.
    pub handoff: HandoffRules,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TemplateUse {
    #[default]
    Auto,
    /// None is learned or used.
    Off,
}

/// Questions that are cached by rules of their own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Topic {
    /// Words or phrases, any of which puts a question in the topic.
    pub words: Vec<String>,
    #[serde(default)]
    pub cache: Keeping,
    #[serde(default)]
    pub refresh_after: Option<Span>,
    #[serde(default)]
    pub max_stale: Option<Span>,
}

/// What may become of a generated answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Keeping {
    #[default]
    Store,
    /// Shared with those who ask the same while it is being made, and then forgotten.
    Coalesce,
    /// For its asker alone.
    Never,
}

impl Settings {
    /// Whether the customer that a request names can change its answer.
    pub fn varies_by_customer(&self) -> bool {
        self.per_customer || !self.vary_by_profile.is_empty()
    }

    /// Without the prompt, the money and the forms of private details.
    pub fn for_editors(self) -> Self {
        Self { instructions: None, budget: SpendingLimits::default(), private_patterns: vec![], ..self }
    }

    /// With all that keeps customers' answers apart in `other` added.
    pub fn as_private_as(mut self, other: &Self) -> Self {
        self.per_customer |= other.per_customer;
        for (own, others) in [
            (&mut self.private_patterns, &other.private_patterns),
            (&mut self.vary_by_profile, &other.vary_by_profile),
        ] {
            let lacking = Vec::from_iter(others.iter().filter(|it| !own.contains(it)).cloned());
            own.extend(lacking);
        }
        self
    }

    /// In shadow mode the gateway changes no reply.
    pub fn handoff_rules(&self) -> HandoffRules {
        if self.shadow {
            HandoffRules { on_request: false, after_no_answers: 0, after_not_helpful: 0 }
        } else {
            self.handoff
        }
    }

    pub fn schedule(&self, topic: Option<&Topic>, gateway: Schedule) -> Schedule {
        let of = |own: Option<Span>, topics: fn(&Topic) -> Option<Span>| {
            topic.and_then(topics).or(own).map(|it| it.0)
        };
        Schedule {
            refresh_after: of(self.refresh_after, |it| it.refresh_after).unwrap_or(gateway.refresh_after),
            max_stale: of(self.max_stale, |it| it.max_stale).unwrap_or(gateway.max_stale),
            refresh_min_hits: self.refresh_min_hits.unwrap_or(gateway.refresh_min_hits),
            pays: self.paid_refresh.unwrap_or(gateway.pays),
            jitter: gateway.jitter,
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn earlier_settings_can_be_made_as_private_as_later_ones() {
        let read = |settings| serde_json::from_value::<Settings>(settings).unwrap();
        let later = read(json!({"per_customer": true, "private_patterns": ["a", "b"], "shadow": true}));
        assert_eq!(
            read(json!({"private_patterns": ["b"]})).as_private_as(&later),
            read(json!({"per_customer": true, "private_patterns": ["b", "a"]}))
        );
    }
}
