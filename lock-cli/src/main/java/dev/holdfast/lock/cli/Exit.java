package dev.holdfast.lock.cli;

/** Ends the program with a status, and with one line unless the message is empty. */
final class Exit extends RuntimeException {
    private static final long serialVersionUID = 1;

    final int status;

    Exit(int status, String message) {
        super(message);
        this.status = status;
    }

    static Exit badInput(String message) {
        return new Exit(Status.BAD_INPUT, message);
    }

    /** A job's memo keeps this as the reason for its failure. */
    @Override
    @SuppressWarnings("OverrideThrowableToString")
    public String toString() {
        return "status " + status + ("".equals(getMessage()) ? "" : ": " + getMessage());
    }
}
