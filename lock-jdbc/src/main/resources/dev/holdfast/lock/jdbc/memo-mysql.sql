-- Holdfast's memos on MySQL, format 1. Name the table as the lock's, with _memo after it.
CREATE TABLE IF NOT EXISTS holdfast_lock_memo (
    id         VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL PRIMARY KEY,
    namespace  VARBINARY(256) NOT NULL,
    lock_key   VARBINARY(4096) NOT NULL,
    stamp      VARCHAR(40) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
    busy_until BIGINT NOT NULL,
    memo       BLOB NOT NULL,
    UNIQUE (busy_until, id) -- the index by which rows are swept
) ENGINE = InnoDB;
