name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Run every check
        if: runner.os == 'Linux'
        run: scripts/test
      # Tests that press real keys need Xvfb, and skip themselves here.
      - name: Run the tests
        if: runner.os != 'Linux'
        run: uv run --locked --group test pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
        env:
          PYTHONUTF8: "1" # the tests read and write their files without naming the encoding
