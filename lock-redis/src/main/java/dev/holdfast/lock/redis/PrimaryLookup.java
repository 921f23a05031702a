package dev.holdfast.lock.redis;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import dev.holdfast.lock.spi.RefusedException;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisConnectionException;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the primary of one address or a Sentinel group. All sentinels are asked at once, and the primary is the one that
 * most of them name, since a sentinel that is cut off goes on naming the deposed one. A cluster has {@link KnownCluster}.
 */
final class PrimaryLookup {
    private final LettuceSurvey survey;

    PrimaryLookup(LettuceSurvey survey) {
        this.survey = survey;
    }

    /** Returns nothing for a client whose address only Lettuce knows. */
    Optional<RedisURI> find(RedisClient client) {
        return LettuceClients.addressOf(client)
                .map(uri -> uri.getSentinels().isEmpty() ? uri : askSentinels(client, uri));
    }

    private RedisURI askSentinels(RedisClient client, RedisURI group) {
        List<RedisURI> sentinels = List.copyOf(group.getSentinels());
        String name = group.getSentinelMasterId();
        if (name == null) {
            throw new RefusedException("A Sentinel URI needs the primary's name, as in host:26379#name", null);
        }
        List<LettuceSurvey.Answer> answers = survey.ask(
                client,
                sentinels,
                List.of("SENTINEL", "get-master-addr-by-name", name),
                Duration.ZERO,
                told -> winner(told)
                        .filter(votes -> 2 * votes.getValue() > sentinels.size())
                        .isPresent());
        String unknown = "No sentinel that answered knows a primary named \"" + name + '"';
        List<?> address = winner(answers)
                .orElseThrow(() -> answers.size() == sentinels.size()
                        ? new RefusedException(unknown, null)
                        : new RedisConnectionException(unknown))
                .getKey();
        return LettuceClients.at(group, (String) address.get(0), Integer.parseInt((String) address.get(1)));
    }

    private static Optional<Map.Entry<List<?>, Long>> winner(List<LettuceSurvey.Answer> answers) {
        Map<List<?>, Long> votes = answers.stream()
                .filter(answer -> answer.reply().size() == 2)
                .collect(groupingBy(LettuceSurvey.Answer::reply, LinkedHashMap::new, counting()));
        return votes.entrySet().stream().max(Comparator.comparing(Map.Entry::getValue));
    }
}
