/** Holdfast over MongoDB. */
@SuppressWarnings({"requires-automatic", "requires-transitive-automatic"})
module dev.holdfast.lock.mongodb {
    requires transitive dev.holdfast.lock;
    requires transitive org.mongodb.bson;
    requires transitive org.mongodb.driver.core;
    requires transitive org.mongodb.driver.sync.client;
    requires org.slf4j;

    // The driver has no descriptor, so nothing else would resolve what it needs.
    requires java.management;
    requires java.naming;
    requires java.security.sasl;
    requires jdk.net;

    exports dev.holdfast.lock.mongodb;
}
