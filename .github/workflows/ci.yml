# Lints, tests and builds. For a tag, the tested wheels and the sdist are attached to a release.
name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint

  # In Debian, since Ubuntu's Chromium is a snap that cannot read the tests' files.
  browser:
    needs: wheel
    runs-on: ubuntu-24.04
    container: python:3.13-trixie
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          name: wheel-ubuntu-24.04
          path: dist
      - run: apt-get update -qq && apt-get install -y -qq chromium
      - run: python -m pip install --upgrade pip
      - run: python -m pip install --group test dist/*.whl
      - run: python -m pytest tests/render/test_page_in_browser.py

  wheel:
    strategy:
      fail-fast: false
      matrix:
        # Each wheel is built on its own kind of machine, so that it can be tested there.
        include:
          - { runner: ubuntu-24.04, target: x86_64 }
          - { runner: ubuntu-24.04-arm, target: aarch64 }
          - { runner: macos-15, target: aarch64 }
          - { runner: macos-15-intel, target: x86_64 }
          - { runner: windows-2025, target: x64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "21"
      # Before the wheel, whose container leaves files in target/ that only root may change.
      - run: cargo test --locked -p hitmiss-core
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out dist
      - uses: actions/upload-artifact@v5
        with:
          name: wheel-${{ matrix.runner }}
          path: dist
          if-no-files-found: error
      - run: python -m pip install --upgrade pip
      - run: python -m pip install --group test dist/*.whl
      - if: runner.os == 'Linux'
        run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends texlive-latex-recommended
      # The LightGBM recipe needs OpenMP.
      - if: runner.os == 'macOS'
        run: brew install libomp
      - name: Test the wheel
        run: python -m pytest -k "$SELECTED" --ignore tests/render/test_page_in_browser.py $DESELECTED
        env:
          HITMISS_REQUIRE_SPARK: "1"
          # On Windows, Spark needs Hadoop's native helpers.
          SELECTED: ${{ runner.os == 'Windows' && 'not spark' || '' }}
          # TeX is installed only on Linux.
          DESELECTED: ${{ runner.os != 'Linux' && '--deselect tests/contract/test_contract_paper.py::test_no_table_overflows' || '' }}

  # Also the test of the oldest Rust, Python and dependencies that the package allows.
  sdist:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup default "$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)"
      - run: python -m pip install --upgrade pip build
      - run: python -m build --sdist
      - uses: actions/upload-artifact@v5
        with:
          name: sdist
          path: dist
          if-no-files-found: error
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq --no-install-recommends texlive-latex-recommended
      - run: tar -xzf dist/*.tar.gz -C "$RUNNER_TEMP"
      - run: make -C "$RUNNER_TEMP"/hitmiss-*/ test-oldest PYTHON=python

  release:
    if: github.ref_type == 'tag'
    needs: [lint, browser, wheel, sdist]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: dist
          merge-multiple: true
      - name: Check that the tag names this version
        run: test -f "dist/hitmiss-${GITHUB_REF_NAME#v}.tar.gz"
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --notes 'CHANGELOG.md has the upgrade steps.'
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
