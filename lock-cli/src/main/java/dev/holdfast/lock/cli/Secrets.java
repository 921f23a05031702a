package dev.holdfast.lock.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLDecoder;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The passwords that this process was given. A parser's or a driver's message may quote them. */
final class Secrets {
    private static final List<Pattern> FORMS = List.of(
            Pattern.compile("(?s)//(?![^/@]*:\\d+[/?])[^:/@]*:(.*)@"),
            Pattern.compile("(?is)redis[\\w-]*://([^:]*)@"), // Lettuce takes a lone name for the password
            Pattern.compile("(?i)(?:password\\d?|pwd|secret\\w*)=([^&;]+)"));

    private final Set<String> known = new ConcurrentSkipListSet<>(
            Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder()));

    void add(String password) {
        if (!password.isBlank()) {
            known.add(password);
        }
    }

    /** Adds the passwords of any text that may be a URL, however malformed. */
    void addThoseOf(String url) {
        for (Pattern form : FORMS) {
            for (Matcher found = form.matcher(url); found.find(); ) {
                add(found.group(1));
                add(decoded(found.group(1)));
            }
        }
    }

    /** Whole words only, since a short password would otherwise show by the gaps that it leaves. */
    String hide(String message) {
        String hidden = message;
        for (String password : known) {
            hidden = hidden.replaceAll("(?<![A-Za-z])" + Pattern.quote(password) + "(?![A-Za-z])", "***");
        }
        return hidden;
    }

    /** Undoes percent-encoding, or returns text that has none or a broken one as it is. */
    static String decoded(String text) {
        try {
            return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            return text;
        }
    }
}
