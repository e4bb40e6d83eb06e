name: Weekly

on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  long-checks:
    runs-on: ubuntu-latest
    container: rust:1.95-bookworm
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        check: [properties, board_file, capture, controller_file, device_file, event_order, log, model_file, snapshot]
    steps:
      - uses: actions/checkout@v4
      - if: matrix.check != 'properties'
        run: cargo install --locked cargo-fuzz
      - run: .ci/weekly ${{ matrix.check }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.check }}
          path: fuzz/artifacts
          if-no-files-found: ignore
