package dev.holdfast.lock.zookeeper;

import dev.holdfast.lock.LockMode;
import dev.holdfast.lock.spi.Claim;
import dev.holdfast.lock.spi.Standing;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.ZooKeeper;
import org.jspecify.annotations.Nullable;

/**
 * What the store knows of one claim's node, from its join until the node is surely gone. The executor guards it.
 *
 * <p>It goes from CREATING to WAITING and GRANTED, or through UNKNOWN. At any stage it can be {@linkplain #end ended},
 * for good.
 */
final class ClaimNode {
    enum Stage {
        /** The create is unanswered. */
        CREATING,
        /** The create's answer was lost, so the node may exist under a name that is not known. */
        UNKNOWN,
        WAITING,
        GRANTED
    }

    final Claim claim;
    final ZooKeeper session;
    private final Layout layout;

    private Stage stage = Stage.CREATING;
    /** The node's path, or until that is known its key's and a slash. A renewal drops it, to keep a long hold small. */
    private @Nullable String path;

    private int sequence;
    private long token;
    /** The hash of the owner that the node names. */
    private int owner;

    private boolean contended;
    private boolean tidies;

    private boolean toldToWait;
    /** The answer that the engine awaits, while it is not granted. */
    private @Nullable CompletableFuture<Standing> answer;
    /** The number of the first listing that may give that answer. */
    private long dueFrom;

    /** The time after which the engine no longer believes in it, unless it renews it. */
    private long keepUntil = System.nanoTime();

    private boolean ended;
    private boolean swept;
    private boolean deleteSent;
    /** The removal that is under way. */
    private @Nullable CompletableFuture<Boolean> removal;

    ClaimNode(Claim claim, ZooKeeper session, Layout layout, CompletableFuture<Standing> answer) {
        this.claim = claim;
        this.session = session;
        this.layout = layout;
        this.answer = answer;
        this.path = layout.pathOf(claim.key()) + '/';
    }

    /** Notes a join or a renewal. The node is kept for twice as long as its answer can promise, or more. */
    void keep(Duration atLeast) {
        long until = System.nanoTime()
                + Math.max(atLeast.toNanos(), TimeUnit.MILLISECONDS.toNanos(session.getSessionTimeout()));
        keepUntil = until - keepUntil > 0 ? until : keepUntil;
    }

    void createSent(long nextListing) {
        dueFrom = nextListing;
    }

    void created(String name, long token) {
        found(name);
        this.token = token;
    }

    void createAnswerLost() {
        if (stage == Stage.CREATING) {
            stage = Stage.UNKNOWN;
        }
    }

    /** Fails what the engine awaits, after a step that was cut short. Its leave must not wait for a create's answer. */
    void joinFailed(SerialExecutor executor, Throwable failure) {
        createAnswerLost();
        fail(executor, failure);
    }

    /** Takes the name that the server gave the node. */
    void found(String name) {
        sequence = NodeName.sequence(name);
        path = parent() + '/' + name;
        stage = Stage.WAITING;
    }

    /** Returns the answer to a renewal of a waiting claim. Renewals that overlap share one. */
    CompletableFuture<Standing> ask(long nextListing) {
        if (answer == null) {
            answer = new CompletableFuture<>();
            dueFrom = nextListing;
        }
        return answer;
    }

    void tellWaiting(SerialExecutor executor, Standing.Waiting standing) {
        toldToWait = true;
        answer(executor, standing);
    }

    /** Tells the engine of the grant: by the answer that it awaits, and by a wake-up if it was told to wait. */
    void grant(SerialExecutor executor) {
        stage = Stage.GRANTED;
        answer(executor, granted());
        if (toldToWait) {
            long granted = token;
            executor.after(() -> claim.handedOver(granted));
        }
    }

    void answer(SerialExecutor executor, Standing standing) {
        if (answer != null) {
            executor.complete(answer, standing);
            answer = null;
        }
    }

    void fail(SerialExecutor executor, Throwable failure) {
        if (answer != null) {
            executor.fail(answer, failure);
            answer = null;
        }
    }

    /** Notes whom the node is to name, and returns whether that is a change. */
    boolean passTo(String newOwner) {
        int before = owner;
        owner = newOwner.hashCode();
        return owner != before;
    }

    void metOthers() {
        contended = true;
    }

    /** Says whether its release should try to delete the key's node too. */
    void tidyKey(boolean wanted) {
        tidies = wanted;
    }

    void shrink() {
        path = null;
    }

    /** Ends the claim, and returns the removal that is under way, which it begins if there is none. */
    CompletableFuture<Boolean> end() {
        ended = true;
        if (removal == null) {
            removal = new CompletableFuture<>();
        }
        return removal;
    }

    /** Notes a delete, and returns whether an earlier one may have been carried out unseen. */
    boolean sendDelete() {
        boolean repeated = deleteSent;
        deleteSent = true;
        return repeated;
    }

    void removed(SerialExecutor executor, boolean found) {
        if (removal != null) {
            executor.complete(removal, found);
            removal = null;
        }
    }

    void removalFailed(SerialExecutor executor, Throwable failure) {
        if (removal != null) {
            executor.fail(removal, failure);
            removal = null;
        }
    }

    /** Notes a sweep of an ended claim, and returns whether its removal has failed or has outlasted an earlier one. */
    boolean lingers() {
        boolean lingers = swept || removal == null;
        swept = true;
        return lingers;
    }

    boolean isAbandoned(long now) {
        return now - keepUntil > 0;
    }

    Stage stage() {
        return stage;
    }

    boolean hasEnded() {
        return ended;
    }

    boolean isBeingRemoved() {
        return removal != null;
    }

    boolean isContended() {
        return contended;
    }

    boolean tidies() {
        return tidies;
    }

    /** Returns whether its release should tell the next in line that nothing is ahead. */
    boolean signals() {
        return contended && stage == Stage.GRANTED && claim.mode() == LockMode.EXCLUSIVE;
    }

    boolean isJoining() {
        return answer != null && !toldToWait;
    }

    long dueFrom() {
        return dueFrom;
    }

    /** Returns whether that listing was sent after its create, and after the renewal that it last had to answer. */
    boolean precedes(long listing) {
        return dueFrom <= listing;
    }

    /** Returns whether the engine awaits an answer that this listing may give. */
    boolean isDue(long listing) {
        return answer != null && precedes(listing);
    }

    String path() {
        return path != null ? path : layout.pathOf(claim.key()) + '/' + NodeName.name(claim, sequence);
    }

    /** Returns the path of the key's node. */
    String parent() {
        String whole = path();
        return whole.substring(0, whole.lastIndexOf('/'));
    }

    /** Returns the node's name, or the empty string until it is known. */
    String name() {
        String whole = path();
        return whole.substring(whole.lastIndexOf('/') + 1);
    }

    Standing granted() {
        return new Standing.Granted(token, Connection.promise(session));
    }
}
