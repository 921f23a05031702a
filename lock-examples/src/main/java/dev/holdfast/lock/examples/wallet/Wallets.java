package dev.holdfast.lock.examples.wallet;

import java.util.Optional;
import org.springframework.data.repository.Repository;

interface Wallets extends Repository<Wallet, Long> {

    Optional<Wallet> findByOwner(String owner);
}
