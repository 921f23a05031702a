package dev.holdfast.lock.redis;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** A reply to INFO. Proxies and managed services leave fields out, so one that is missing tells nothing. */
record Info(Map<String, String> fields) {
    static final Info NONE = new Info(Map.of());

    private static final Pattern REPLICA = Pattern.compile("slave\\d+");
    private static final Pattern ACKNOWLEDGED = Pattern.compile("state=online.*offset=[1-9]");

    /** Takes a refusal for a reply with no fields. */
    static Info of(Object reply) {
        Map<String, String> fields = new HashMap<>();
        if (reply instanceof List<?> text && !text.isEmpty()) {
            String.valueOf(text.get(0)).lines().forEach(line -> {
                int colon = line.indexOf(':');
                if (colon > 0) {
                    fields.put(line.substring(0, colon), line.substring(colon + 1));
                }
            });
        }
        return new Info(fields);
    }

    /** Returns a field, or the empty string. */
    String get(String name) {
        return fields.getOrDefault(name, "");
    }

    /** Returns the replication id. It changes with a promotion, a restart, and a server's first replica. */
    String history() {
        return get("master_replid");
    }

    boolean tellsOfReplicas() {
        return fields.containsKey("connected_slaves");
    }

    /** A replica is online while it still loads its copy, and has no offset until it first acknowledges. */
    boolean hasAcknowledgingReplica() {
        return replicas().stream().anyMatch(line -> ACKNOWLEDGED.matcher(line).find());
    }

    /** Returns false only if it shows that no replica could acknowledge now. */
    boolean mayHaveReplica() {
        List<String> replicas = replicas();
        return !get("connected_slaves").equals(Integer.toString(replicas.size()))
                || replicas.stream().anyMatch(line -> line.contains("state=online"));
    }

    /** Returns whether other servers take writes to the same keys, as Redis Software and KeyDB tell it. */
    boolean isActiveActive() {
        return fields.containsKey("crdt_replid") || get("role").equals("active-replica");
    }

    String product() {
        return fields.containsKey("valkey_version")
                ? "Valkey " + get("valkey_version")
                : "Redis " + fields.getOrDefault("redis_version", "of unknown version");
    }

    private List<String> replicas() {
        return fields.entrySet().stream()
                .filter(field -> REPLICA.matcher(field.getKey()).matches())
                .map(Map.Entry::getValue)
                .toList();
    }
}
