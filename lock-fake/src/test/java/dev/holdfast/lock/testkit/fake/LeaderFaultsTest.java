package dev.holdfast.lock.testkit.fake;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.recipes.LeaderElection;
import dev.holdfast.lock.recipes.LeaderElection.Term;
import java.time.Duration;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class LeaderFaultsTest {
    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock client = store.newClient();
    private final BlockingQueue<Term> terms = new LinkedBlockingQueue<>();
    private final Semaphore interrupts = new Semaphore(0);
    private final LeaderElection election = LeaderElection.start(client, "k", this::lead);

    @AfterEach
    void close() {
        store.close();
        election.close();
    }

    @Test
    void lossInterruptsTheTaskAndANewTermFollows() throws Exception {
        Term first = terms.take();

        store.loseHold("k");

        assertThat(first.isCurrent()).isFalse();
        interrupts.acquire();
        assertThat(terms.take().fencingToken()).isGreaterThan(first.fencingToken());
    }

    @Test
    void leaderStepsDownInAnOutageAndStandsAgainAfterIt() throws Exception {
        Term first = terms.take();

        store.stall();
        store.advance(Duration.ofMinutes(1));
        interrupts.acquire();
        await().until(() -> client.stats().waiters() == 1);
        store.advance(Duration.ofMinutes(10));
        assertThat(election.isLeader()).isFalse();

        store.resume();
        store.advance(Duration.ofSeconds(5));
        assertThat(terms.take().fencingToken()).isGreaterThan(first.fencingToken());
    }

    @Test
    void anyInstanceLearnsWhoLeads() throws Exception {
        terms.take();
        DistributedLock bystander = store.newClient();

        assertThat(LeaderElection.leaderOf(bystander, "k").orElseThrow().application())
                .isEqualTo("client-1");
        assertThat(election.leader()).isEqualTo(LeaderElection.leaderOf(bystander, "k"));
        election.close();
        assertThat(LeaderElection.leaderOf(bystander, "k")).isEmpty();
    }

    @Test
    void listenerHearsEachTermBeginAndEndThoughItThrows() throws Exception {
        BlockingQueue<String> heard = new LinkedBlockingQueue<>();
        LeaderElection.Listener listener = new LeaderElection.Listener() {
            @Override
            public void termBegan(Term term) {
                heard.add("began " + term.isCurrent());
                throw new IllegalStateException("as a test");
            }

            @Override
            public void termEnded(Term term) {
                heard.add("ended " + term.isCurrent());
                throw new IllegalStateException("as a test");
            }
        };
        try (var watched = LeaderElection.start(client, "other", listener)) {
            assertThat(heard.take()).isEqualTo("began true");
            store.loseHold("other");
            assertThat(heard.take()).isEqualTo("ended false");
            assertThat(heard.take()).isEqualTo("began true");
        }
        assertThat(heard).containsExactly("ended false");
    }

    @Test
    void crashedLeaderIsReplacedAfterItsLease() throws Exception {
        terms.take();
        try (var standby = LeaderElection.start(store.newClient(), "k", this::lead)) {
            store.crash(client);
            store.advance(Duration.ofSeconds(29));
            assertThat(standby.isLeader()).isFalse();

            store.advance(Duration.ofSeconds(2));
            terms.take();
            assertThat(standby.isLeader()).isTrue();
        }
    }

    private void lead(Term term) {
        terms.add(term);
        try {
            new CountDownLatch(1).await();
        } catch (InterruptedException e) {
            interrupts.release();
        }
    }
}
