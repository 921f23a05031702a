package dev.holdfast.lock.jdbc;

import org.junit.jupiter.api.Tag;

/** FOR UPDATE through PgBouncer in transaction mode. */
@Tag("matrix")
class PgBouncerForUpdateContractTest extends SqlContract {
    PgBouncerForUpdateContractTest() {
        super(TestDatabase.PGBOUNCER, true, TestDatabase.Defaults.USUAL);
    }
}
