//! The ways in which real providers differ from OpenAI.

use serde_json::{Value, json};

use super::{Behaviour, Call, Outcome, Rejection, behaviour::Dialect, wire::Plan};

impl Rejection {
    pub(super) fn plan(self) -> Plan {
        match self {
            Self::Unpaid => error(400, "Arrearage", "Access denied: this account has an unpaid bill."),
            Self::OutOfQuota => error(429, "insufficient_quota", "The quota is used up; see your bill."),
            Self::BadKey => {
                let reason = json!({ "@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID" });
                let error = json!({ "code": 400, "message": "API key not valid.", "status": "INVALID_ARGUMENT",
                                    "details": [reason] });
                Plan { status: 400, ..Plan::json(&json!([{ "error": error }])) }
            }
            Self::Filtered => {
                let error = json!({ "message": "The prompt was filtered.", "type": null, "param": "prompt",
                                    "code": "content_filter", "status": 400,
                                    "innererror": { "code": "ResponsibleAIPolicyViolation" } });
                Plan { status: 400, ..Plan::json(&json!({ "error": error })) }
            }
        }
    }
}

fn error(status: u16, code: &str, message: &str) -> Plan {
    let error = json!({ "message": message, "type": code, "param": null, "code": code });
    Plan { status, ..Plan::json(&json!({ "error": error })) }
}

impl Dialect {
    /// For a call that this provider does not take.
    pub fn refusal(&self, call: &Call) -> Option<Plan> {
        let mut later_messages = call.body["messages"].as_array().into_iter().flatten().skip(1);
        if self.azure_key.is_some() && call.headers.get("api-key") != self.azure_key.as_ref() {
            Some(error(401, "401", "Access denied due to an invalid subscription key."))
        } else if self.stream_only && !call.is_stream() {
            let message = "parameter.enable_thinking must be set to false for non-streaming calls";
            Some(error(400, "invalid_parameter_error", message))
        } else if self.system_message_first && later_messages.any(|message| message["role"] == "system") {
            Some(error(400, "BadRequestError", "System message must be at the beginning."))
        } else {
            None
        }
    }

    /// The thinking that comes before the text, in the content.
    pub fn thinking(&self) -> String {
        self.think.as_ref().map(|thought| format!("<think>\n{thought}\n</think>\n\n")).unwrap_or_default()
    }

    pub fn reasoning(&self) -> Option<&str> {
        self.reasoning.as_deref()
    }

    pub fn fenced(&self, text: String) -> String {
        self.fence.as_ref().map_or(text.clone(), |language| format!("```{language}\n{text}\n```"))
    }

    /// OpenAI's, for the message.
    pub fn annotations(&self) -> Option<Value> {
        let citation =
            json!({ "url": self.cite.as_ref()?, "title": "A page", "start_index": 0, "end_index": 1 });
        Some(json!([{ "type": "url_citation", "url_citation": citation }]))
    }

    /// Perplexity's, for beside the choices.
    pub fn citations(&self) -> Option<Value> {
        self.cite.as_ref().map(|url| json!([url]))
    }
}

impl Behaviour {
    pub fn rejected(rejection: Rejection) -> Self {
        Outcome::Rejected(rejection).into()
    }

    pub fn rate_limited(seconds: u64) -> Self {
        Self::status(429).header("retry-after", &seconds.to_string())
    }

    /// Puts `<think>` before the text, as MiniMax does. A stream has it one character at a time.
    pub fn thinking(mut self, thought: &str) -> Self {
        self.dialect.think = Some(thought.into());
        self
    }

    /// Sends DeepSeek's `reasoning_content`.
    pub fn reasoning(mut self, reasoning: &str) -> Self {
        self.dialect.reasoning = Some(reasoning.into());
        self
    }

    /// Puts the text in a Markdown code block.
    pub fn fenced(mut self, language: &str) -> Self {
        self.dialect.fence = Some(language.into());
        self
    }

    /// Names a page both in `annotations` and in `citations`.
    pub fn citing(mut self, url: &str) -> Self {
        self.dialect.cite = Some(url.into());
        self
    }

    /// Charges so many more tokens of output, and reports them only in `total_tokens`, as Gemini does.
    pub fn uncounted_thinking(mut self, tokens: u64) -> Self {
        self.dialect.uncounted_thinking = tokens;
        self
    }

    /// Refuses a call that does not stream, as DashScope's Qwen3 does when it thinks.
    pub fn stream_only(mut self) -> Self {
        self.dialect.stream_only = true;
        self
    }

    /// Refuses a system message that is not the first message, as Qwen3.5's template does.
    pub fn system_message_first(mut self) -> Self {
        self.dialect.system_message_first = true;
        self
    }

    /// Refuses a call without this key in `api-key`.
    pub fn azure_key(mut self, key: &str) -> Self {
        self.dialect.azure_key = Some(key.into());
        self
    }
}
