package dev.holdfast.lock.testkit.fake;

import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.holdfast.lock.DistributedLock;
import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.recipes.Reservations;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ReservationsTest {
    private static final Duration BASKET = Duration.ofMinutes(10);
    private static final Duration WAIT = Duration.ofSeconds(25);

    private final FakeLockStore store = new FakeLockStore();
    private final DistributedLock a = store.newClient();
    private final DistributedLock b = store.newClient();
    private final Reservations onA = Reservations.of(a);
    private final Reservations onB = Reservations.of(b);
    private final String ticket = onA.reserve("14C", BASKET).orElseThrow();

    @AfterEach
    void closeStore() {
        store.close();
    }

    private void assertRefused(String candidate) {
        assertThat(onB.extend("14C", candidate, BASKET)).isFalse();
        assertThat(onB.cancel("14C", candidate)).isFalse();
        assertThatThrownBy(() -> onB.redeem("14C", candidate, WAIT, held -> "sold"))
                .isInstanceOf(Reservations.InvalidTicketException.class);
    }

    @Test
    void reservationOutlivesItsProcessAndEndsByItselfOrAtItsExtension() {
        store.crash(a);
        store.advance(BASKET.minusSeconds(1));
        assertThat(onB.reserve("14C", BASKET)).isEmpty();
        assertThat(onB.extend("14C", ticket, Duration.ofMinutes(1))).isTrue();
        store.advance(Duration.ofSeconds(59));
        assertThat(onB.reserve("14C", BASKET)).isEmpty();
        store.advance(Duration.ofSeconds(1));
        assertRefused(ticket);
        assertThat(onB.reserve("14C", BASKET)).isPresent();
    }

    @Test
    void foreignTicketChangesNothingAndOnlyAHashIsStored() {
        String stored = b.memo("holdfast:reservation:14C").orElseThrow();
        assertThat(stored).matches("1 open [0-9a-f]{64}").doesNotContain(ticket);
        for (String foreign :
                List.of("", stored.substring(7), onA.reserve("15A", BASKET).orElseThrow())) {
            assertRefused(foreign);
        }
        assertThat(onB.cancel("14C", ticket)).isTrue();
        assertRefused(ticket);
    }

    @Test
    void ticketIsGoodForOneSaleAfterWhichTheKeyIsFree() {
        assertThat(onB.<String, RuntimeException>redeem("14C", ticket, WAIT, held -> "sold"))
                .isEqualTo("sold");
        assertRefused(ticket);
        assertThat(onA.reserve("14C", BASKET)).isPresent();
    }

    @Test
    void workThatThrowsRestoresTheTicketForTheTimeThatItHadLeft() {
        store.advance(Duration.ofMinutes(9));
        IOException declined = new IOException("declined");
        for (int i = 0; i < 2; i++) {
            assertThatThrownBy(() -> onB.redeem("14C", ticket, WAIT, held -> {
                        throw declined;
                    }))
                    .isSameAs(declined);
        }
        store.advance(Duration.ofMinutes(1));
        assertRefused(ticket);
    }

    @Test
    void ticketStaysSpentAfterACrashInTheWork() {
        assertThatThrownBy(() -> onA.redeem("14C", ticket, WAIT, held -> {
                    store.crash(a);
                    return "sold";
                }))
                .isInstanceOf(LockLostException.class);
        store.advance(Duration.ofSeconds(30));
        assertRefused(ticket);
        assertThat(onB.reserve("14C", BASKET)).isEmpty();
    }

    @Test
    void busyKeyIsNotSomeoneElsesReservation() {
        a.acquire("holdfast:reservation:14C", WAIT);
        assertThatThrownBy(() -> onB.redeem("14C", ticket, ZERO, held -> "sold"))
                .isInstanceOf(LockTimeoutException.class);
    }
}
