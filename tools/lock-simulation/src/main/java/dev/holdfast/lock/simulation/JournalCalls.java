package dev.holdfast.lock.simulation;

import dev.holdfast.lock.simulation.Tally.Kind;
import dev.holdfast.lock.spi.Journal;
import dev.holdfast.lock.spi.RefusedException;
import java.io.IOException;
import java.time.Duration;
import java.util.AbstractList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** One client's journal. Its calls run at the moment at which they reach the store, and take no time there. */
final class JournalCalls implements Journal, Journal.WakeUps {
    private final World world;
    private final Dice dice;
    private final JournalRows rows;
    private final boolean cheapWrites;
    private final Set<String> freed = new HashSet<>();

    /** For how long the last call would have blocked. */
    long blocks;

    JournalCalls(World world) {
        this.world = world;
        this.dice = world.dice;
        this.rows = world.server.rows;
        this.cheapWrites = dice.percent(50);
    }

    @Override
    public String name() {
        return "the simulated journal";
    }

    @Override
    public List<Row> append(Write write) throws Contended {
        List<Append> appends = write.appends();
        if (world.isWorking() && dice.percent(world.scenario.faults()) && dice.percent(30)) {
            world.tally.add(Kind.REFUSAL);
            if (dice.percent(30)) {
                throw new RefusedException("not allowed", null);
            }
            Set<String> locked = dice.percent(30)
                    ? Set.of()
                    : Set.of(dice.oneOf(appends).key().id());
            throw new Contended(locked, new IOException("another session was first"));
        }
        world.tally.add(Kind.JOURNAL_WRITE);
        appends.forEach(append -> rows.append(append, write.durable()));
        world.note(() -> "store: appends "
                + appends.stream().map(Append::journal).toList().toString().replace('\n', '|'));
        // Some stores read the rows with a second statement, and so show later writes and folds too.
        return !world.scenario.calm() && world.scenario.repeated() == 0 && dice.percent(30)
                ? new AbstractList<>() {
                    @Override
                    public Row get(int index) {
                        return read(appends).get(index);
                    }

                    @Override
                    public int size() {
                        return read(appends).size();
                    }
                }
                : read(appends);
    }

    @Override
    public boolean hasCheapWrites() {
        return cheapWrites;
    }

    private List<Row> read(List<Append> appends) {
        return appends.stream()
                .map(append -> rows.row(append.key().id()))
                .filter(Objects::nonNull)
                .toList();
    }

    @Override
    public List<Row> changed(Map<String, Long> versions, Duration timeout) {
        return versions.keySet().stream()
                .map(rows::row)
                .filter(row -> row != null && row.version() > versions.getOrDefault(row.id(), 0L))
                .toList();
    }

    @Override
    public Optional<Reading> read(String id, Duration timeout) {
        throw new UnsupportedOperationException("No simulated thread inspects a key");
    }

    @Override
    public List<Reading> scan(String namespace, String prefix, String after, Duration timeout) {
        throw new UnsupportedOperationException("No simulated thread lists keys");
    }

    @Override
    public Optional<WakeUps> wakeUps() {
        return dice.percent(20) ? Optional.of(this) : Optional.empty();
    }

    @Override
    public Set<String> await(Duration timeout) {
        pause();
        rows.subscriptions.add(freed);
        Set<String> heard = Set.copyOf(freed);
        freed.clear();
        blocks = heard.isEmpty() ? dice.upTo(900 * Scheduler.MILLISECOND) : 0;
        return heard;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void pause() {
        rows.subscriptions.removeIf(subscription -> subscription == freed);
    }

    @Override
    public void close() {
        pause();
    }
}
