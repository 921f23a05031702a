package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.LockBackend;
import dev.holdfast.lock.testkit.contract.Exemption;
import dev.holdfast.lock.testkit.contract.LockContract;
import dev.holdfast.lock.testkit.contract.Wiring;
import java.util.Set;
import org.junit.jupiter.api.Disabled;
import org.junit.jupiter.api.Test;

/** FOR UPDATE on H2. It leaves out the cases of a silent holder, since H2 cannot end an idle transaction. */
class H2ForUpdateContractTest extends LockContract {
    @Override
    protected String address() {
        return Integer.toString(TestDatabase.H2.port());
    }

    @Override
    protected LockBackend connect(Wiring wiring) {
        return TestDatabase.H2.connect(wiring, true, TestDatabase.Defaults.AWKWARD);
    }

    @Override
    protected Set<Exemption> exemptions() {
        return SqlContract.OF_FOR_UPDATE;
    }

    @Override
    @Test
    @Disabled("After a full heap, H2's driver can forget a socket without closing it. That makes a silent holder")
    public void clientWorksAgainAfterItsHeapWasFull() {
        super.clientWorksAgainAfterItsHeapWasFull();
    }
}
