/** ShedLock over Holdfast. */
@SuppressWarnings("NotJavadoc") // Error Prone takes the comment of a module without an annotation for a stray one
module dev.holdfast.lock.shedlock {
    requires transitive dev.holdfast.lock;
    requires transitive net.javacrumbs.shedlock.core;

    exports dev.holdfast.lock.shedlock;
}
