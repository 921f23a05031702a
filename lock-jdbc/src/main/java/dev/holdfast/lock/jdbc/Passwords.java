package dev.holdfast.lock.jdbc;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps the passwords of a JDBC URL out of what drivers say of it, which may quote the URL or any piece of it. */
final class Passwords {
    private static final Pattern OPTION = Pattern.compile("(?i)((?:password\\d?|pwd|secret\\w*)\\s*=)([^&;]+)");
    /** A port and an option such as {@code user=me@corp} are not this form. */
    private static final Pattern BEFORE_HOST = Pattern.compile("(//[^/:?;\\[(]*:)(?!\\d+[/,?;])(.*)(@)");

    private static final int MAX_CAUSES = 20;

    private final List<String> pieces = new ArrayList<>();

    Passwords(String url) {
        for (Pattern form : List.of(OPTION, BEFORE_HOST)) {
            for (Matcher found = form.matcher(url); found.find(); ) {
                pieces.add(found.group(2));
                // A driver cuts a password at the characters that it takes for the URL's own.
                pieces.addAll(List.of(found.group(2).split("[/:@,?#&;=()\\s]", -1)));
            }
        }
        pieces.removeIf(String::isEmpty);
        pieces.sort(Comparator.comparingInt(String::length).reversed());
    }

    static boolean comeBeforeHost(String url) {
        return BEFORE_HOST.matcher(url).find();
    }

    /** Hides what has the form of a password. */
    static String masked(String text) {
        return BEFORE_HOST.matcher(OPTION.matcher(text).replaceAll("$1***")).replaceAll("$1***@");
    }

    /** Returns the failure if it shows no password, and otherwise a copy that does not. */
    SQLException hide(SQLException failure) {
        return (SQLException) hide(failure, 0);
    }

    private Throwable hide(Throwable failure, int depth) {
        Throwable cause = failure.getCause();
        Throwable cleanCause = cause == null || depth == MAX_CAUSES ? null : hide(cause, depth + 1);
        String text = failure.toString();
        String clean = masked(text);
        for (String piece : pieces) {
            clean = clean.replaceAll("(?i)(?<![a-z])" + Pattern.quote(piece) + "(?![a-z])", "***");
        }
        if (clean.equals(text) && cleanCause == cause) {
            return failure;
        }
        SQLException copy = failure instanceof SQLException sql
                ? new SQLException(clean, sql.getSQLState(), sql.getErrorCode(), cleanCause)
                : new SQLException(clean, cleanCause);
        copy.setStackTrace(failure.getStackTrace());
        return copy;
    }
}
