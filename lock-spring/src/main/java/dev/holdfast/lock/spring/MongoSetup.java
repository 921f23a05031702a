package dev.holdfast.lock.spring;

import com.mongodb.client.MongoClient;
import dev.holdfast.lock.mongodb.MongoBackend;
import dev.holdfast.lock.spi.LockBackend;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

/** Finds the application's MongoDB. */
final class MongoSetup {
    /** Boot 4's, and Boot 3's. */
    private static final List<String> PREFIXES = List.of("spring.mongodb.", "spring.data.mongodb.");

    private static final Pattern DATABASE = Pattern.compile("//[^/]*/([^?@]+)(\\?|$)");

    private MongoSetup() {}

    static LockBackend backend(LockSettings settings, ApplicationContext context) {
        HoldfastProperties.Mongodb values = settings.values().mongodb();
        String url = values.url();
        MongoBackend.Builder builder;
        if (url == null) {
            MongoClient client = context.getBeanProvider(MongoClient.class).getIfUnique();
            if (client == null) {
                throw new IllegalStateException("Holdfast has no MongoDB: set " + settings.name("mongodb.url")
                        + ", or define one com.mongodb.client.MongoClient bean");
            }
            String database = database(settings);
            builder = settings.checked("mongodb.database", () -> MongoBackend.builder(client.getDatabase(database)));
        } else if (values.database() == null) {
            builder = settings.checked("mongodb.url", () -> MongoBackend.builder(url));
        } else {
            throw new IllegalStateException(settings.name("mongodb.database") + " cannot go with "
                    + settings.name("mongodb.url") + ". Name the database in the URL");
        }
        settings.apply("mongodb.collection", values.collection(), builder::collection);
        return builder.build();
    }

    /** It goes by the settings alone: a database factory may answer by the tenant, and so differ between instances. */
    private static String database(LockSettings settings) {
        String own = settings.values().mongodb().database();
        if (own != null) {
            return own.strip();
        }
        for (String prefix : PREFIXES) {
            String named = settings.environment().getProperty(prefix + "database", "");
            Matcher inUri = DATABASE.matcher(settings.environment().getProperty(prefix + "uri", ""));
            if (StringUtils.hasText(named)) {
                return named.strip();
            } else if (inUri.find()) {
                return URLDecoder.decode(inUri.group(1).strip(), StandardCharsets.UTF_8);
            }
        }
        throw new IllegalStateException("The application's settings name no MongoDB database. Set "
                + settings.name("mongodb.database") + ", to the same on every instance");
    }
}
