name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  # Without the CUDA toolkit, so this builds the host back ends, which run every kernel body.
  host:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
