package dev.holdfast.lock.spring;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/** With the driver on the class path, Boot 3 would give every test's application a client of localhost:27017. */
public class NoDefaultMongo implements AutoConfigurationImportFilter {
    @Override
    public boolean[] match(String[] classes, AutoConfigurationMetadata metadata) {
        boolean[] wanted = new boolean[classes.length];
        for (int i = 0; i < classes.length; i++) {
            wanted[i] = classes[i] == null || !classes[i].contains(".mongo");
        }
        return wanted;
    }
}
