package dev.holdfast.lock.spring;

import dev.holdfast.lock.spring.KeyPart.Flaw;
import java.lang.reflect.Method;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/**
 * Finds what {@code Object.toString()} writes in a value's text, be it from the value, from the object behind a proxy or
 * from a field. A match counts only if it names a real class, so an e-mail address is never taken for one.
 */
final class IdentityHashes {
    private static final Pattern CLASS_AT_HASH = Pattern.compile(
            "(?<![\\w.$])(\\[+[BCDFIJSZ]|\\[+L[\\w.$]++;|[\\w.$]++(?:/0x\\p{XDigit}++|/\\d++)?)@([0-9a-f]{1,8})(?![\\w.-])");

    private IdentityHashes() {}

    /** Returns the flaw of {@code value}, whose text is {@code text}, or null. */
    static @Nullable Flaw of(Object value, String text) {
        if (text.indexOf('@') < 0) {
            return null;
        }
        Class<?> own = value.getClass();
        if (text.startsWith(own.getName() + '@')
                || text.contains('@' + Integer.toHexString(System.identityHashCode(value)))) {
            return refusal(own.getName());
        }
        Flaw doubt = null;
        for (Matcher match = CLASS_AT_HASH.matcher(text); match.find(); ) {
            String name = match.group(1);
            int hash = Integer.parseUnsignedInt(match.group(2), 16);
            if (name.startsWith("[") || name.contains("$$Lambda")) {
                return refusal(name);
            }
            Class<?> type = load(name, own);
            if (type == null) {
                continue;
            }
            if (hashesByIdentity(type)
                    || hash == System.identityHashCode(type) // getClass().hashCode(), as entities often have it
                    || (type.isInstance(value) && hash != value.hashCode())) {
                return refusal(name);
            }
            doubt = new Flaw(
                    "made of the hash code of a " + name + ", which has no toString() of its own. Use its id", false);
        }
        return doubt;
    }

    /** Returns whether {@code hashCode()} of this type differs in every process. */
    static boolean hashesByIdentity(Class<?> type) {
        Method hashCode = ReflectionUtils.findMethod(type, "hashCode");
        return hashCode != null
                && (hashCode.getDeclaringClass() == Object.class || hashCode.getDeclaringClass() == Enum.class);
    }

    private static @Nullable Class<?> load(String name, Class<?> beside) {
        int simple = name.lastIndexOf('.') + 1;
        if (simple == name.length() || !Character.isUpperCase(name.charAt(simple))) {
            return null;
        }
        try {
            ClassLoader loader = beside.getClassLoader();
            return Class.forName(name, false, loader == null ? ClassUtils.getDefaultClassLoader() : loader);
        } catch (ClassNotFoundException | LinkageError notAClass) {
            return null;
        }
    }

    private static Flaw refusal(String type) {
        return new Flaw(
                "made of a " + type
                        + ", which has no toString() of its own that is the same in every process. Use its id",
                true);
    }
}
