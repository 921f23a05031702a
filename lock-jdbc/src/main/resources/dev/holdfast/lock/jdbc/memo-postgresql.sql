-- Holdfast's memos on PostgreSQL, format 1. Name the table as the lock's, with _memo after it.
CREATE TABLE IF NOT EXISTS holdfast_lock_memo (
    id         VARCHAR(64) COLLATE "C" NOT NULL PRIMARY KEY,
    namespace  BYTEA NOT NULL,
    lock_key   BYTEA NOT NULL,
    stamp      VARCHAR(40) NOT NULL,
    busy_until BIGINT NOT NULL,
    memo       BYTEA NOT NULL,
    UNIQUE (busy_until, id) -- the index by which rows are swept
);
