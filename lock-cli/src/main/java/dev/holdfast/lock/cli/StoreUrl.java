package dev.holdfast.lock.cli;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A store's URL, cut at its login. No message quotes it.
 *
 * @param scheme in lower case
 * @param login what stands before the host's {@code @}, still encoded, or empty
 * @param address the hosts and all that follows, or for JDBC all that follows {@code jdbc:}
 */
record StoreUrl(String scheme, String login, String address) {
    private static final Pattern FORM = Pattern.compile("(?s)([A-Za-z+-]+)://(?:([^@/?#]*)@)?([^@]+)");

    static StoreUrl parse(String text) {
        String url = text.strip();
        if (url.regionMatches(true, 0, "jdbc:", 0, 5)) {
            String driver = url.substring(5).split(":", 2)[0];
            return new StoreUrl("jdbc", "", driver.toLowerCase(Locale.ROOT) + url.substring(5 + driver.length()));
        }
        Matcher parts = FORM.matcher(url);
        if (!parts.matches()) {
            throw Exit.badInput("The store must be a URL such as redis://user:password@host:6379, with any @ / ? or #"
                    + " in its password percent-encoded. It is not shown, since it may hold one");
        }
        String login = parts.group(2);
        return new StoreUrl(parts.group(1).toLowerCase(Locale.ROOT), login == null ? "" : login, parts.group(3));
    }

    Optional<String> user() {
        return Optional.of(login.split(":", 2)[0])
                .filter(name -> !name.isEmpty())
                .map(Secrets::decoded);
    }

    Optional<String> password() {
        return Optional.of(login.replaceFirst("[^:]*:?", ""))
                .filter(password -> !password.isEmpty())
                .map(Secrets::decoded);
    }

    @Override
    public String toString() {
        return scheme;
    }
}
