package dev.holdfast.lock.jdbc;

import org.junit.jupiter.api.Tag;

/** The version column on MariaDB, with auto-commit off and SERIALIZABLE. */
@Tag("matrix")
class MariaDbAwkwardPoolContractTest extends SqlContract {
    MariaDbAwkwardPoolContractTest() {
        super(TestDatabase.MARIADB, false, TestDatabase.Defaults.AWKWARD);
    }
}
