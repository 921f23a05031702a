package dev.holdfast.lock.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The starter's released properties keep their names, types and defaults, in the metadata that its build derives. */
class ReleasedPropertiesTest {
    private static final Map<String, JsonNode> PROPERTIES = new HashMap<>();

    @BeforeAll
    static void readMetadata() throws IOException {
        for (URL file :
                Collections.list(ClassLoader.getSystemResources("META-INF/spring-configuration-metadata.json"))) {
            try (InputStream json = file.openStream()) {
                for (JsonNode property : new JsonMapper().readTree(json).path("properties")) {
                    PROPERTIES.put(property.path("name").asString(), property);
                }
            }
        }
    }

    @ParameterizedTest(name = "{0}")
    @CsvSource(textBlock = """
            holdfast.application,                          String,
            holdfast.endpoint.force-release,               Boolean,  false
            holdfast.jdbc.create-table,                    Boolean,  true
            holdfast.jdbc.for-update,                      Boolean,  false
            holdfast.jdbc.password,                        String,
            holdfast.jdbc.pool-size,                       Integer,
            holdfast.jdbc.share-data-source,               Boolean,  false
            holdfast.jdbc.table,                           String,
            holdfast.jdbc.url,                             String,
            holdfast.jdbc.username,                        String,
            holdfast.lease,                                Duration, 30s
            holdfast.namespace,                            String,
            holdfast.redis.key-prefix,                     String,
            holdfast.redis.replica-acks,                   Integer,
            holdfast.redis.shared-with-plain-keys,         String,
            holdfast.redis.shared-with-redisson,           Boolean,  false
            holdfast.redis.shared-with-spring-integration, String,
            holdfast.redis.url,                            String,
            holdfast.shutdown-grace,                       Duration, 10s
            holdfast.store-timeout,                        Duration, 2s
            holdfast.strict-order,                         Boolean,  false
            holdfast.timeout,                              Duration, 3s
            holdfast.token-offset,                         Long,     0
            holdfast.zookeeper.base-path,                  String,
            holdfast.zookeeper.connect-string,             String,
            management.endpoint.holdfast.access,           Access,   unrestricted
            management.health.holdfast.enabled,            Boolean,  true
            """)
    void releasedPropertyIsKept(String name, String type, String defaultValue) {
        JsonNode property = PROPERTIES.get(name);

        assertThat(property).as("the released property %s", name).isNotNull();
        assertThat(property.path("type").asString()).as("the type of %s", name).endsWith('.' + type);
        if (defaultValue != null) {
            assertThat(property.path("defaultValue").asString())
                    .as("the default of %s", name)
                    .isEqualTo(defaultValue);
        }
    }

    @Test
    void releasedBackendNamesAreKept() throws ClassNotFoundException {
        Class<?> type =
                Class.forName(PROPERTIES.get("holdfast.backend").path("type").asString());

        assertThat(Stream.of(type.getEnumConstants()).map(constant -> ((Enum<?>) constant).name()))
                .contains("REDIS", "ZOOKEEPER", "JDBC", "MEMORY");
    }
}
