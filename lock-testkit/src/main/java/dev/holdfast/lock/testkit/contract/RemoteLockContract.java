package dev.holdfast.lock.testkit.contract;

/** The whole contract, for a store on a server: with network faults, and holders that are killed and frozen. */
public abstract class RemoteLockContract extends LockContract
        implements OutageCases, LossCases, CrashCases, LeaseCases {

    /** Is for subclasses, which need a constructor without parameters. */
    protected RemoteLockContract() {}
}
