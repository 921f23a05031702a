databaseChangeLog:
  - changeSet:
      id: lock-tables
      author: holdfast
      changes:
        - sqlFile:
            path: dev/holdfast/lock/jdbc/lock-postgresql.sql
        - sqlFile:
            path: dev/holdfast/lock/jdbc/row-lock-postgresql.sql
  - changeSet:
      id: wallet
      author: holdfast
      changes:
        - sqlFile:
            path: dev/holdfast/lock/examples/wallet/migration/V2__wallet.sql
