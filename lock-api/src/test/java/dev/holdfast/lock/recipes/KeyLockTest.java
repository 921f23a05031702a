package dev.holdfast.lock.recipes;

import static java.util.concurrent.TimeUnit.DAYS;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockHandle;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockRequest;
import dev.holdfast.lock.memory.MemoryBackend;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@SuppressWarnings("LockNotBeforeTry") // the tests are about locking and unlocking out of step
class KeyLockTest {
    private final MemoryBackend store = new MemoryBackend();
    private final DistributedLock a = DistributedLock.over(store);
    private final DistributedLock b = DistributedLock.over(store);
    private final KeyLock mine = KeyLock.of(a, "k");
    private final KeyLock theirs = KeyLock.of(b, "k");

    @AfterEach
    void close() {
        a.close();
        b.close();
    }

    @Test
    void keyIsFreedByTheLastUnlockThroughAnyEqualView() {
        mine.lock();
        long token = mine.handle().fencingToken();
        KeyLock.of(a, "k").lock();
        assertThat(mine.handle().fencingToken()).isEqualTo(token);

        mine.unlock();
        assertThat(theirs.tryLock()).isFalse();
        KeyLock.of(a, "k").unlock();
        assertThat(theirs.tryLock()).isTrue();
    }

    @Test
    void onlyTheLockingThreadMayUnlock() {
        assertThatThrownBy(mine::unlock).isInstanceOf(IllegalMonitorStateException.class);
        mine.lock();

        assertThatThrownBy(CompletableFuture.runAsync(mine::unlock)::join)
                .hasCauseInstanceOf(IllegalMonitorStateException.class);
        assertThatThrownBy(theirs::unlock).isInstanceOf(IllegalMonitorStateException.class);
        assertThat(mine.handle().isHeld()).isTrue();
    }

    @Test
    void lockOutlastsAnInterruptAndKeepsTheFlag() throws Exception {
        theirs.lock();
        FutureTask<Boolean> heldAndFlagged = new FutureTask<>(() -> {
            mine.lock();
            return mine.handle().isHeld() && Thread.interrupted();
        });
        Thread waiter = startWaiter(heldAndFlagged);

        waiter.interrupt();
        await().until(() -> !waiter.isInterrupted() && a.stats().waiters() == 1);
        theirs.unlock();

        assertThat(heldAndFlagged.get()).isTrue();
    }

    @Test
    void interruptedWaitThrowsClearsTheFlagAndLeavesTheLine() throws Exception {
        theirs.lock();
        FutureTask<Boolean> flagged = new FutureTask<>(() -> {
            assertThatThrownBy(mine::lockInterruptibly).isInstanceOf(InterruptedException.class);
            return Thread.interrupted();
        });

        startWaiter(flagged).interrupt();

        assertThat(flagged.get()).isFalse();
        await().until(() -> a.inspect("k").waiters().isEmpty());
    }

    @Test
    void onlyTheTimedTryHeedsAnEarlierInterrupt() {
        Thread.currentThread().interrupt();

        assertThat(mine.tryLock()).isTrue();
        assertThatThrownBy(() -> mine.tryLock(1, SECONDS)).isInstanceOf(InterruptedException.class);
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void timedTryTakesAnyTime() throws Exception {
        assertThat(theirs.tryLock(Long.MAX_VALUE, DAYS)).isTrue();
        assertThat(mine.tryLock(-1, SECONDS)).isFalse();
        assertThat(mine.tryLock(20, MILLISECONDS)).isFalse();
        theirs.unlock();
        assertThat(mine.tryLock(Long.MIN_VALUE, DAYS)).isTrue();
    }

    @Test
    void unlockingALostHoldThrowsOnceAndUnlocks() {
        KeyLock brief = KeyLock.of(a, LockRequest.exclusive("k").holdAtMost(Duration.ofMillis(1)));
        brief.lock();
        LockHandle hold = brief.handle();
        await().until(() -> !hold.isHeld());

        assertThatThrownBy(brief::unlock).isInstanceOf(LockLostException.class);
        assertThatThrownBy(brief::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    void conditionsAreRefused() {
        assertThatThrownBy(mine::newCondition).isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void readersShareAndKeepWritersOut() {
        KeyLock myRead = KeyReadWriteLock.of(a, "k").readLock();
        KeyLock theirRead = KeyReadWriteLock.of(b, "k").readLock();
        myRead.lock();
        assertThat(theirRead.tryLock()).isTrue();
        theirRead.unlock();

        assertThat(theirs.tryLock()).isFalse();
        assertThatThrownBy(mine::lock).isInstanceOf(IllegalStateException.class);
        assertThatThrownBy(mine::unlock).isInstanceOf(IllegalMonitorStateException.class);
    }

    @Test
    void readerThatTriesToWriteIsToldNo() throws Exception {
        KeyReadWriteLock both = KeyReadWriteLock.of(a, "k");
        both.readLock().lock();

        assertThat(both.writeLock().tryLock()).isFalse();
        assertThat(both.writeLock().tryLock(1, DAYS)).isFalse();
        assertThat(both.readLock().isHeldByCurrentThread()).isTrue();
    }

    @Test
    void readerWhoseKeyIsStillExclusiveMayWriteAgain() {
        KeyReadWriteLock both = KeyReadWriteLock.of(a, "k");
        both.writeLock().lock();
        both.readLock().lock();
        both.writeLock().unlock();

        assertThat(both.writeLock().tryLock()).isTrue();
        both.writeLock().unlock();
        both.writeLock().lock();
    }

    @Test
    void plainViewUnlocksWhatABoundedOneLocked() {
        KeyLock.of(a, LockRequest.exclusive("k").holdAtMost(Duration.ofHours(1)))
                .lock();

        mine.unlock();

        assertThat(theirs.tryLock()).isTrue();
    }

    @Test
    void secondLockThatCannotReenterIsRefused() {
        KeyLock once = KeyLock.of(a, LockRequest.exclusive("k").nonReentrant());
        once.lock();

        assertThatThrownBy(once::lock).isInstanceOf(IllegalStateException.class).hasMessageContaining("its own hold");
        assertThatThrownBy(mine::lockInterruptibly).isInstanceOf(IllegalStateException.class);
        assertThat(once.tryLock()).isFalse();
        assertThat(once.getHoldCount()).isOne();
    }

    @Test
    void threadTakesPermitsUntilItWouldWaitForItsOwn() {
        KeyLock permit = KeyLock.of(a, LockRequest.permit("k", 2));
        permit.lock();
        permit.lock();

        assertThatThrownBy(permit::lock).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void holdCountOutlastsALossAndBeingHeldDoesNot() {
        assertThat(mine.isHeldByCurrentThread()).isFalse();
        mine.lock();
        mine.lock();
        assertThat(mine.isHeldByCurrentThread()).isTrue();
        assertThat(CompletableFuture.supplyAsync(mine::getHoldCount).join()).isZero();
        assertThat(theirs.getHoldCount()).isZero();

        b.forceRelease("k", mine.handle().fencingToken());
        assertThatThrownBy(mine.handle()::confirm).isInstanceOf(LockLostException.class);

        assertThat(mine.isHeldByCurrentThread()).isFalse();
        assertThat(mine.getHoldCount()).isEqualTo(2);
    }

    @Test
    void downgradeLetsNoWriterIn() {
        KeyReadWriteLock both = KeyReadWriteLock.of(a, "k");
        both.writeLock().lock();
        both.readLock().lock();

        both.writeLock().unlock();
        assertThat(theirs.tryLock()).isFalse();
        both.readLock().unlock();
        assertThat(theirs.tryLock()).isTrue();
    }

    private Thread startWaiter(Runnable task) {
        Thread thread = new Thread(task);
        thread.start();
        await().until(() -> a.stats().waiters() == 1);
        return thread;
    }
}
