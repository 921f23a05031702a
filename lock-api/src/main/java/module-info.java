/** Holdfast's API and the seam for backends. */
@SuppressWarnings("module") // the fake and the test kit are built after this module
module dev.holdfast.lock {
    requires transitive org.jspecify;
    requires org.slf4j;
    requires static com.google.errorprone.annotations;

    exports dev.holdfast.lock;
    exports dev.holdfast.lock.recipes;
    exports dev.holdfast.lock.spi;
    exports dev.holdfast.lock.engine to
            dev.holdfast.lock.fake,
            dev.holdfast.lock.testkit;
    exports dev.holdfast.lock.memory to
            dev.holdfast.lock.fake,
            dev.holdfast.lock.testkit;
}
