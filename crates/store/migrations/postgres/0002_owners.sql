-- A call that began before this was made for an earlier knowledge base of the same name.
ALTER TABLE kbs ADD COLUMN made_ms BIGINT NOT NULL DEFAULT 0;

-- The key that revoked it. Each key has an allowance of its own.
ALTER TABLE revoked_tokens ADD COLUMN key_id BIGINT;
