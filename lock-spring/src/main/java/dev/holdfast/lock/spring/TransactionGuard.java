package dev.holdfast.lock.spring;

import java.util.List;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionSynchronizationUtils;

/** Keeps a hold until one transaction ends, and refuses that transaction's commit if the hold was lost. */
final class TransactionGuard implements TransactionSynchronization {
    private final ManagedHold hold;
    private final boolean writes = !TransactionSynchronizationManager.isCurrentTransactionReadOnly();

    private TransactionGuard(ManagedHold hold) {
        this.hold = hold;
    }

    /** Guards this thread's transaction, if it has one. */
    static void join(ManagedHold hold) {
        if (inTransaction() && hold.tryJoin()) {
            try {
                TransactionSynchronizationManager.registerSynchronization(new TransactionGuard(hold));
            } catch (Throwable failure) {
                hold.leave();
                throw failure;
            }
        }
    }

    /** Returns the holds that guard this thread's transaction. */
    static List<ManagedHold> holds() {
        if (!inTransaction()) {
            return List.of();
        }
        return TransactionSynchronizationManager.getSynchronizations().stream()
                .filter(TransactionGuard.class::isInstance)
                .map(guard -> ((TransactionGuard) guard).hold)
                .toList();
    }

    static boolean inTransaction() {
        return TransactionSynchronizationManager.isSynchronizationActive()
                && TransactionSynchronizationManager.isActualTransactionActive();
    }

    /** Is the check that works with any transaction manager. {@link TransactionWatcher} makes a later one. */
    @Override
    public void beforeCommit(boolean readOnly) {
        if (!readOnly) {
            TransactionSynchronizationUtils.triggerFlush();
        }
        hold.ensureHeld();
    }

    @Override
    public void afterCompletion(int status) {
        if (status == STATUS_COMMITTED && writes) {
            hold.markCommitted();
        }
        hold.leave(); // the outcome is settled, so a loss is left to the lock's listeners
    }
}
