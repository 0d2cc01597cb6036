# A tag such as v0.1.0 makes a draft release, for a maintainer to look over and publish.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2

  build:
    strategy:
      matrix:
        # The oldest Ubuntu, as its glibc is the oldest that the program will run on.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      # Spares Windows an assembler.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/release
      - name: Try the archive, whose version must be the tag's
        run: |
          tar -xzf "dist/loadline-${GITHUB_REF_NAME#v}"-*.tar.gz
          cd "loadline-${GITHUB_REF_NAME#v}"-*/
          ./loadline explain -f examples/fifty-cores.yaml --fail-on never | grep implausible-target-unit
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist/*.tar.gz
          if-no-files-found: error

  draft:
    needs: [advisories, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    env:
      RUSTUP_TOOLCHAIN: "1.95"
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: scripts/release --index-only --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
