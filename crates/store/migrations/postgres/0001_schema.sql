-- Ids are random 63-bit integers. Columns ending in _ms count milliseconds since 1970, UTC.
CREATE EXTENSION IF NOT EXISTS vector;

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BYTEA NOT NULL
);

CREATE TABLE kbs (
    id          BIGINT PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    settings    TEXT NOT NULL,
    version     BIGINT NOT NULL,
    revision    BIGINT NOT NULL,
    last_change BIGINT NOT NULL
);

CREATE TABLE changes (
    kb_id    BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    number   BIGINT NOT NULL,
    version  BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    actor    TEXT NOT NULL,
    at_ms    BIGINT NOT NULL,
    change   TEXT NOT NULL,
    PRIMARY KEY (kb_id, number)
);

-- One row, raised by every change to any knowledge base, so that a poll reads one number.
-- `controls` is raised with it when keys, revocations or forced states change.
CREATE TABLE fleet (tick BIGINT NOT NULL, controls BIGINT NOT NULL);
INSERT INTO fleet VALUES (0, 0);

CREATE TABLE api_keys (
    id      BIGINT PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    hash    BYTEA NOT NULL,
    rights  TEXT NOT NULL,
    made_ms BIGINT NOT NULL
);

CREATE TABLE revoked_tokens (
    id         BIGINT PRIMARY KEY,
    expires_ms BIGINT NOT NULL
);

CREATE TABLE forced_states (
    target TEXT PRIMARY KEY,
    state  TEXT NOT NULL
);

-- What an FAQ or a document was before the revision that changed it. JSON null: it did not exist.
CREATE TABLE earlier_content (
    kb_id    BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    kind     TEXT NOT NULL,
    item     TEXT NOT NULL,
    content  TEXT NOT NULL,
    PRIMARY KEY (kb_id, revision, kind, item)
);

-- A customer is stored under a keyed hash of their id.
CREATE TABLE customers (
    kb_id    BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    customer BYTEA NOT NULL,
    profile  TEXT NOT NULL,
    PRIMARY KEY (kb_id, customer)
);

CREATE TABLE instances (
    id          BIGINT PRIMARY KEY,
    seen_tick   BIGINT NOT NULL,
    lease_until TIMESTAMPTZ NOT NULL
);

-- An FAQ if faq_id is set, else a generated answer.
CREATE TABLE intents (
    id          BIGINT PRIMARY KEY,
    kb_id       BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BYTEA NOT NULL,
    faq_id      TEXT,
    exact_only  BOOLEAN NOT NULL,
    question    TEXT NOT NULL,
    answer      TEXT NOT NULL,
    version     BIGINT NOT NULL,
    revision    BIGINT NOT NULL,
    last_change BIGINT NOT NULL DEFAULT 0,
    grounds     BYTEA NOT NULL,
    made_ms     BIGINT NOT NULL,
    -- 0 once the answer was purged.
    expires_ms  BIGINT NOT NULL,
    checked_ms  BIGINT NOT NULL DEFAULT 0,
    doublings   BIGINT NOT NULL DEFAULT 0,
    -- Until when one instance has the refresh to itself.
    claimed_ms  BIGINT NOT NULL DEFAULT 0,
    -- For whom and when an FAQ holds.
    terms       TEXT NOT NULL DEFAULT '{}',
    customer    BYTEA,
    position    BIGINT NOT NULL DEFAULT 0,
    membership  BIGINT NOT NULL DEFAULT 0,
    audits_owed BIGINT NOT NULL DEFAULT 0,
    UNIQUE (kb_id, faq_id)
);
CREATE INDEX intents_by_scope ON intents (kb_id, scope);
CREATE INDEX intents_by_customer ON intents (kb_id, customer) WHERE customer IS NOT NULL;

CREATE TABLE intent_hits (
    intent_id BIGINT PRIMARY KEY,
    hits      BIGINT NOT NULL,
    -- Since its answer was made.
    new_hits  BIGINT NOT NULL,
    last_ms   BIGINT NOT NULL
);

-- Questions that got no answer. Until `expires_ms`, a row is also a no-answer that rewordings are given.
CREATE TABLE unanswered (
    id          BIGINT PRIMARY KEY,
    kb_id       BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BYTEA NOT NULL,
    question    TEXT NOT NULL,
    embedder    BIGINT NOT NULL,
    embedding   HALFVEC NOT NULL,
    answer      TEXT NOT NULL,
    last_change BIGINT NOT NULL,
    version     BIGINT NOT NULL,
    revision    BIGINT NOT NULL,
    made_ms     BIGINT NOT NULL,
    expires_ms  BIGINT NOT NULL,
    asked       BIGINT NOT NULL,
    last_ms     BIGINT NOT NULL
);
CREATE INDEX unanswered_by_expiry ON unanswered (kb_id, scope, expires_ms);

-- Failed audits and feedback, for an operator to look at.
CREATE TABLE findings (
    id       BIGINT PRIMARY KEY,
    kb_id    BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    finding  TEXT NOT NULL,
    times    BIGINT NOT NULL,
    last_ms  BIGINT NOT NULL
);
CREATE INDEX findings_by_time ON findings (kb_id, last_ms);

CREATE TABLE phrasings (
    id           BIGINT PRIMARY KEY,
    kb_id        BIGINT NOT NULL,
    intent_id    BIGINT NOT NULL REFERENCES intents ON DELETE CASCADE,
    scope        BYTEA NOT NULL,
    question_key BYTEA NOT NULL,
    text         TEXT NOT NULL,
    searchable   BOOLEAN NOT NULL,
    -- An FAQ's own phrasings count up from 0; a learned one has the time it was stored.
    position     BIGINT NOT NULL,
    UNIQUE (kb_id, question_key, scope)
);
CREATE INDEX phrasings_by_intent ON phrasings (intent_id);

CREATE TABLE bars (
    intent_id    BIGINT NOT NULL REFERENCES intents ON DELETE CASCADE,
    question_key BYTEA NOT NULL,
    PRIMARY KEY (intent_id, question_key)
);
CREATE INDEX bars_by_question ON bars (question_key);

CREATE TABLE documents (
    kb_id    BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    id       TEXT NOT NULL,
    title    TEXT NOT NULL,
    text     TEXT NOT NULL,
    saved_ms BIGINT NOT NULL,
    PRIMARY KEY (kb_id, id)
);

CREATE TABLE passages (
    id          BIGINT PRIMARY KEY,
    kb_id       BIGINT NOT NULL,
    document_id TEXT NOT NULL,
    title       TEXT NOT NULL,
    text        TEXT NOT NULL,
    FOREIGN KEY (kb_id, document_id) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX passages_by_document ON passages (kb_id, document_id);

CREATE TABLE embedders (
    id      BIGINT PRIMARY KEY,
    name    TEXT NOT NULL,
    used_ms BIGINT NOT NULL
);

-- A space is one scope of one knowledge base under one embedder. No index spans two spaces: a small one
-- is scanned exactly, and the gateway gives each large one a partial HNSW index of its own.
CREATE TABLE phrasing_vectors (
    item_id   BIGINT NOT NULL REFERENCES phrasings ON DELETE CASCADE,
    embedder  BIGINT NOT NULL,
    space     BIGINT NOT NULL,
    embedding HALFVEC NOT NULL,
    PRIMARY KEY (item_id, embedder)
);
CREATE INDEX phrasing_vectors_by_space ON phrasing_vectors (space);

CREATE TABLE passage_vectors (
    item_id   BIGINT NOT NULL REFERENCES passages ON DELETE CASCADE,
    embedder  BIGINT NOT NULL,
    space     BIGINT NOT NULL,
    embedding HALFVEC NOT NULL,
    PRIMARY KEY (item_id, embedder)
);
CREATE INDEX passage_vectors_by_space ON passage_vectors (space);

-- The scopes that hold searchable phrasings, each with how to ask its origin again.
CREATE TABLE scopes (
    kb_id   BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope   BYTEA NOT NULL,
    recipe  TEXT NOT NULL,
    used_ms BIGINT NOT NULL,
    PRIMARY KEY (kb_id, scope)
);

CREATE TABLE observations (
    number      BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    kb_id       BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BYTEA NOT NULL,
    embedder    BIGINT NOT NULL,
    observation TEXT NOT NULL
);
CREATE INDEX observations_by_scope ON observations (kb_id, scope, embedder, number);

CREATE TABLE calibrations (
    kb_id       BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BYTEA NOT NULL,
    embedder    BIGINT NOT NULL,
    calibration TEXT NOT NULL,
    fitted_ms   BIGINT NOT NULL,
    PRIMARY KEY (kb_id, scope, embedder)
);

CREATE TABLE counters (
    kb_id     BIGINT NOT NULL REFERENCES kbs ON DELETE CASCADE,
    name      TEXT NOT NULL,
    period_ms BIGINT NOT NULL,
    value     BIGINT NOT NULL,
    PRIMARY KEY (kb_id, name, period_ms)
);

-- The ledger outlives knowledge bases, so it names them. Money is in billionths; NULL is unpriced.
CREATE TABLE llm_usage (
    id                  BIGINT PRIMARY KEY,
    at_ms               BIGINT NOT NULL,
    kb                  TEXT NOT NULL,
    key_name            TEXT NOT NULL,
    request_id          TEXT,
    purpose             TEXT NOT NULL,
    asked_model         TEXT NOT NULL,
    model               TEXT NOT NULL,
    input_tokens        BIGINT NOT NULL,
    cached_input_tokens BIGINT NOT NULL,
    output_tokens       BIGINT NOT NULL,
    reasoning_tokens    BIGINT NOT NULL,
    estimated           BOOLEAN NOT NULL,
    input_price         BIGINT,
    cached_input_price  BIGINT,
    output_price        BIGINT,
    cost                BIGINT,
    latency_ms          BIGINT NOT NULL,
    outcome             TEXT NOT NULL
);
CREATE INDEX llm_usage_by_time ON llm_usage (at_ms);

-- Sums of llm_usage by quarter of an hour, which every time zone's hours and days are made of.
CREATE TABLE usage_rollups (
    at_ms               BIGINT NOT NULL,
    kb                  TEXT NOT NULL,
    key_name            TEXT NOT NULL,
    model               TEXT NOT NULL,
    purpose             TEXT NOT NULL,
    calls               BIGINT NOT NULL,
    failed_calls        BIGINT NOT NULL,
    unpriced_calls      BIGINT NOT NULL,
    estimated_calls     BIGINT NOT NULL,
    input_tokens        BIGINT NOT NULL,
    cached_input_tokens BIGINT NOT NULL,
    output_tokens       BIGINT NOT NULL,
    reasoning_tokens    BIGINT NOT NULL,
    cost                BIGINT NOT NULL,
    latency_ms          BIGINT NOT NULL,
    PRIMARY KEY (at_ms, kb, key_name, model, purpose)
);

-- What budgets are held against. An account is `kb:NAME` or `key:NAME`.
CREATE TABLE daily_spend (
    account TEXT NOT NULL,
    day_ms  BIGINT NOT NULL,
    cost    BIGINT NOT NULL,
    PRIMARY KEY (account, day_ms)
);

-- By minute. `model` is empty for an FAQ.
CREATE TABLE hit_counts (
    at_ms        BIGINT NOT NULL,
    kb           TEXT NOT NULL,
    key_name     TEXT NOT NULL,
    model        TEXT NOT NULL,
    tier         TEXT NOT NULL,
    hits         BIGINT NOT NULL,
    curated_hits BIGINT NOT NULL,
    avoided      BIGINT NOT NULL,
    micros       BIGINT NOT NULL,
    PRIMARY KEY (at_ms, kb, key_name, model, tier)
);
