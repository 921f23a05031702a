package dev.holdfast.lock.benchmarks;

/** A measured figure beside its target. */
record Check(Store store, String what, double figure, String target, boolean met) {
    static Check atLeast(Store store, String what, double figure, double bound) {
        return new Check(store, what, figure, "at least " + Report.exact(bound), figure >= bound);
    }

    static Check atMost(Store store, String what, double figure, double bound) {
        return new Check(store, what, figure, "at most " + Report.exact(bound), figure <= bound);
    }

    static Check under(Store store, String what, double figure, double bound) {
        return new Check(store, what, figure, "under " + Report.exact(bound), figure < bound);
    }

    static Check over(Store store, String what, double figure, double bound) {
        return new Check(store, what, figure, "over " + Report.exact(bound), figure > bound);
    }
}
