# This workflow has never been run: the project has no hosted repository yet.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the compatibility checks build the first release from its commit
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: | # the last is the default
            21
            17
          cache: maven
      - uses: mamba-org/setup-micromamba@v2 # with which scripts/test installs MongoDB
      - run: NEWER_JAVA_HOME="$JAVA_HOME_21_X64" scripts/test
        env:
          HOLDFAST_SERVERS: local
