package dev.holdfast.lock.spring;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.expression.EvaluationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.Operation;
import org.springframework.expression.OperatorOverloader;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.support.SimpleEvaluationContext;
import org.springframework.expression.spel.support.StandardEvaluationContext;

/**
 * Shows each operand of a key's {@code +} to a check, before SpEL joins it.
 *
 * <p>SpEL joins a null as "null", and has no hook at that point. It has one for a subtraction that it does not know. So
 * {@code a + b} is evaluated as {@code a - #$0 - b}, which groups alike, where the variable stands for that one join. The
 * first minus takes {@code a}, and the second has SpEL itself add {@code b} to it, so the key's spelling is SpEL's.
 */
final class KeyJoins implements OperatorOverloader {
    private static final Expression ADD = KeyExpression.PARSER.parseRaw("#left + #right");

    private final List<Join> joins = new ArrayList<>();
    private final Check check;
    private final String source;

    /** Throws for a value that must not be in a key. */
    interface Check {
        void operand(String written, @Nullable Object value);
    }

    private record Join(int position, String left, String right) {}

    private record HalfJoined(Join join, @Nullable Object left) {}

    KeyJoins(String source, SpelNode tree, Check check) {
        this.check = check;
        collect(tree);
        joins.sort(Comparator.comparingInt(Join::position).reversed());
        StringBuilder text = new StringBuilder(source);
        for (int i = 0; i < joins.size(); i++) {
            int position = joins.get(i).position();
            if (source.startsWith("+", position)) { // or SpEL has changed, and this join goes unchecked
                text.replace(position, position + 1, " - #$" + i + " - ");
            }
        }
        this.source = text.toString();
    }

    private void collect(SpelNode node) {
        if (node instanceof OpPlus && node.getChildCount() == 2) {
            joins.add(new Join(
                    node.getStartPosition(),
                    node.getChild(0).toStringAST(),
                    node.getChild(1).toStringAST()));
        }
        for (int i = 0; i < node.getChildCount(); i++) {
            collect(node.getChild(i));
        }
    }

    /** Returns the expression to evaluate, in a context that has been {@linkplain #prepare prepared}. */
    String source() {
        return source;
    }

    void prepare(StandardEvaluationContext context) {
        context.setOperatorOverloader(this);
        for (int i = 0; i < joins.size(); i++) {
            context.setVariable("$" + i, joins.get(i));
        }
    }

    @Override
    public boolean overridesOperation(Operation operation, @Nullable Object left, @Nullable Object right) {
        return right instanceof Join || left instanceof HalfJoined;
    }

    @Override
    public Object operate(Operation operation, @Nullable Object left, @Nullable Object right) {
        if (!(left instanceof HalfJoined half)) {
            return new HalfJoined((Join) Objects.requireNonNull(right), left);
        }
        check.operand(half.join().left(), half.left());
        check.operand(half.join().right(), right);
        EvaluationContext operands =
                SimpleEvaluationContext.forPropertyAccessors().build();
        operands.setVariable("left", half.left());
        operands.setVariable("right", right);
        return Objects.requireNonNull(ADD.getValue(operands));
    }
}
