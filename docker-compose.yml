# The fleet deployment on one machine: `docker compose up --build`.
# The `fleet` profile has two gateways behind Sentinel, with Prometheus and Grafana; docs/operations.md starts it.
# Ports are published only on loopback. Models are set in config/compose.toml.
name: askonce

services:
  gateway: &gateway
    build: .
    command: ["serve", "--config", "/etc/askonce/askonce.toml"]
    environment: &environment
      ASKONCE_STORAGE__DATABASE_URL: postgres://askonce:${POSTGRES_PASSWORD:-askonce}@postgres:5432/askonce
      ASKONCE_STORAGE__REDIS_URL: redis://redis:6379
      # Passed on if they are set in the shell or in .env.
      ASKONCE_SERVER__ADMIN_KEY:
      HF_ENDPOINT:
      # For config/compose.toml to read, so these are always set.
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-https://api.openai.com/v1}
    ports:
      - 127.0.0.1:${GATEWAY_PORT:-8080}:8080
    volumes:
      - ./config/compose.toml:/etc/askonce/askonce.toml:ro
      - state:/var/lib/askonce
      - models:/var/cache/askonce
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy
    # Its health check is in the Dockerfile.
    stop_grace_period: 60s
    restart: unless-stopped

  postgres:
    image: pgvector/pgvector:pg17
    environment:
      POSTGRES_USER: askonce
      # It also goes into a URL above, so keep to letters and digits.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-askonce}
    # Parallel HNSW builds use shared memory.
    shm_size: 1gb
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, because the image first starts a temporary server on the socket alone.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "askonce"]
      interval: 3s
      timeout: 3s
      retries: 20
    restart: unless-stopped

  redis:
    image: redis:8-alpine
    # A cache of what PostgreSQL holds: it may evict, and need not be saved.
    command: ["redis-server", "--maxmemory", "256mb", "--maxmemory-policy", "allkeys-lfu", "--save", ""]
    healthcheck:
      test: ["CMD", "redis-cli", "ping"]
      interval: 3s
      timeout: 3s
      retries: 20
    restart: unless-stopped

  gateway-1: &member
    <<: *gateway
    profiles: [fleet]
    environment:
      <<: *environment
      ASKONCE_STORAGE__REDIS_URL: redis+sentinel://sentinel:26379/askonce
    ports: ["127.0.0.1:8081:8080"]
    depends_on:
      postgres:
        condition: service_healthy
      sentinel:
        condition: service_started

  gateway-2:
    <<: *member
    ports: ["127.0.0.1:8082:8080"]

  replica:
    image: redis:8-alpine
    profiles: [fleet]
    command: ["redis-server", "--replicaof", "redis", "6379", "--maxmemory", "256mb", "--maxmemory-policy", "allkeys-lfu", "--save", ""]
    depends_on:
      redis:
        condition: service_healthy
    restart: unless-stopped

  # One is enough on one machine. Across machines, run three with a quorum of two.
  sentinel:
    image: redis:8-alpine
    profiles: [fleet]
    # It rewrites its config, so it needs a copy of its own.
    command: ["sh", "-c", "cp /sentinel.conf /tmp/ && exec redis-server /tmp/sentinel.conf --sentinel"]
    volumes:
      - ./config/sentinel.conf:/sentinel.conf:ro
    depends_on: [replica]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [fleet]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./config/prometheus:/etc/prometheus:ro
    secrets: [askonce_key]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [fleet]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./config/grafana/datasources.yml:/etc/grafana/provisioning/datasources/askonce.yml:ro
      - ./config/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/askonce.yml:ro
      - ./config/grafana/askonce.json:/var/lib/grafana/dashboards/askonce.json:ro
    depends_on: [prometheus]
    restart: unless-stopped

secrets:
  askonce_key:
    environment: ASKONCE_SERVER__ADMIN_KEY

volumes:
  models:
  postgres:
  state:
