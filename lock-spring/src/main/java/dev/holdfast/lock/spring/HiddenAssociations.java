package dev.holdfast.lock.spring;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.hibernate.persister.entity.EntityPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.function.SingletonSupplier;

/**
 * Takes associations out of an entity for a moment. With property access it goes past the setter, which may refuse null
 * or empty the real collection, and leaves the field as a new instance has it: that is what the setter meets at any load.
 */
final class HiddenAssociations {
    private final EntityPersister persister;
    private final Object entity;
    private final SingletonSupplier<Object> blank;
    private final List<Runnable> undo = new ArrayList<>();

    HiddenAssociations(EntityPersister persister, Object entity, Supplier<Object> newInstance) {
        this.persister = persister;
        this.entity = entity;
        this.blank = SingletonSupplier.of(newInstance);
    }

    void hide(int i, Object value) {
        String name = persister.getPropertyNames()[i];
        var access = persister.findAttributeMapping(name).getPropertyAccess();
        boolean byProperty = access.getGetter().getMember() instanceof Method;
        // An entity that the constructor made would be cascaded to.
        boolean asNew = byProperty && !persister.getPropertyTypes()[i].isEntityType();
        List<Field> fields = byProperty ? fieldsBehind(name, value) : List.of();
        if (fields.isEmpty()) {
            persister.setValue(entity, i, asNew ? persister.getValue(blank.obtain(), i) : null);
            undo.add(() -> persister.setValue(entity, i, value));
        }
        for (Field field : fields) {
            Object real = ReflectionUtils.getField(field, entity);
            set(field, asNew ? ReflectionUtils.getField(field, blank.obtain()) : null);
            undo.add(() -> set(field, real));
        }
    }

    void restore() {
        undo.forEach(Runnable::run);
    }

    private void set(Field field, @Nullable Object value) {
        ReflectionUtils.setField(field, entity, value);
    }

    /** Returns the field of the property's name, or else those that hold its value. */
    private List<Field> fieldsBehind(String name, Object value) {
        Field named = ReflectionUtils.findField(entity.getClass(), name);
        if (named != null && isWritable(named)) {
            return List.of(named);
        }
        List<Field> holders = new ArrayList<>();
        ReflectionUtils.doWithFields(
                entity.getClass(),
                holders::add,
                field -> isWritable(field) && ReflectionUtils.getField(field, entity) == value);
        return holders;
    }

    private static boolean isWritable(Field field) {
        return !Modifier.isStatic(field.getModifiers()) && !field.getType().isPrimitive() && field.trySetAccessible();
    }
}
