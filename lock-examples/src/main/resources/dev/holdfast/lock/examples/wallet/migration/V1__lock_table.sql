-- Holdfast's version-column backend on PostgreSQL, format 1. One row for each key in use.
CREATE TABLE IF NOT EXISTS holdfast_lock (
    id         VARCHAR(64) COLLATE "C" NOT NULL PRIMARY KEY,
    namespace  BYTEA NOT NULL,
    lock_key   BYTEA NOT NULL,
    version    BIGINT NOT NULL,
    busy_until BIGINT NOT NULL,
    base       VARCHAR(128) NOT NULL,
    claims     TEXT NOT NULL,
    journal    TEXT NOT NULL
) WITH (fillfactor = 70);
