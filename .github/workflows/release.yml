name: Gates and binaries

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  CARGO_INCREMENTAL: 0
  # The `rust-version` of Cargo.toml. A newer clippy would fail code that has not changed.
  RUSTUP_TOOLCHAIN: '1.95'

defaults:
  run:
    shell: bash

jobs:
  gates:
    name: Gates that need no ../shared
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - name: Use the runner's Chrome with its own chromedriver
        run: echo "LASTWORD_BROWSER=$(command -v google-chrome)" >> "$GITHUB_ENV"
      # The saved pages belong to other projects and are not in this repository, so ../shared is absent here. Under
      # CI=true that fails the gates and tests that need it. Without it they say that they were skipped.
      - name: Run the gates
        run: env -u CI cargo xtask gate-all | tee "$RUNNER_TEMP/gates.txt"
      - name: Show the table, with what was skipped
        if: ${{ !cancelled() }}
        run: |
          {
            echo '```text'
            sed -n '/^Gate  *Result/,$p' "$RUNNER_TEMP/gates.txt"
            echo '```'
            echo 'A release also needs the skipped gates, from a checkout that has ../shared.'
          } >> "$GITHUB_STEP_SUMMARY"

  binaries:
    name: Binary for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        include:
          # The older runner's C library lets the binary start on more systems.
          - {target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04, suffix: ''}
          - {target: aarch64-apple-darwin, runner: macos-15, suffix: ''}
          - {target: x86_64-apple-darwin, runner: macos-15-intel, suffix: ''}
          - {target: x86_64-pc-windows-msvc, runner: windows-2025, suffix: .exe}
    env:
      TARGET: ${{ matrix.target }}
      PROGRAM: lastword${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
      - run: cargo build --locked --release --package lastword --target "$TARGET"
      - name: Start it, and pack it
        run: |
          folder="lastword-$TARGET"
          mkdir "$folder" dist
          cp -R "target/$TARGET/release/$PROGRAM" LICENSE README.md CHANGELOG.md CONTRIBUTING.md docs "$folder"
          "$folder/$PROGRAM" --version
          if [ "$RUNNER_OS" = Windows ]; then 7z a "dist/$folder.zip" "$folder"; else tar -czf "dist/$folder.tar.gz" "$folder"; fi
      - uses: actions/upload-artifact@v4
        with:
          name: lastword-${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  draft:
    name: Draft the release
    if: startsWith(github.ref, 'refs/tags/v')
    needs: [gates, binaries]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      # A draft, because the gates that were skipped above and a live smoke run are still owed.
      - run: |
          sha256sum lastword-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes lastword-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
