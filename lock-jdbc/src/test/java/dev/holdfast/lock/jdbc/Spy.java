package dev.holdfast.lock.jdbc;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.List;
import javax.sql.DataSource;

/** Stands between a lock and a real pool, and sees each call on the pool, its connections and their statements. */
final class Spy {

    /** Sees a call before it is made. It may throw, or return another object to make it on. */
    interface Hook {
        Object before(Object target, Method method, Object[] arguments) throws Throwable;
    }

    private Spy() {}

    static DataSource on(DataSource pool, Hook hook) {
        return (DataSource) wrap(DataSource.class, pool, hook);
    }

    private static Object wrap(Class<?> type, Object target, Hook hook) {
        return Proxy.newProxyInstance(Spy.class.getClassLoader(), new Class<?>[] {type}, (proxy, method, arguments) -> {
            try {
                Object result = method.invoke(hook.before(target, method, arguments), arguments);
                boolean watched = List.of(Connection.class, Statement.class, PreparedStatement.class)
                        .contains(method.getReturnType());
                return watched ? wrap(method.getReturnType(), result, hook) : result;
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        });
    }
}
