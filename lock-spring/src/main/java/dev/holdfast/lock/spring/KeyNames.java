package dev.holdfast.lock.spring;

import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.core.ParameterNameDiscoverer;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.BeanReference;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.VariableReference;

/** Checks the names in a key's expression against its method and the application's beans. */
final class KeyNames {
    static final ParameterNameDiscoverer NAMES = new DefaultParameterNameDiscoverer();

    private final String source;
    private final Method method;
    private final BeanFactory beans;
    private final Warnings warnings;

    KeyNames(String source, Method method, BeanFactory beans, Warnings warnings) {
        this.source = source;
        this.method = method;
        this.beans = beans;
        this.warnings = warnings;
    }

    /** Refuses names that could never be resolved. {@code onValue} is whether a value is in scope for bare names. */
    void check(SpelNode node, boolean onValue) {
        String written = node.toStringAST();
        if (node instanceof VariableReference
                && !(onValue && written.equals("#this"))
                && !variables().contains(written)) {
            throw problem("uses " + written + ", but the method has " + variables()
                    + (NAMES.getParameterNames(method) == null ? ". For names, compile with -parameters" : ""));
        }
        if (!onValue && (node instanceof PropertyOrFieldReference || node instanceof MethodReference)) {
            throw problem("uses the bare name " + written + ". Write 'text' in single quotes, and #arguments with #");
        }
        if (node instanceof BeanReference
                && !beans.containsBean(written.substring(1).replace("'", ""))) {
            throw problem("uses " + written + ", but there is no such bean");
        }
        if (node instanceof StringLiteral && variables().stream().anyMatch(name -> mentions(written, name))) {
            warnings.warn("key " + source + " has an argument inside its quotes, where it is plain text, so all calls"
                    + " take one key. Write 'text:' + #argument");
        }
        boolean opensScope = node instanceof Selection || node instanceof Projection || node instanceof Indexer;
        for (int i = 0; i < node.getChildCount(); i++) {
            SpelNode child = node.getChild(i);
            if (node instanceof CompoundExpression && i > 0 && child instanceof MethodReference) {
                IntStream.range(0, child.getChildCount()).forEach(argument -> check(child.getChild(argument), onValue));
            } else {
                check(child, onValue || opensScope || (node instanceof CompoundExpression && i > 0));
            }
        }
    }

    private List<String> variables() {
        List<String> variables = new ArrayList<>();
        String[] names = NAMES.getParameterNames(method);
        for (int i = 0; i < method.getParameterCount(); i++) {
            if (names != null && i < names.length) { // a suspending function's last parameter has none
                variables.add("#" + names[i]);
            }
            variables.add("#p" + i);
            variables.add("#a" + i);
        }
        return variables;
    }

    private static boolean mentions(String literal, String variable) {
        String name = Pattern.quote(variable.substring(1));
        return Pattern.compile("#\\{?#?" + name + "\\b").matcher(literal).find();
    }

    private IllegalArgumentException problem(String what) {
        return new IllegalArgumentException("key " + source + " " + what);
    }
}
