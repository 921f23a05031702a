package dev.holdfast.lock.redis;

import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.Owner;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Standing;
import dev.holdfast.lock.spi.StoreSettings;
import java.time.Duration;
import java.util.List;

/** The Java side of the Lua files: it words their requests, and reads their replies. */
final class Transitions {
    private static final String SOURCE =
            Script.read("line", "join", "renew", "leave", "force", "inspect", "probe", "batch");
    /** The stored letters of the modes below. */
    private static final String MODES = "xsp";

    private static final List<LockMode> MODE_OF = List.of(LockMode.EXCLUSIVE, LockMode.SHARED, LockMode.PERMIT);

    /** The user's lease may be too short for a cold JVM. */
    static final String TRIAL_LEASE = "30000";

    private final KeyNames names;
    private final StoreSettings settings;
    private final Script script;
    private final Script trial;
    /** Ends the id of a claim that asks to be handed the key with its whole lease. */
    private final String askForLease;

    /** Only where {@code grantsAreFinal} can a hand-over spare its renewal. */
    Transitions(KeyNames names, StoreSettings settings, boolean grantsAreFinal) {
        long more = millis(settings.lease()) - millis(settings.waitingLease());
        this.askForLease = grantsAreFinal && more > 0 ? "+" + more : "";
        this.names = names;
        this.settings = settings;
        this.script = Script.of(
                SOURCE, names.channels(), "" + millis(settings.lease()), "" + millis(settings.waitingLease()));
        this.trial = script.with(names.channels(), TRIAL_LEASE, TRIAL_LEASE);
    }

    /** Rounds up, so that the store never keeps a claim for less than was promised. */
    static long millis(Duration duration) {
        return (duration.toNanos() + 999_999) / 1_000_000;
    }

    Request join(Claim claim) {
        char mode = MODES.charAt(MODE_OF.indexOf(claim.mode()));
        return on(
                claim.key(),
                "join " + claim.id() + idEnding(claim) + ' ' + mode + ' ' + claim.limit() + ' '
                        + millis(claim.minimumHold()) + (claim.waits() ? " 1 " : " 0 ") + claim.owner());
    }

    Request renew(Claim claim) {
        return on(
                claim.key(),
                "renew " + claim.id() + idEnding(claim) + ' ' + millis(claim.minimumHold()) + ' ' + claim.owner());
    }

    Request leave(Claim claim, boolean used) {
        return on(claim.key(), "leave " + claim.id() + idEnding(claim) + (used ? " 1" : " 0"));
    }

    Request force(String key, long token) {
        return on(key, "force " + token);
    }

    Request inspect(String key) {
        return on(key, "inspect -");
    }

    Request probe(String name, int bucket) {
        return onTrial(bucket, name + ' ' + settings.clientId());
    }

    Request trialJoin(int bucket, String who, LockMode mode) {
        return onTrial(bucket, "join " + trialId(who) + ' ' + MODES.charAt(MODE_OF.indexOf(mode)) + " 1 0 1 trial");
    }

    Request trialRenew(int bucket, String who) {
        return onTrial(bucket, "renew " + trialId(who) + " 0 trial");
    }

    Request trialLeave(int bucket, String who) {
        return onTrial(bucket, "leave " + trialId(who) + " 1");
    }

    /** Reads the reply to a join or a renewal. A waiter asks again within {@code poll} at the latest. */
    Standing standing(String reply, Duration poll) {
        if (reply.startsWith("granted ")) {
            return new Standing.Granted(
                    Long.parseLong(reply, "granted ".length(), reply.length(), 10), settings.lease());
        }
        if (reply.equals("gone")) {
            return new Standing.Gone();
        }
        String[] words = reply.split(" ", 5); // word, last token, claims ahead, time, holder
        int ahead = Integer.parseInt(words[2]);
        ClaimInfo holder = words[4].isEmpty() ? null : claim(words[4], Long.parseLong(words[3]));
        if (words[0].equals("busy")) {
            return new Standing.Busy(ahead, holder);
        }

        Duration recheckIn = holder != null && holder.timeLeft().compareTo(poll) < 0
                ? holder.timeLeft().plusMillis(2)
                : poll;
        return new Standing.Waiting(settings.waitingLease(), Long.parseLong(words[1]), recheckIn, ahead, holder);
    }

    static KeyStatus status(String key, String reply) {
        List<String> lines = List.of(reply.split("\n", -1));
        long now = Long.parseLong(lines.get(0));
        List<ClaimInfo> claims =
                lines.stream().skip(1).map(line -> claim(line, now)).toList();
        return new KeyStatus(
                key,
                claims.stream().filter(claim -> claim.token() != 0).toList(),
                claims.stream().filter(claim -> claim.token() == 0).toList());
    }

    private String idEnding(Claim claim) {
        return claim.waits() && claim.minimumHold().isZero() ? askForLease : "";
    }

    private Request on(String key, String argument) {
        return new Request(script, names.of(key), argument);
    }

    private Request onTrial(int bucket, String argument) {
        return new Request(trial, names.probe(bucket, settings.clientId()), argument);
    }

    /** No claim's id has a hyphen there. */
    private String trialId(String who) {
        return settings.clientId() + ".trial-" + who;
    }

    private static ClaimInfo claim(String stored, long now) {
        String[] fields = stored.split(" ", 9); // version, id, mode, limit, token, since, expiry, kept until, owner
        return new ClaimInfo(
                MODE_OF.get(MODES.indexOf(fields[2])),
                Owner.parse(fields[8]),
                Duration.ofMillis(Math.max(0, now - Long.parseLong(fields[5]))),
                Long.parseLong(fields[4]),
                Duration.ofMillis(Math.max(0, Long.parseLong(fields[6]) - now)));
    }
}
