package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.reflect.RecordComponent;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Users switch over these types and take them apart, so even an addition, which japicmp allows, would break them. */
class ClosedTypesTest {

    @ParameterizedTest
    @CsvSource(delimiter = '=', textBlock = """
            ClaimInfo = mode owner age token timeLeft
            KeyStatus = key holders waiters
            LockEvent = kind request waited held failure
            LockEvent$Kind = ACQUIRED TIMED_OUT RELEASED LOST STORE_ERROR
            LockMode = EXCLUSIVE SHARED PERMIT
            LockStats = holds waiters oldestHold
            Owner = application host thread
            spi.Line$Entry = id mode limit owner since expiry token keptUntil
            spi.LockStore$Rejoin = left joined
            spi.Standing = Busy Gone Granted Waiting
            spi.Standing$Busy = ahead holder
            spi.Standing$Granted = token remaining
            spi.Standing$Waiting = remaining lastToken recheckIn ahead holder
            spi.StoreSettings = namespace clientId lease waitingLease storeTimeout strictOrder
            """)
    void releasedTypeHasExactlyItsReleasedMembers(String name, String members) throws ClassNotFoundException {
        Class<?> type = Class.forName("dev.holdfast.lock." + name);

        assertThat(members(type)).as("the members of %s", name).containsExactly(members.split(" ", -1));
    }

    private static Stream<String> members(Class<?> type) {
        if (type.isEnum()) {
            return Stream.of(type.getEnumConstants()).map(constant -> ((Enum<?>) constant).name());
        }
        return type.isRecord()
                ? Stream.of(type.getRecordComponents()).map(RecordComponent::getName)
                : Stream.of(type.getPermittedSubclasses())
                        .map(Class::getSimpleName)
                        .sorted();
    }
}
