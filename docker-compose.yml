# The fleet deployment on one machine: `docker compose up --build`.
# Only the gateway is published, and only on loopback. Models are set in config/compose.toml.
name: askonce

services:
  gateway:
    build: .
    command: ["serve", "--config", "/etc/askonce/askonce.toml"]
    environment:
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

volumes:
  models:
  postgres:
  state:
