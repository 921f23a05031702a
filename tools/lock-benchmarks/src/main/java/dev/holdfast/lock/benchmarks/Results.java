package dev.holdfast.lock.benchmarks;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToDoubleFunction;

/** All that was measured, and how it compares with the targets. */
final class Results {
    final Map<Store, String> versions = new EnumMap<>(Store.class);
    final List<Check> sideChecks = new ArrayList<>();
    final List<String> failures = new ArrayList<>();

    private final Map<List<?>, Series> series = new LinkedHashMap<>();

    /** The runs of one contender on one workload and store. */
    record Series(Store store, Workload workload, Contender contender, List<Figures> runs) {
        double median(ToDoubleFunction<Figures> figure) {
            double[] sorted = runs.stream().mapToDouble(figure).sorted().toArray();
            return (sorted[(sorted.length - 1) / 2] + sorted[sorted.length / 2]) / 2;
        }

        double least(ToDoubleFunction<Figures> figure) {
            return runs.stream().mapToDouble(figure).min().orElseThrow();
        }

        double most(ToDoubleFunction<Figures> figure) {
            return runs.stream().mapToDouble(figure).max().orElseThrow();
        }

        double rate() {
            return median(Figures::rate);
        }
    }

    /** Holdfast with its defaults, and the fastest peer library. */
    record Match(Series ours, Series peer) {
        double ratio() {
            return ours.rate() / peer.rate();
        }

        double target() {
            return ours.store.target(ours.workload);
        }
    }

    void add(Store store, Workload workload, Contender contender, Figures run) {
        series.computeIfAbsent(
                        List.of(store, workload, contender),
                        unused -> new Series(store, workload, contender, new ArrayList<>()))
                .runs
                .add(run);
    }

    List<Series> all() {
        return series.values().stream()
                .sorted(Comparator.comparing(Series::store)
                        .thenComparing(Series::workload)
                        .thenComparing(Series::contender))
                .toList();
    }

    List<Series> of(Store store, Workload workload) {
        return all().stream()
                .filter(s -> s.store == store && s.workload == workload)
                .toList();
    }

    Optional<Series> find(Store store, Workload workload, Contender contender) {
        return Optional.ofNullable(series.get(List.of(store, workload, contender)));
    }

    List<Match> matches() {
        return ours().stream()
                .flatMap(ours -> of(ours.store, ours.workload).stream()
                        .filter(other -> other.contender.kind == Contender.Kind.LIBRARY)
                        .max(Comparator.comparingDouble(Series::rate))
                        .map(peer -> new Match(ours, peer))
                        .stream())
                .toList();
    }

    /** Returns every library and floor that made more grants than Holdfast with its defaults. */
    List<Match> defeats() {
        return ours().stream()
                .flatMap(ours -> of(ours.store, ours.workload).stream()
                        .filter(other -> other.contender.kind != Contender.Kind.OURS && other.rate() > ours.rate())
                        .map(other -> new Match(ours, other)))
                .toList();
    }

    List<Check> checks() {
        List<Check> checks = new ArrayList<>();
        for (Series ours : ours()) {
            String on = " on " + Options.word(ours.workload);
            if (ours.workload.isContended()) {
                checks.add(Check.under(ours.store, "Worst wait in ms" + on, ours.most(Figures::worst), 250));
                checks.add(Check.atLeast(ours.store, "Least share" + on, ours.least(Figures::leastShare), 0.9));
            }
            if (ours.workload == Workload.RELAY) {
                find(ours.store, Workload.CROWD, Contender.HOLDFAST)
                        .ifPresent(crowd -> checks.add(Check.atMost(
                                ours.store,
                                "Commands a grant with 80 clients, over those with 8",
                                crowd.median(Figures::commands) / ours.median(Figures::commands),
                                1.05)));
            }
        }
        for (Series ours : all()) {
            if (ours.contender == Contender.FOR_UPDATE && ours.workload.hasLocalRivals()) {
                String what = "FOR UPDATE backend over the bare lock on " + Options.word(ours.workload);
                find(ours.store, ours.workload, Contender.BARE_FOR_UPDATE)
                        .ifPresent(bare -> checks.add(Check.over(ours.store, what, ours.rate() / bare.rate(), 1)));
            }
        }
        checks.addAll(sideChecks);
        checks.sort(Comparator.comparing(Check::store));
        return checks;
    }

    private List<Series> ours() {
        return all().stream()
                .filter(s -> s.contender == Contender.HOLDFAST && s.workload != Workload.CROWD)
                .toList();
    }
}
