/** Holdfast over SQL, and fenced writes. It is open, so that Flyway or Liquibase can read its DDL files. */
@SuppressWarnings("NotJavadoc") // Error Prone takes the comment of a module without an annotation for a stray one
open module dev.holdfast.lock.jdbc {
    requires transitive dev.holdfast.lock;
    requires transitive java.sql;
    requires com.zaxxer.hikari;
    requires org.slf4j;

    exports dev.holdfast.lock.jdbc;
}
