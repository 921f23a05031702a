package dev.holdfast.lock.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.lock.cli.Shell.Result;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadInputTest extends EndToEnd {

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            HOLDFAST_STORE= holdfast list                                      | There is no default
            holdfast list --password=hunter2                                   | Unknown option --password.
            holdfast list --store redis://ops:hunter2@a@127.0.0.1              | percent-encoded
            holdfast list --store postgres://ops:hunter2@127.0.0.1/db          | jdbc:
            holdfast list --store jdbc:mariadb://ops:hunter2@127.0.0.1:1/db    | --user
            holdfast list --store mongodb://ops:hunter2@127.0.0.1:port/db      | invalid host and port
            holdfast check redis://:hunter2@127.0.0.1                          | Unexpected argument
            holdfast list --store jdbc:mariadb://127.0.0.1:x/?password=hunter2 | host:port
            holdfast list --store REDIS://127.0.0.1:1/x                        | redis://host:6379/0
            holdfast list --table locks                                        | --table is for SQL
            HOLDFAST_LEASE=30 holdfast list                                    | HOLDFAST_LEASE
            holdfast check redis://ops:123/hunter2@127.0.0.1                   | Unexpected argument
            holdfast check ops:hunter2@127.0.0.1                               | Unexpected argument
            holdfast list --password-file hunter2                              | does not exist
            HOLDFAST_NAMESPACE=$(printf 'a\\r') holdfast run key -- touch started | HOLDFAST_NAMESPACE
            HOLDFAST_PREFIX='a: ' holdfast run key -- touch started            | HOLDFAST_PREFIX
            holdfast run key --tick 2999-01-01T00:00Z -- touch started         | in the future
            holdfast list --sentinel-user ops                                  | --sentinel-user is for
            holdfast run key touch started                                     | Put -- between
            holdfast run -- touch started                                      | The key is missing
            holdfast run $(printf 'caf\\351') -- touch started                 | UTF-8
            holdfast run key --shared --permits 2 -- touch started             | --shared cannot go
            """)
    void getsOneLineAndStatus2(String line, String cause) {
        Result result = shell.run(line);

        assertThat(result.err())
                .hasLineCount(1)
                .startsWith("holdfast: ")
                .contains(cause)
                .doesNotContain("hunter2", "Exception");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.out()).isEmpty();
        assertThat(shell.has("started")).isFalse();
    }
}
