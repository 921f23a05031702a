package dev.holdfast.lock.jdbc;

import dev.holdfast.lock.spi.Arguments;
import dev.holdfast.lock.spi.RefusedException;
import java.sql.DatabaseMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The name of a table or column. It is checked when it is given, and always quoted in SQL. */
final class SqlName {
    private static final String PART = "([\\p{L}_][\\p{L}\\p{N}_$]{0,62}|\"[\\p{L}\\p{N}_$ -]{1,63}\")";
    private static final Pattern COLUMN = Pattern.compile(PART);
    private static final Pattern TABLE = Pattern.compile(PART + "(\\." + PART + ")?");

    private final String text;

    private SqlName(String what, String text, Pattern pattern, String form) {
        if (!pattern.matcher(Arguments.present(what, text)).matches()) {
            throw new IllegalArgumentException(what + " is " + Arguments.quote(text) + ", but must be " + form
                    + " of 1 to 63 letters, digits and underscores, not starting with a digit");
        }
        this.text = text;
    }

    static SqlName table(String name) {
        return new SqlName("table", name, TABLE, "a name or schema.name, each");
    }

    static SqlName column(String what, String name) {
        return new SqlName(what, name, COLUMN, "a name");
    }

    /** Returns the name of another table in the same schema. */
    SqlName followedBy(String suffix) {
        String longer = text.replaceFirst("\"?$", suffix + "$0");
        if (!TABLE.matcher(longer).matches()) {
            throw new RefusedException("the name of table " + longer + " would have more than 63 characters", null);
        }
        return table(longer);
    }

    /** Returns it quoted, in the letter case that the database would have given it without quotes. */
    String in(DatabaseMetaData database) throws SQLException {
        String quote = database.getIdentifierQuoteString();
        List<String> parts = new ArrayList<>();
        for (String part : text.split("\\.", -1)) {
            parts.add(quote + stored(part, database) + quote);
        }
        return String.join(".", parts);
    }

    /** Is {@link #in(DatabaseMetaData)}, after a schema's name as the database stores it, if one is given. */
    String in(@Nullable String schema, DatabaseMetaData database) throws SQLException {
        String quote = database.getIdentifierQuoteString();
        return (schema == null ? "" : quote + schema.replace(quote, quote + quote) + quote + ".") + in(database);
    }

    boolean hasSchema() {
        return text.contains(".");
    }

    /** Returns a name that has no schema as the database stores it. */
    String stored(DatabaseMetaData database) throws SQLException {
        return stored(text, database);
    }

    private static String stored(String part, DatabaseMetaData database) throws SQLException {
        if (part.startsWith("\"")) {
            return part.substring(1, part.length() - 1);
        }
        if (database.storesUpperCaseIdentifiers()) {
            return part.toUpperCase(Locale.ROOT);
        }
        return database.storesLowerCaseIdentifiers() ? part.toLowerCase(Locale.ROOT) : part;
    }

    @Override
    public String toString() {
        return text;
    }
}
