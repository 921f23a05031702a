package check;

import dev.holdfast.lock.jdbc.JdbcBackend;

public class OnJdbc implements Runnable {
    @Override
    public void run() {
        Main.lockOver(JdbcBackend.of(
                System.getProperty("jdbc.url"), System.getProperty("jdbc.user"), System.getProperty("jdbc.password")));
        if (OnJdbc.class.getClassLoader().getResource("dev/holdfast/lock/jdbc/lock-postgresql.sql") == null) {
            throw new AssertionError("a migration tool could not read the DDL");
        }
    }
}
