/**
 * A wallet service on Spring Boot's defaults, with JPA, Flyway and its locks in one PostgreSQL database. {@link
 * dev.holdfast.lock.examples.wallet.Payments} is the part to read.
 */
@NullMarked
package dev.holdfast.lock.examples.wallet;

import org.jspecify.annotations.NullMarked;
