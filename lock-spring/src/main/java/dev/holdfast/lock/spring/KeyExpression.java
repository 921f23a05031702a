package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.context.expression.MethodBasedEvaluationContext;
import org.springframework.expression.ExpressionException;
import org.springframework.expression.MethodResolver;
import org.springframework.expression.spel.SpelCompilerMode;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.SpelParserConfiguration;
import org.springframework.expression.spel.standard.SpelExpression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.util.ObjectUtils;

/** One key of a {@link WithLock}. It is parsed once, so an argument is only ever a value. */
final class KeyExpression {
    /** Compiled code would pass the checks by, so it is off whatever {@code spring.expression.compiler.mode} says. */
    @SuppressWarnings("deprecation") // Spring 6 has no other way
    static final SpelExpressionParser PARSER =
            new SpelExpressionParser(new SpelParserConfiguration(SpelCompilerMode.OFF, null));

    private static final Pattern MAKES_TEXT = Pattern.compile("\\.(toString|valueOf|concat|format|formatted|join)\\(");

    private final String source;
    private final Method method;
    private final BeanFactory beans;
    private final Warnings warnings;
    private final KeyJoins joins;
    private final SpelExpression expression;
    /** Whether the expression itself turns values into text, out of sight of the checks on operands. */
    private final boolean makesText;

    KeyExpression(String source, Method method, BeanFactory beans, Warnings warnings) {
        this.source = source;
        this.method = method;
        this.beans = beans;
        this.warnings = warnings;
        SpelNode written;
        try {
            written = PARSER.parseRaw(source).getAST();
        } catch (ExpressionException | IllegalStateException e) {
            throw problem("is not an expression (text goes in single quotes): " + e.getMessage(), e);
        }
        new KeyNames(source, method, beans, warnings).check(written, false);
        this.joins = new KeyJoins(source, written, this::checkOperand);
        this.expression = PARSER.parseRaw(joins.source());
        this.makesText = MAKES_TEXT.matcher(source).find();
    }

    /** Returns the keys for one call. */
    List<String> evaluate(@Nullable Object[] arguments) {
        MethodBasedEvaluationContext context =
                new MethodBasedEvaluationContext(null, method, arguments, KeyNames.NAMES);
        context.setBeanResolver(new BeanFactoryResolver(beans));
        joins.prepare(context);
        if (source.contains("hashCode")) {
            context.addMethodResolver(identityHashRefuser());
        }
        Object value;
        try {
            value = expression.getValue(context);
        } catch (ExpressionException e) {
            throw problem("failed: " + e.getMessage(), e);
        }
        if (value instanceof byte[] || value instanceof char[]) {
            warnings.warn(
                    "key " + source + " is an array of bytes or characters, and takes a key for each. Make text of it");
        }
        if (value != null && value.getClass().isArray()) {
            value = Arrays.asList(ObjectUtils.toObjectArray(value));
        }
        return value instanceof Collection<?> several
                ? several.stream().map(each -> text(each, arguments)).toList()
                : List.of(text(value, arguments));
    }

    private String text(@Nullable Object value, @Nullable Object[] arguments) {
        report("", KeyPart.flaw(value));
        if (value instanceof Collection) {
            warnings.warn("key " + source + " has a collection inside a collection, which makes one key of all its"
                    + " elements, and excludes none of them. Give it as a key of its own: key = {\"#ids\", ...}");
        }
        String text = String.valueOf(value);
        if (makesText && text.indexOf('@') >= 0) {
            for (Object argument : arguments) {
                if (argument != null && !(argument instanceof CharSequence) && text.contains(argument.toString())) {
                    report("", IdentityHashes.of(argument, argument.toString()));
                }
            }
        }
        return text;
    }

    private void checkOperand(String written, @Nullable Object value) {
        boolean several = value instanceof Collection || ObjectUtils.isArray(value);
        KeyPart.Flaw flaw = KeyPart.flaw(value);
        if (several && flaw != null && flaw.fatal()) {
            flaw = new KeyPart.Flaw(flaw.what() + ". For a key for each element, write " + projection(written), true);
        } else if (several) {
            warnings.warn("key " + source + " joins the collection " + written + " into one key, which does not exclude"
                    + " the key of any one element. For a key for each, write " + projection(written)
                    + ". Instances with the two forms do not exclude each other");
            return;
        }
        report("failed: " + written + " ", flaw);
    }

    private String projection(String collection) {
        String each = source.replaceAll(Pattern.quote(collection) + "(?![\\w.])", "#this");
        return collection + ".![" + (each.equals(source) ? "'text:' + #this" : each) + "]";
    }

    private void report(String where, KeyPart.@Nullable Flaw flaw) {
        if (flaw != null && flaw.fatal()) {
            throw problem(where + "is " + flaw.what(), null);
        }
        if (flaw != null) {
            warnings.warn(
                    "key " + source + " is " + flaw.what()
                            + ". Calls whose keys are spelt differently do not exclude each other, also across a change of the key");
        }
    }

    private MethodResolver identityHashRefuser() {
        return (context, target, name, types) -> {
            if (name.equals("hashCode") && types.isEmpty() && IdentityHashes.hashesByIdentity(target.getClass())) {
                throw problem(
                        "uses the hashCode() of a " + target.getClass().getName() + ", which differs in every process",
                        null);
            }
            return null;
        };
    }

    private IllegalArgumentException problem(String what, @Nullable Throwable cause) {
        return new IllegalArgumentException("key " + source + " " + what, cause);
    }
}
