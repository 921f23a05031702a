package dev.holdfast.lock.jdbc;

import org.junit.jupiter.api.AfterEach;

/** What is tested on every database, beyond the contract. */
abstract class DatabaseCases
        implements StartCases,
                HarmCases,
                IsolationCases,
                TableCases,
                JournalCases,
                MemoTableCases,
                TransactionLockCases,
                FenceCases,
                OptimisticCases {
    private final Bench bench;

    DatabaseCases(TestDatabase database) {
        this.bench = new Bench(database);
    }

    @Override
    public Bench bench() {
        return bench;
    }

    @AfterEach
    void closeBench() throws Exception {
        bench.close();
    }
}
