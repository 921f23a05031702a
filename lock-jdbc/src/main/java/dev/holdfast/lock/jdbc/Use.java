package dev.holdfast.lock.jdbc;

/** The ways to lock in a database, which ask different things of it. */
enum Use {
    VERSION_COLUMN,
    FOR_UPDATE,
    TRANSACTION
}
