package dev.holdfast.lock.redis;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Turns requests into script calls on one connection, and their replies back. One thread plans at a time. */
final class Session {
    /** Where INFO tells nothing, most servers that are probed have no replica, and the whole wait is lost. */
    private static final long BLIND_PROBE_MILLIS = 100;

    private static final long PROBE_MILLIS = 250;

    final Connector.Wire wire;
    /** When the search for this connection's server began. */
    final long lookedUpAt;

    private final Router router;
    private final Primary primary;
    private final boolean waits;
    private final ConnectionCheck check;
    /** The digests that this connection's server has been sent. */
    private final Set<String> loaded = ConcurrentHashMap.newKeySet();

    /** Requests with equal ones share a script call. */
    private record Call(Script script, Object company) {}

    Session(Router router, Primary primary, boolean waits, Connector.Wire wire, long lookedUpAt) {
        this.router = router;
        this.primary = primary;
        this.waits = waits;
        this.wire = wire;
        this.lookedUpAt = lookedUpAt;
        this.check = new ConnectionCheck(router, primary, waits, lookedUpAt);
    }

    Pipeline.Plan plan(List<Request> requests) {
        boolean greeted = check.hasGreeted();
        List<List<String>> looks = check.due(System.nanoTime());
        List<List<String>> commands = new ArrayList<>(looks);
        Collection<List<Request>> calls = group(requests, greeted && router.slotsMix());
        for (List<Request> call : calls) {
            Script script = call.get(0).script();
            commands.add(script.command(call, loaded.add(script.digest())));
        }
        // Until this pipeline has seen its server, the other pipeline's is the best guess.
        int asked = waits && !calls.isEmpty() ? addWait(commands, primary.replicas(greeted)) : -1;
        return new Pipeline.Plan(commands, replies -> {
            long now = System.nanoTime();
            check.read(looks, replies, now);
            List<Object> results = replies.subList(looks.size(), looks.size() + calls.size());
            if (asked >= 0) {
                checkAcknowledged(asked, results, replies.get(replies.size() - 1), now);
            }
            int index = 0;
            for (List<Request> call : calls) {
                answer(call, results.get(index++));
            }
        });
    }

    private static Collection<List<Request>> group(List<Request> requests, boolean slotsMix) {
        if (requests.size() == 1) {
            return List.of(requests);
        }
        Map<Call, List<Request>> calls = new LinkedHashMap<>();
        for (Request request : requests) {
            Object company = switch (request.company()) {
                case USUAL -> slotsMix ? Request.Company.USUAL : KeyNames.slot(request.keys());
                case ANY_SLOT -> Request.Company.ANY_SLOT;
                case NONE -> request.reply();
            };
            calls.computeIfAbsent(new Call(request.script(), company), unused -> new ArrayList<>())
                    .add(request);
        }
        return calls.values();
    }

    /** Returns how many replicas it asks for. */
    private int addWait(List<List<String>> commands, Replicas replicas) {
        int asked = replicas.required();
        long millis = Math.min(TimeUnit.NANOSECONDS.toMillis(router.patience / 4), 1_000);
        if (replicas.isProbing()) {
            asked = 1;
            millis = replicas.isBlind() ? BLIND_PROBE_MILLIS : PROBE_MILLIS;
        }
        commands.add(List.of("WAIT", Integer.toString(asked), Long.toString(millis)));
        return asked;
    }

    private void checkAcknowledged(int asked, List<Object> results, Object reply, long now) {
        if (reply instanceof ErrorReply error) {
            primary.lookUpAgain();
            throw error;
        }
        long count = (Long) ((List<?>) reply).get(0);
        Replicas replicas = primary.replicas(true);
        // With no write before it, WAIT may count a replica that has nothing yet.
        boolean wrote = results.stream().anyMatch(Session::hasGrant);
        if (wrote) {
            replicas.onWait(asked, count, now, lookedUpAt);
        }
        int required = wrote ? replicas.required() : replicas.acknowledging();
        if (count < required) {
            primary.lookUpAgain();
            throw new TooFewReplicas(count, required);
        }
    }

    private static boolean hasGrant(Object result) {
        return result instanceof List<?> lines
                && lines.stream().anyMatch(line -> String.valueOf(line).startsWith("granted"));
    }

    private void answer(List<Request> call, Object reply) {
        if (reply instanceof ErrorReply error) {
            turnedAway(call, error);
            return;
        }
        for (int i = 0; i < call.size(); i++) {
            String line = (String) ((List<?>) reply).get(i);
            if (line.startsWith("!")) {
                turnedAway(List.of(call.get(i)), new ErrorReply(line.substring(1)));
            } else {
                call.get(i).reply().complete(line);
            }
        }
    }

    private void turnedAway(List<Request> call, ErrorReply error) {
        if (error.is("NOSCRIPT")) {
            loaded.clear();
            primary.pipeline(waits).submit(call);
        } else if (error.isRedirection() && router.connector.isCluster()) {
            router.redirect(call, waits, error);
        } else if (error.is("NOPERM", "CROSSSLOT")
                && call.size() > 1
                && call.get(0).company() == Request.Company.USUAL) {
            // Nothing has run, and one of the keys may be to blame.
            if (error.is("CROSSSLOT")) {
                router.serverChanged();
            }
            primary.pipeline(waits)
                    .submit(call.stream()
                            .map(request -> request.in(Request.Company.NONE))
                            .toList());
        } else {
            if (error.isPassing() || error.is("NOAUTH")) {
                primary.lookUpAgain();
            }
            Request.fail(call, error);
        }
    }

    /** The primary has the writes, but its replicas may not. */
    static final class TooFewReplicas extends RuntimeException {
        private static final long serialVersionUID = 1;

        TooFewReplicas(long count, int required) {
            super(count + " of " + required + " replicas acknowledging in time", null, false, false);
        }
    }
}
