-- Ids are random 63-bit integers. Columns ending in _ms count milliseconds since 1970, UTC.

CREATE TABLE secrets (
    name  TEXT PRIMARY KEY,
    value BLOB NOT NULL
);

CREATE TABLE kbs (
    id          INTEGER PRIMARY KEY,
    name        TEXT NOT NULL UNIQUE,
    settings    TEXT NOT NULL,
    version     INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    last_change INTEGER NOT NULL
);

CREATE TABLE changes (
    kb_id    INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    number   INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    revision INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    at_ms    INTEGER NOT NULL,
    change   TEXT NOT NULL,
    PRIMARY KEY (kb_id, number)
);

-- One row, raised by every change to any knowledge base, so that a poll reads one number.
-- `controls` is raised with it when keys, revocations or forced states change.
CREATE TABLE fleet (tick INTEGER NOT NULL, controls INTEGER NOT NULL);
INSERT INTO fleet VALUES (0, 0);

CREATE TABLE api_keys (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL UNIQUE,
    hash    BLOB NOT NULL,
    rights  TEXT NOT NULL,
    made_ms INTEGER NOT NULL
);

CREATE TABLE revoked_tokens (
    id         INTEGER PRIMARY KEY,
    expires_ms INTEGER NOT NULL
);

CREATE TABLE forced_states (
    target TEXT PRIMARY KEY,
    state  TEXT NOT NULL
);

-- What an FAQ or a document was before the revision that changed it. JSON null: it did not exist.
CREATE TABLE earlier_content (
    kb_id    INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    revision INTEGER NOT NULL,
    kind     TEXT NOT NULL,
    item     TEXT NOT NULL,
    content  TEXT NOT NULL,
    PRIMARY KEY (kb_id, revision, kind, item)
);

-- A customer is stored under a keyed hash of their id.
CREATE TABLE customers (
    kb_id    INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    customer BLOB NOT NULL,
    profile  TEXT NOT NULL,
    PRIMARY KEY (kb_id, customer)
);

-- An FAQ if faq_id is set, else a generated answer.
CREATE TABLE intents (
    id          INTEGER PRIMARY KEY,
    kb_id       INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BLOB NOT NULL,
    faq_id      TEXT,
    exact_only  BOOLEAN NOT NULL,
    question    TEXT NOT NULL,
    answer      TEXT NOT NULL,
    version     INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    last_change INTEGER NOT NULL DEFAULT 0,
    grounds     BLOB NOT NULL,
    made_ms     INTEGER NOT NULL,
    -- 0 once the answer was purged.
    expires_ms  INTEGER NOT NULL,
    checked_ms  INTEGER NOT NULL DEFAULT 0,
    doublings   INTEGER NOT NULL DEFAULT 0,
    -- Until when one instance has the refresh to itself.
    claimed_ms  INTEGER NOT NULL DEFAULT 0,
    -- For whom and when an FAQ holds.
    terms       TEXT NOT NULL DEFAULT '{}',
    customer    BLOB,
    position    INTEGER NOT NULL DEFAULT 0,
    membership  INTEGER NOT NULL DEFAULT 0,
    audits_owed INTEGER NOT NULL DEFAULT 0,
    UNIQUE (kb_id, faq_id)
);
CREATE INDEX intents_by_scope ON intents (kb_id, scope);
CREATE INDEX intents_by_customer ON intents (kb_id, customer) WHERE customer IS NOT NULL;

CREATE TABLE intent_hits (
    intent_id INTEGER PRIMARY KEY,
    hits      INTEGER NOT NULL,
    -- Since its answer was made.
    new_hits  INTEGER NOT NULL,
    last_ms   INTEGER NOT NULL
);

-- Questions that got no answer. Until `expires_ms`, a row is also a no-answer that rewordings are given.
CREATE TABLE unanswered (
    id          INTEGER PRIMARY KEY,
    kb_id       INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BLOB NOT NULL,
    question    TEXT NOT NULL,
    embedder    INTEGER NOT NULL,
    embedding   BLOB NOT NULL,
    answer      TEXT NOT NULL,
    last_change INTEGER NOT NULL,
    version     INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    made_ms     INTEGER NOT NULL,
    expires_ms  INTEGER NOT NULL,
    asked       INTEGER NOT NULL,
    last_ms     INTEGER NOT NULL
);
CREATE INDEX unanswered_by_expiry ON unanswered (kb_id, scope, expires_ms);

-- Failed audits and feedback, for an operator to look at.
CREATE TABLE findings (
    id       INTEGER PRIMARY KEY,
    kb_id    INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    finding  TEXT NOT NULL,
    times    INTEGER NOT NULL,
    last_ms  INTEGER NOT NULL
);
CREATE INDEX findings_by_time ON findings (kb_id, last_ms);

CREATE TABLE phrasings (
    id           INTEGER PRIMARY KEY,
    kb_id        INTEGER NOT NULL,
    intent_id    INTEGER NOT NULL REFERENCES intents ON DELETE CASCADE,
    scope        BLOB NOT NULL,
    question_key BLOB NOT NULL,
    text         TEXT NOT NULL,
    searchable   BOOLEAN NOT NULL,
    -- An FAQ's own phrasings count up from 0; a learned one has the time it was stored.
    position     INTEGER NOT NULL,
    UNIQUE (kb_id, question_key, scope)
);
CREATE INDEX phrasings_by_intent ON phrasings (intent_id);

CREATE TABLE bars (
    intent_id    INTEGER NOT NULL REFERENCES intents ON DELETE CASCADE,
    question_key BLOB NOT NULL,
    PRIMARY KEY (intent_id, question_key)
);
CREATE INDEX bars_by_question ON bars (question_key);

CREATE TABLE documents (
    kb_id    INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    id       TEXT NOT NULL,
    title    TEXT NOT NULL,
    text     TEXT NOT NULL,
    saved_ms INTEGER NOT NULL,
    PRIMARY KEY (kb_id, id)
);

CREATE TABLE passages (
    id          INTEGER PRIMARY KEY,
    kb_id       INTEGER NOT NULL,
    document_id TEXT NOT NULL,
    title       TEXT NOT NULL,
    text        TEXT NOT NULL,
    FOREIGN KEY (kb_id, document_id) REFERENCES documents ON DELETE CASCADE
);
CREATE INDEX passages_by_document ON passages (kb_id, document_id);

CREATE TABLE embedders (
    id      INTEGER PRIMARY KEY,
    name    TEXT NOT NULL,
    used_ms INTEGER NOT NULL
);

-- A space is one scope of one knowledge base under one embedder. The in-process index follows these
-- tables by `number`, which is never reused. An embedding is little-endian 16-bit floats.
CREATE TABLE phrasing_vectors (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    item_id   INTEGER NOT NULL REFERENCES phrasings ON DELETE CASCADE,
    embedder  INTEGER NOT NULL,
    space     INTEGER NOT NULL,
    embedding BLOB NOT NULL,
    UNIQUE (item_id, embedder)
);
CREATE INDEX phrasing_vectors_by_space ON phrasing_vectors (space, number);

CREATE TABLE passage_vectors (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    item_id   INTEGER NOT NULL REFERENCES passages ON DELETE CASCADE,
    embedder  INTEGER NOT NULL,
    space     INTEGER NOT NULL,
    embedding BLOB NOT NULL,
    UNIQUE (item_id, embedder)
);
CREATE INDEX passage_vectors_by_space ON passage_vectors (space, number);

-- The scopes that hold searchable phrasings, each with how to ask its origin again.
CREATE TABLE scopes (
    kb_id   INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope   BLOB NOT NULL,
    recipe  TEXT NOT NULL,
    used_ms INTEGER NOT NULL,
    PRIMARY KEY (kb_id, scope)
);

CREATE TABLE observations (
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    kb_id       INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BLOB NOT NULL,
    embedder    INTEGER NOT NULL,
    observation TEXT NOT NULL
);
CREATE INDEX observations_by_scope ON observations (kb_id, scope, embedder, number);

CREATE TABLE calibrations (
    kb_id       INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    scope       BLOB NOT NULL,
    embedder    INTEGER NOT NULL,
    calibration TEXT NOT NULL,
    fitted_ms   INTEGER NOT NULL,
    PRIMARY KEY (kb_id, scope, embedder)
);

CREATE TABLE counters (
    kb_id     INTEGER NOT NULL REFERENCES kbs ON DELETE CASCADE,
    name      TEXT NOT NULL,
    period_ms INTEGER NOT NULL,
    value     INTEGER NOT NULL,
    PRIMARY KEY (kb_id, name, period_ms)
);

-- The ledger outlives knowledge bases, so it names them. Money is in billionths; NULL is unpriced.
CREATE TABLE llm_usage (
    id                  INTEGER NOT NULL UNIQUE,
    at_ms               INTEGER NOT NULL,
    kb                  TEXT NOT NULL,
    key_name            TEXT NOT NULL,
    request_id          TEXT,
    purpose             TEXT NOT NULL,
    asked_model         TEXT NOT NULL,
    model               TEXT NOT NULL,
    input_tokens        INTEGER NOT NULL,
    cached_input_tokens INTEGER NOT NULL,
    output_tokens       INTEGER NOT NULL,
    reasoning_tokens    INTEGER NOT NULL,
    estimated           BOOLEAN NOT NULL,
    input_price         INTEGER,
    cached_input_price  INTEGER,
    output_price        INTEGER,
    cost                INTEGER,
    latency_ms          INTEGER NOT NULL,
    outcome             TEXT NOT NULL
);
CREATE INDEX llm_usage_by_time ON llm_usage (at_ms);

-- Sums of llm_usage by quarter of an hour, which every time zone's hours and days are made of.
CREATE TABLE usage_rollups (
    at_ms               INTEGER NOT NULL,
    kb                  TEXT NOT NULL,
    key_name            TEXT NOT NULL,
    model               TEXT NOT NULL,
    purpose             TEXT NOT NULL,
    calls               INTEGER NOT NULL,
    failed_calls        INTEGER NOT NULL,
    unpriced_calls      INTEGER NOT NULL,
    estimated_calls     INTEGER NOT NULL,
    input_tokens        INTEGER NOT NULL,
    cached_input_tokens INTEGER NOT NULL,
    output_tokens       INTEGER NOT NULL,
    reasoning_tokens    INTEGER NOT NULL,
    cost                INTEGER NOT NULL,
    latency_ms          INTEGER NOT NULL,
    PRIMARY KEY (at_ms, kb, key_name, model, purpose)
);

-- What budgets are held against. An account is `kb:NAME` or `key:NAME`.
CREATE TABLE daily_spend (
    account TEXT NOT NULL,
    day_ms  INTEGER NOT NULL,
    cost    INTEGER NOT NULL,
    PRIMARY KEY (account, day_ms)
);

-- By minute. `model` is empty for an FAQ.
CREATE TABLE hit_counts (
    at_ms        INTEGER NOT NULL,
    kb           TEXT NOT NULL,
    key_name     TEXT NOT NULL,
    model        TEXT NOT NULL,
    tier         TEXT NOT NULL,
    hits         INTEGER NOT NULL,
    curated_hits INTEGER NOT NULL,
    avoided      INTEGER NOT NULL,
    micros       INTEGER NOT NULL,
    PRIMARY KEY (at_ms, kb, key_name, model, tier)
);
