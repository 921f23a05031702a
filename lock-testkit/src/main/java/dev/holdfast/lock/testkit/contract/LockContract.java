package dev.holdfast.lock.testkit.contract;

import dev.holdfast.lock.spi.LockBackend;
import java.time.Duration;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;

/**
 * The guarantees that need no network. For a store on a server, extend {@link RemoteLockContract}, which has these too.
 *
 * <p>Start the server in a static {@code @BeforeAll} method, never in a constructor or an initialiser: some tests make
 * an instance of the class in another JVM, and call only {@link #connect} on it. Each test has a namespace of its own,
 * so they run side by side if JUnit's parallel execution is on.
 */
public abstract class LockContract
        implements ExclusionCases,
                ReentryCases,
                OrderCases,
                SharedCases,
                SeveralKeysCases,
                HoldLimitCases,
                AsyncCases,
                OnCallCases,
                ShutdownCases,
                BacklogCases,
                RecoveryCases,
                FootprintCases,
                MemoCases,
                MemoFaultCases,
                OnceCases,
                ModelCases {
    private final Rig rig = new Rig(this);

    /** Is for subclasses, which need a constructor without parameters. */
    protected LockContract() {}

    /** Returns text from which {@link #connect} can find the store in any JVM, such as its port. */
    protected abstract String address();

    /** Returns a new client's backend. It may use nothing but {@code wiring}, and must go by {@link Wiring#route}. */
    protected abstract LockBackend connect(Wiring wiring);

    /** Returns the backend's documented exceptions; by default, none. */
    protected Set<Exemption> exemptions() {
        return Set.of();
    }

    /** Returns the lease of the tests that wait for one to pass; by default, 2 s. */
    protected Duration shortLease() {
        return Duration.ofSeconds(2);
    }

    @Override
    public final Rig rig() {
        return rig;
    }

    @AfterEach
    final void closeClients() {
        rig.close();
    }
}
