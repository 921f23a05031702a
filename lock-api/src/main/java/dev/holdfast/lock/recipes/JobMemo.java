package dev.holdfast.lock.recipes;

import static java.lang.Long.parseLong;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.holdfast.lock.Owner;
import dev.holdfast.lock.recipes.ScheduledJob.Run;
import dev.holdfast.lock.recipes.ScheduledJob.State;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A job's memo in format 1: a line {@code 1 <state> <tick> <attempt> <token> <start> <duration> <last success>}, a line with
 * the owner, and why it failed. Times are epoch milliseconds.
 *
 * @param token that of the run's hold
 * @param lastSuccess when a run last succeeded, or 0
 */
record JobMemo(
        State state,
        long tick,
        int attempt,
        long token,
        long start,
        long duration,
        long lastSuccess,
        Owner owner,
        String failure) {
    private static final int MAX_FAILURE = 1_000;
    private static final Pattern FORMAT = Pattern.compile("(?s)1 (running|succeeded|failed) (\\d{1,15}) (\\d{1,9})"
            + " (\\d{1,19}) (\\d{1,15}) (\\d{1,15}) (\\d{1,15})\n([^\n]*)\n(.*)");

    static @Nullable JobMemo parse(String key, Optional<String> memo) {
        if (memo.isEmpty()) {
            return null;
        }
        Matcher fields = FORMAT.matcher(memo.get());
        if (!fields.matches()) {
            throw Memos.unreadable(key, "ScheduledJob");
        }
        return new JobMemo(
                State.valueOf(fields.group(1).toUpperCase(Locale.ROOT)),
                parseLong(fields.group(2)),
                Integer.parseInt(fields.group(3)),
                parseLong(fields.group(4)),
                parseLong(fields.group(5)),
                parseLong(fields.group(6)),
                parseLong(fields.group(7)),
                Owner.parse(fields.group(8)),
                fields.group(9));
    }

    static JobMemo begin(@Nullable JobMemo last, long tick, long token, Owner owner) {
        int attempt = last != null && last.tick == tick ? last.attempt + 1 : 1;
        long lastSuccess = last == null ? 0 : last.lastSuccess;
        return new JobMemo(State.RUNNING, tick, attempt, token, System.currentTimeMillis(), 0, lastSuccess, owner, "");
    }

    JobMemo succeeded(long millis) {
        return new JobMemo(State.SUCCEEDED, tick, attempt, token, start, millis, start + millis, owner, "");
    }

    JobMemo failed(long millis, Throwable cause) {
        String why = cause.toString();
        String cut = why.substring(0, Math.min(why.length(), MAX_FAILURE));
        String wellFormed = new String(cut.getBytes(UTF_8), UTF_8);
        return new JobMemo(State.FAILED, tick, attempt, token, start, millis, lastSuccess, owner, wellFormed);
    }

    String text() {
        return "1 " + state.name().toLowerCase(Locale.ROOT) + ' ' + tick + ' ' + attempt + ' ' + token + ' ' + start
                + ' ' + duration + ' ' + lastSuccess + '\n' + owner + '\n' + failure;
    }

    Run run(State seen) {
        return new Run(
                Instant.ofEpochMilli(tick),
                attempt,
                owner,
                Instant.ofEpochMilli(start),
                Duration.ofMillis(duration),
                seen,
                state == State.FAILED ? Optional.of(failure) : Optional.empty(),
                lastSuccess == 0 ? Optional.empty() : Optional.of(Instant.ofEpochMilli(lastSuccess)));
    }
}
