package dev.holdfast.lock.chaos;

import static java.util.stream.Collectors.groupingBy;

import dev.holdfast.lock.LockMode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** Judges a history: here by the rules of safety, by those of {@link Recipes}, and by those of time in {@link Liveness} and {@link ShortFaults}. */
final class Checker {
    /** For stores that count in whole milliseconds. */
    private static final long ROUNDING = 2_000_000;

    private final History history;
    private final Options options;
    private final Excuses excuses;
    private final Recipes recipes;
    private final List<Finding> violations = new ArrayList<>();
    private final List<Finding> excused = new ArrayList<>();

    Checker(History history, Options options) {
        this.history = history;
        this.options = options;
        this.excuses = new Excuses(history, options.setUp().store);
        this.recipes = new Recipes(history, options.setUp().store, violations::add);
    }

    Verdict check() {
        for (List<Hold> ofKey : history.holds.stream()
                .filter(Hold::wasHeld)
                .collect(groupingBy(hold -> hold.key))
                .values()) {
            checkExclusion(ofKey);
            checkTokens(ofKey);
            checkMinimums(ofKey);
        }
        checkMoney();
        recipes.check();
        long slowest = new Liveness(history, violations::add).check();
        int kept = new ShortFaults(history, options.setUp().store, violations::add).check();
        violations.addAll(history.errors);
        violations.sort(Comparator.comparingLong(Finding::time));
        return new Verdict(history, violations, excused, gaps(kept), slowest, kept);
    }

    private void checkExclusion(List<Hold> holds) {
        List<Hold> current = new ArrayList<>();
        for (Hold hold : holds) {
            current.removeIf(other -> other.heldUntil <= hold.grantedAt);
            List<Hold> rivals = rivals(hold, current);
            if (!rivals.isEmpty()) {
                String detail = hold.key + " was granted to " + hold + " while held by " + rivals;
                List<Hold> uncovered = current.stream()
                        .filter(other -> !excuses.covers(other, hold))
                        .toList();
                List<Hold> untold = current.stream()
                        .filter(other -> !excuses.coversAndTold(other, hold))
                        .toList();
                if (!rivals(hold, uncovered).isEmpty()) {
                    violations.add(new Finding(hold.grantedAt, "exclusion", detail));
                } else if (!rivals(hold, untold).isEmpty()) {
                    violations.add(new Finding(
                            hold.grantedAt, "learning", detail + ", who did not learn of the loss within a lease"));
                } else {
                    excused.add(new Finding(hold.grantedAt, "exclusion", detail));
                }
            }
            current.add(hold);
        }
    }

    private static List<Hold> rivals(Hold hold, List<Hold> current) {
        return current.size() >= hold.limit
                ? List.copyOf(current)
                : current.stream().filter(hold::conflictsWith).toList();
    }

    /** Where the store dropped a hold, two holders may hear of their grants in either order, but never a lease apart. */
    private void checkTokens(List<Hold> holds) {
        Set<Long> exclusive = new HashSet<>();
        TreeMap<Long, Hold> highestSince = new TreeMap<>();
        for (Hold hold : holds) {
            var highest = highestSince.lastEntry();
            boolean isExclusive = hold.mode == LockMode.EXCLUSIVE;
            boolean repeated = isExclusive && !exclusive.add(hold.token);
            if (highest == null || hold.token > highest.getValue().token) {
                highestSince.put(hold.grantedAt, hold);
            } else if (isExclusive) {
                var longBefore = highestSince.floorEntry(hold.askedAt - hold.lease());
                boolean inexcusable = repeated || (longBefore != null && longBefore.getValue().token >= hold.token);
                if (inexcusable || !excuses.covers(highest.getValue(), hold)) {
                    String detail = hold.key + " went to " + hold + " after " + highest.getValue();
                    violations.add(new Finding(hold.grantedAt, "fencing", detail));
                }
            }
        }
    }

    private void checkMinimums(List<Hold> holds) {
        for (int i = 1; i < holds.size(); i++) {
            Hold before = holds.get(i - 1);
            Hold hold = holds.get(i);
            if (before.minimum > 0 && hold.grantedAt < before.askedAt + before.minimum - ROUNDING) {
                (excuses.covers(before, hold) ? excused : violations)
                        .add(new Finding(
                                hold.grantedAt, "holdAtLeast", hold + " came within the minimum of " + before));
            }
        }
    }

    private void checkMoney() {
        Bank.Books books = history.books;
        long expected = Rules.OPENING_BALANCE * Rules.ACCOUNTS.size();
        if (books != null && (books.total() != expected || books.wrongAccounts() > 0)) {
            violations.add(new Finding(
                    history.end,
                    "money",
                    "the accounts hold " + books.total() + " of " + expected + ", and " + books.wrongAccounts()
                            + " differ from the ledger"));
        }
    }

    private List<String> gaps(int keptThroughShortFaults) {
        SetUp setUp = options.setUp();
        List<String> gaps = new ArrayList<>();
        if (history.count("moved") < options.seconds()) {
            gaps.add("under one transfer a second");
        }
        if (history.faults().size() < 1 + options.seconds() / 60) {
            gaps.add("under one fault a minute");
        }
        if (options.seconds() >= 300 && options.only().isEmpty()) {
            if (keptThroughShortFaults == 0) {
                gaps.add("no hold met a short fault");
            }
            if (history.count("spiked") == 0) {
                gaps.add("no worker ran out of memory");
            }
        }
        if (options.isFull() && !history.undealt().isEmpty()) {
            gaps.add("some kinds of fault never came up");
        }
        if (setUp.canBeInspected() && history.sightings.isEmpty()) {
            gaps.add("the store was never seen to have a holder");
        }
        if (setUp.hasMemos() && options.seconds() >= 60) {
            recipes.unsettled().forEach(kind -> gaps.add("no " + kind + " was settled"));
        }
        if (history.books == null) {
            gaps.add("the money was not counted");
        }
        for (Job job : Job.values()) {
            if (setUp.offers(job) && history.holds.stream().noneMatch(hold -> hold.job == job)) {
                gaps.add("no grant for " + job);
            }
        }
        return gaps;
    }
}
