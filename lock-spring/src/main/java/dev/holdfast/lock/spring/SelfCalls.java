package dev.holdfast.lock.spring;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.asm.ClassReader;
import org.springframework.asm.ClassVisitor;
import org.springframework.asm.Handle;
import org.springframework.asm.MethodVisitor;
import org.springframework.asm.Opcodes;
import org.springframework.asm.SpringAsmInfo;
import org.springframework.asm.Type;
import org.springframework.util.ClassUtils;

/**
 * Finds in a bean's byte code the calls of its own locked methods, which bypass the proxy.
 *
 * <p>It does not follow values. A call is taken to be on {@code this} if the calling method has no other way to an object
 * of the class: no such parameter, field, cast or result. So it misses some, and does not accuse a bean that calls its
 * own proxy.
 */
final class SelfCalls extends ClassVisitor {
    private final Set<String> ownTypes = new HashSet<>();
    private final Map<String, Method> locked;
    private final List<Call> found = new ArrayList<>();

    record Call(String caller, Method callee) {}

    private SelfCalls(List<Method> locked) {
        super(SpringAsmInfo.ASM_VERSION);
        this.locked = locked.stream()
                .collect(Collectors.toMap(
                        method -> method.getName() + Type.getMethodDescriptor(method), method -> method, (a, b) -> a));
    }

    /** Leaves out a caller that has the callee's keys in its own annotation. */
    static List<Call> in(Class<?> type) {
        SelfCalls scan = new SelfCalls(LockAnnotations.lockedMethods(type));
        List<Class<?>> classes = new ArrayList<>();
        for (Class<?> each = type; each != null && each != Object.class; each = each.getSuperclass()) {
            classes.add(each);
            scan.ownTypes.add(Type.getInternalName(each));
        }
        classes.forEach(scan::read);
        return scan.found.stream()
                .filter(call -> LockAnnotations.areOn(call.callee()))
                .filter(call -> LockAnnotations.tickOf(call.callee()) != null
                        || scan.locked.values().stream()
                                .noneMatch(caller -> caller.getName().equals(call.caller())
                                        && keys(caller, type).containsAll(keys(call.callee(), type))))
                .toList();
    }

    private static List<String> keys(Method method, Class<?> type) {
        return LockAnnotations.of(method, type).stream()
                .flatMap(annotation -> Arrays.stream(annotation.key()))
                .toList();
    }

    @SuppressWarnings("EmptyCatch") // a warning is all that is lost, as in a native image, which has no class files
    private void read(Class<?> type) {
        try (InputStream bytes = type.getResourceAsStream(ClassUtils.getClassFileName(type))) {
            new ClassReader(bytes).accept(this, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        } catch (IOException | IllegalArgumentException unreadable) {
        }
    }

    @Override
    public @Nullable MethodVisitor visitMethod(
            int access, String name, String descriptor, @Nullable String signature, String @Nullable [] exceptions) {
        if ((access & (Opcodes.ACC_STATIC | Opcodes.ACC_BRIDGE)) != 0
                || Arrays.stream(Type.getArgumentTypes(descriptor)).anyMatch(this::isOwn)) {
            return null;
        }
        return new Body(name.replaceFirst("^lambda\\$(.+)\\$\\d+$", "$1"));
    }

    private boolean isOwn(Type type) {
        return type.getSort() == Type.OBJECT && ownTypes.contains(type.getInternalName());
    }

    private final class Body extends MethodVisitor {
        private final String caller;
        private final List<Call> calls = new ArrayList<>();
        private boolean hasAnother;

        Body(String caller) {
            super(SpringAsmInfo.ASM_VERSION);
            this.caller = caller;
        }

        @Override
        public void visitFieldInsn(int opcode, String owner, String name, String descriptor) {
            hasAnother |= isOwn(Type.getType(descriptor));
        }

        @Override
        public void visitTypeInsn(int opcode, String type) {
            hasAnother |= ownTypes.contains(type);
        }

        @Override
        public void visitMethodInsn(int opcode, String owner, String name, String descriptor, boolean isInterface) {
            if (opcode == Opcodes.INVOKEVIRTUAL) {
                note(owner, name + descriptor);
            }
            hasAnother |= isOwn(Type.getReturnType(descriptor));
        }

        @Override
        public void visitInvokeDynamicInsn(String name, String descriptor, Handle bootstrap, Object... arguments) {
            for (Object argument : arguments) {
                if (argument instanceof Handle reference && Type.getArgumentCount(descriptor) > 0) { // as this::debit
                    note(reference.getOwner(), reference.getName() + reference.getDesc());
                }
            }
        }

        private void note(String owner, String signature) {
            Method callee = locked.get(signature);
            if (callee != null && ownTypes.contains(owner)) {
                calls.add(new Call(caller, callee));
            }
        }

        @Override
        public void visitEnd() {
            if (!hasAnother) {
                found.addAll(calls);
            }
        }
    }
}
