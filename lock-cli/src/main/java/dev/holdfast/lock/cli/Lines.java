package dev.holdfast.lock.cli;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import dev.holdfast.lock.ClaimInfo;
import dev.holdfast.lock.KeyStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Shows the lines of keys as a table, or in the JSON of the Spring starter's endpoint. */
final class Lines {
    static final int MOST_KEYS = 1_000;

    private Lines() {}

    static List<String> table(List<KeyStatus> keys) {
        List<List<String>> rows = new ArrayList<>();
        rows.add(List.of("KEY", "STATE", "MODE", "OWNER", "AGE", "LEFT", "TOKEN"));
        for (KeyStatus line : keys) {
            line.holders().forEach(claim -> rows.add(row(line, "holds", claim)));
            line.waiters().forEach(claim -> rows.add(row(line, "waits", claim)));
        }
        return Text.table(rows);
    }

    private static List<String> row(KeyStatus line, String state, ClaimInfo claim) {
        boolean granted = claim.token() != 0;
        return List.of(
                Text.key(line.key()),
                state,
                mode(claim),
                claim.owner().toString(),
                Durations.format(claim.age()),
                granted ? Durations.format(claim.timeLeft()) : "-",
                granted ? "" + claim.token() : "-");
    }

    static JsonObject json(List<KeyStatus> keys) {
        JsonArray all = new JsonArray();
        for (KeyStatus line : keys) {
            JsonObject json = new JsonObject();
            json.addProperty("key", line.key());
            json.add("holders", claims(line.holders()));
            json.add("waiters", claims(line.waiters()));
            all.add(json);
        }
        JsonObject json = new JsonObject();
        json.add("keys", all);
        return json;
    }

    private static JsonArray claims(List<ClaimInfo> claims) {
        JsonArray all = new JsonArray();
        claims.forEach(claim -> all.add(json(claim)));
        return all;
    }

    /** A token is a string, since JavaScript and older jq would round it. */
    static JsonObject json(ClaimInfo claim) {
        JsonObject json = new JsonObject();
        json.addProperty("mode", mode(claim));
        json.addProperty("application", claim.owner().application());
        json.addProperty("host", claim.owner().host());
        json.addProperty("thread", claim.owner().thread());
        json.addProperty("token", "" + claim.token());
        json.addProperty("ageMillis", claim.age().toMillis());
        json.addProperty("timeLeftMillis", claim.timeLeft().toMillis());
        return json;
    }

    static String mode(ClaimInfo claim) {
        return claim.mode().name().toLowerCase(Locale.ROOT);
    }

    static String none(String prefix, Store store) {
        return "No key" + (prefix.isEmpty() ? "" : " that starts with " + Text.quoted(prefix)) + " is held or awaited "
                + store.place() + ".";
    }
}
