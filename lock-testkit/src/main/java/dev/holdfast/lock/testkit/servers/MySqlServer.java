package dev.holdfast.lock.testkit.servers;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** MariaDB or MySQL, with its default durability and 500 connections. */
public final class MySqlServer extends SqlServer {
    static final String MARIADB_URL = "jdbc:mariadb://127.0.0.1:%d/holdfast";
    private static final String AS_THIS_USER = "--user=" + System.getProperty("user.name");

    MySqlServer(int port, Runner runner, String url) {
        super(port, runner, url);
    }

    /** Starts MariaDB with options such as {@code --transaction-isolation=SERIALIZABLE}. */
    public static MySqlServer mariaDb(String... options) {
        int port = Ports.free();
        if (ContainerRunner.isAvailable()) {
            return new MySqlServer(port, container("mariadb:11", port, options), MARIADB_URL);
        }
        String server = Programs.find("mariadb-server", "mariadbd");
        String install = Programs.find("mariadb-server", "mariadb-install-db");
        LocalRunner runner = new LocalRunner("mariadb", false);
        runner.run(install, "--no-defaults", data(runner), AS_THIS_USER, "--skip-test-db", "--force");
        return new MySqlServer(port, local(runner, server, port, options), MARIADB_URL);
    }

    /** Starts MySQL, whose {@code mysqld} must be in {@code HOLDFAST_PROGRAMS}: Debian's is MariaDB. */
    public static MySqlServer mySql(String... options) {
        int port = Ports.free();
        String url = "jdbc:mysql://127.0.0.1:%d/holdfast?sslMode=DISABLED&allowPublicKeyRetrieval=true";
        if (ContainerRunner.isAvailable()) {
            return new MySqlServer(port, container("mysql:9", port, options), url);
        }
        String server = Programs.findListed("mysqld");
        LocalRunner runner = new LocalRunner("mysql", false);
        runner.run(server, "--no-defaults", "--initialize-insecure", data(runner), AS_THIS_USER);
        List<String> all = new ArrayList<>(List.of(options));
        all.add("--mysqlx=OFF");
        return new MySqlServer(port, local(runner, server, port, all.toArray(String[]::new)), url);
    }

    private static Runner container(String image, int port, String... options) {
        Map<String, String> environment = Map.of(
                "MYSQL_ROOT_PASSWORD",
                PASSWORD,
                "MYSQL_DATABASE",
                USER,
                "MYSQL_USER",
                USER,
                "MYSQL_PASSWORD",
                PASSWORD);
        List<String> command = new ArrayList<>(List.of(options));
        command.add("--max-connections=500");
        return new ContainerRunner(image, 3306, port, "port: 3306 ", environment, command);
    }

    private static Runner local(LocalRunner runner, String server, int port, String... options) {
        String setUp = runner.write(
                "init.sql",
                "CREATE DATABASE IF NOT EXISTS holdfast;",
                "CREATE USER IF NOT EXISTS " + USER + "@'%' IDENTIFIED BY '" + PASSWORD + "';",
                "GRANT ALL ON *.* TO " + USER + "@'%' WITH GRANT OPTION;");
        Path socket = runner.directory.resolve("socket");
        List<String> command = List.of(
                server,
                "--no-defaults",
                data(runner),
                AS_THIS_USER,
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + socket,
                "--skip-name-resolve",
                "--max-connections=500",
                "--max-connect-errors=1000000",
                "--init-file=" + setUp);
        return runner.serving("ready for connections", command, options);
    }

    private static String data(LocalRunner runner) {
        return "--datadir=" + runner.directory.resolve("data");
    }
}
