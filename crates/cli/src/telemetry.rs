//! Logs on stderr, and spans over OTLP.

use std::{
    env,
    io::{self, IsTerminal},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use opentelemetry::global;
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{
    Resource,
    propagation::TraceContextPropagator,
    trace::{Sampler, SdkTracerProvider},
};
use serde::Deserialize;
use tracing_subscriber::{EnvFilter, filter::LevelFilter};
use url::Url;

const EXPORT_DEADLINE: Duration = Duration::from_secs(3);

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TelemetryConfig {
    /// By default text on a terminal, and JSON elsewhere.
    log_format: Option<LogFormat>,
    /// A collector's HTTP address, such as `http://localhost:4318`.
    otlp_endpoint: Option<Url>,
    /// The share of requests without a `traceparent` that are traced. By default all.
    trace_share: Option<f64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
enum LogFormat {
    Text,
    Json,
}

/// Dropping it sends the spans that are left.
pub struct Spans(SdkTracerProvider);

impl Drop for Spans {
    fn drop(&mut self) {
        let _ = self.0.shutdown_with_timeout(EXPORT_DEADLINE);
    }
}

impl TelemetryConfig {
    pub fn start(self) -> Result<Option<Spans>> {
        let is_terminal = io::stderr().is_terminal();
        let filter = EnvFilter::builder().with_default_directive(LevelFilter::INFO.into()).from_env();
        let logs = tracing_subscriber::fmt()
            .with_env_filter(filter.context("RUST_LOG is not a valid filter")?)
            .with_writer(io::stderr)
            .with_ansi(is_terminal && env::var_os("NO_COLOR").is_none())
            .with_target(false)
            .log_internal_errors(false);
        match self.log_format.unwrap_or(if is_terminal { LogFormat::Text } else { LogFormat::Json }) {
            LogFormat::Text => logs.init(),
            LogFormat::Json => logs.json().flatten_event(true).init(),
        }

        global::set_text_map_propagator(TraceContextPropagator::new());
        let Some(endpoint) = self.otlp_endpoint else { return Ok(None) };
        let share = self.trace_share.unwrap_or(1.0);
        ensure!((0.0..=1.0).contains(&share), "`telemetry.trace_share` must be from 0 to 1");
        // Installs the TLS provider, which the exporter's own client needs too.
        askonce_engine::http_client()?;
        let url =
            format!("{}/v1/traces", endpoint.as_str().trim_end_matches('/').trim_end_matches("/v1/traces"));
        let exporter =
            SpanExporter::builder().with_http().with_endpoint(url).with_timeout(EXPORT_DEADLINE).build();
        let provider = SdkTracerProvider::builder()
            .with_batch_exporter(exporter.context("cannot export to `telemetry.otlp_endpoint`")?)
            .with_sampler(Sampler::ParentBased(Box::new(Sampler::TraceIdRatioBased(share))))
            .with_resource(Resource::builder().with_service_name("askonce").build())
            .build();
        global::set_tracer_provider(provider.clone());
        Ok(Some(Spans(provider)))
    }
}
