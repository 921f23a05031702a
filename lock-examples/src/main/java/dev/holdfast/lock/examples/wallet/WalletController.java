package dev.holdfast.lock.examples.wallet;

import dev.holdfast.lock.LockLostException;
import dev.holdfast.lock.LockStoreException;
import dev.holdfast.lock.LockTimeoutException;
import dev.holdfast.lock.jdbc.StaleTokenException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/** Looks the wallet up before the lock, as controllers do. Open-in-view keeps that entity for the whole request. */
@RestController
class WalletController {
    private final Wallets wallets;
    private final Payments payments;

    WalletController(Wallets wallets, Payments payments) {
        this.wallets = wallets;
        this.payments = payments;
    }

    /** Answers with the cents that are left. */
    @PostMapping("/wallets/{owner}/payments")
    String pay(@PathVariable String owner, @RequestParam long cents) {
        if (cents < 1) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST);
        }
        Wallet wallet = wallets.findByOwner(owner).orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND));
        payments.pay(wallet.id(), cents);
        return Long.toString(wallet.cents());
    }

    @ExceptionHandler(Wallet.NotCoveredException.class)
    ResponseEntity<String> notCovered(Wallet.NotCoveredException refusal) {
        return ResponseEntity.status(HttpStatus.CONFLICT).body(refusal.getMessage());
    }

    /** Each of these means that nothing was committed, so it is safe to ask again. */
    @ExceptionHandler({
        LockTimeoutException.class,
        LockStoreException.class,
        LockLostException.class,
        StaleTokenException.class
    })
    ResponseEntity<String> notPaid() {
        return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE)
                .header("Retry-After", "1")
                .body("not paid");
    }
}
