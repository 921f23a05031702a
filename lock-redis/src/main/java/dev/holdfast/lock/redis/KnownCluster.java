package dev.holdfast.lock.redis;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Which cluster keeps the locks. A cluster has no name, and a node that was removed from it goes on answering, with its old
 * id, for itself or for another cluster. So a view counts as the same cluster's if it has the nodes that served most slots.
 *
 * <p>Where no view does, the cluster has shrunk or was rebuilt. The closest view is then taken, but only once every known
 * node has answered, or after a lease, which has ended this client's holds. The word of a node that seems to have left is
 * never taken against silent ones.
 *
 * <p>It belongs to the backend, so that a store that is opened again stays with the cluster. The monitor guards changes.
 */
final class KnownCluster {
    private static final int MAX_REMEMBERED = 4_096;

    private volatile @Nullable ClusterView view;
    /** The ids of its nodes, past and present. */
    @GuardedBy("this")
    private final Set<String> members = new LinkedHashSet<>();

    @GuardedBy("this")
    private boolean lost;

    @GuardedBy("this")
    private long lostAt;

    @Nullable
    ClusterView view() {
        return view;
    }

    boolean isOurs(Set<String> ids) {
        ClusterView known = view;
        if (known == null) {
            return true;
        }
        long acquaintances = ids.stream().filter(known.ids()::contains).count();
        boolean aloneAmongStrangers =
                acquaintances == 1 && ids.size() > 1 && known.ids().size() > 1;
        return 2 * known.slotsOf(ids) > known.slots() && !aloneAmongStrangers;
    }

    /** Takes a view if it is plainly this cluster's, and up to date. */
    synchronized boolean follow(ClusterView told) {
        ClusterView known = view;
        boolean good = known != null && told.slots() > 0 && isOurs(told.ids()) && !told.isBehind(known);
        if (good) {
            adopt(told);
        }
        return good;
    }

    /** Chooses the first view: the one that has most of the nodes that answered. */
    static Optional<ClusterView> mostShared(List<ClusterView> views) {
        return views.stream()
                .filter(told -> told.slots() > 0)
                .max(Comparator.comparingLong((ClusterView told) -> tellersIn(told, views))
                        .thenComparing(told -> views.stream().noneMatch(told::isBehind)));
    }

    static long tellersIn(ClusterView view, List<ClusterView> views) {
        return views.stream().filter(other -> view.ids().contains(other.teller)).count();
    }

    synchronized void begin(ClusterView first) {
        if (view == null) {
            adopt(first);
        }
    }

    /** Decides among views of which none could be followed, and returns whether it took one. */
    synchronized boolean settle(List<ClusterView> views, boolean allAnswered, Duration lease) {
        ClusterView known = view;
        long now = System.nanoTime();
        lostAt = lost ? lostAt : now;
        lost = true;
        if (known == null || (!allAnswered && now - lostAt <= lease.toNanos())) {
            return false;
        }
        Optional<ClusterView> closest = views.stream()
                .filter(told -> told.slots() > 0 && (allAnswered || !seemsToHaveLeft(told, known)))
                .max(Comparator.comparingInt((ClusterView told) -> known.slotsOf(told.ids()))
                        .thenComparingLong(told -> acquaintances(told, known))
                        .thenComparingInt(told -> -told.ids().size()));
        closest.ifPresent(this::adopt);
        return closest.isPresent();
    }

    private synchronized boolean seemsToHaveLeft(ClusterView told, ClusterView known) {
        return members.contains(told.teller)
                && 2 * acquaintances(told, known) <= known.ids().size()
                && !(told.tellerKeptASlotOf(known) && known.ids().containsAll(told.ids()));
    }

    private static long acquaintances(ClusterView told, ClusterView known) {
        return told.ids().stream().filter(known.ids()::contains).count();
    }

    @GuardedBy("this")
    private void adopt(ClusterView told) {
        members.addAll(told.ids());
        while (members.size() > MAX_REMEMBERED) {
            members.remove(members.iterator().next());
        }
        view = told;
        lost = false;
    }
}
