package dev.holdfast.lock.cli;

/** The exit statuses, from sysexits.h, the shell and timeout(1) where those have one. */
final class Status {
    static final int OK = 0;
    static final int NO_SUCH_HOLDER = 1;
    static final int BAD_INPUT = 2;
    static final int STORE_AWAY = 69;
    static final int UNEXPECTED = 70;
    static final int BUSY = 75;
    static final int LOST = 76;
    static final int OVER_LIMIT = 124;
    static final int NOT_EXECUTABLE = 126;
    static final int NOT_FOUND = 127;
    static final int SIGNALLED = 128;
    static final int CLOSED_PIPE = SIGNALLED + 13;

    private Status() {}
}
