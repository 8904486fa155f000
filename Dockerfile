FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --package askonce && cp target/release/askonce /askonce

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl libstdc++6 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/askonce --shell /usr/sbin/nologin askonce \
    && install --directory --owner askonce --group askonce /var/lib/askonce /var/cache/askonce
COPY --from=build /askonce /usr/local/bin/askonce

USER 10001:10001
WORKDIR /var/lib/askonce
ENV HF_HOME=/var/cache/askonce ASKONCE_SERVER__LISTEN=0.0.0.0:8080
# The gateway's own state, and the embedding model that it downloads at its first start.
VOLUME ["/var/lib/askonce", "/var/cache/askonce"]
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=15m \
    CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["askonce"]
CMD ["serve"]
