-- Holdfast's memos on H2, format 1. Name the table as the lock's, with _memo after it.
CREATE TABLE IF NOT EXISTS holdfast_lock_memo (
    id         VARCHAR(64) NOT NULL PRIMARY KEY,
    namespace  VARBINARY(256) NOT NULL,
    lock_key   VARBINARY(4096) NOT NULL,
    stamp      VARCHAR(40) NOT NULL,
    busy_until BIGINT NOT NULL,
    memo       VARBINARY(16500) NOT NULL,
    UNIQUE (busy_until, id) -- the index by which rows are swept
);
