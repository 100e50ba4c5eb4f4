# sandtutor on macOS and Windows, where `auto` is the wasm back end. Linux is checked by .ci/run.
name: macOS and Windows

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  wasm:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Run a program, which builds the sandbox
        run: python start.py run examples/average.py
      - name: Attack it
        run: python start.py doctor
      - name: Grade a class
        run: python start.py grade leap-year examples/class/submissions --out graded --jobs 4
      - name: Run the quick tests, in the light installation
        run: python start.py test
      - name: Run the other tests of the wasm back end, and compare its scores with this Python's
        run: python start.py test --rest tests/sandbox -k wasm
