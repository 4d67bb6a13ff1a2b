# Save as .github/workflows/sweep.yml, and replace OWNER, REVISION, the matrix and the test command.
name: sweep

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        backend: [scalar, wide]
        box: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.box }}
    env:
      BACKEND: ${{ matrix.backend }}
      BOX: ${{ matrix.box }}
      FEATURES: ${{ matrix.backend == 'wide' && 'wide' || '' }}
    steps:
      - uses: actions/checkout@v7
      - run: cargo install --locked --git https://github.com/OWNER/gnd --rev REVISION cargo-verdict
      - run: cargo verdict run --backend "$BACKEND" --box "$BOX" --out records -- cargo test --features "$FEATURES"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: records-${{ matrix.backend }}-${{ matrix.box }}
          path: records

  sweep:
    needs: test
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - run: cargo install --locked --git https://github.com/OWNER/gnd --rev REVISION cargo-verdict
      # Each artifact gets a folder of its own. Do not merge them: their files have the same names.
      - uses: actions/download-artifact@v7
        with:
          pattern: records-*
          path: records
      - run: >
          cargo verdict sweep --backends scalar,wide --boxes ubuntu-latest,macos-latest
          --require-complete --format markdown records >> "$GITHUB_STEP_SUMMARY"
