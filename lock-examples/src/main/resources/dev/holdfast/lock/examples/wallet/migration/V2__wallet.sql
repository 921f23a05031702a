CREATE TABLE wallet (
    id    BIGINT PRIMARY KEY,
    owner VARCHAR(255) NOT NULL UNIQUE,
    cents BIGINT NOT NULL,
    fence BIGINT
);
