package dev.holdfast.lock.examples.wallet;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.PropertySource;

/** One instance of the service. Give it {@code spring.datasource.url}, a user name and a password. */
@SpringBootApplication(proxyBeanMethods = false)
@PropertySource("classpath:dev/holdfast/lock/examples/wallet/wallet.properties")
public final class WalletApplication {

    private WalletApplication() {}

    /** Runs the instance. */
    public static void main(String[] arguments) {
        SpringApplication.run(WalletApplication.class, arguments);
    }
}
