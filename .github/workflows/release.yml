# A tag such as v1.2.3 makes a draft release. A run by hand on a branch only leaves the files as artifacts.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  python:
    name: Wheel and source archive
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          version=$(python -c "import codeagent_eval; print(codeagent_eval.__version__)")
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but codeagent_eval/__init__.py says $version."
            exit 1
          fi
      - run: pip install hatchling && hatchling build
      - uses: actions/upload-artifact@v6
        with:
          name: python
          path: dist/*
          if-no-files-found: error

  linux:
    name: Linux
    needs: python
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      # The .deb needs the glibc that it was built on, so this is the oldest system that it supports.
      image: python:3.11-bookworm
      # bubblewrap has to make namespaces.
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Let pip clone a checkout that the runner's user owns
        run: git config --global --add safe.directory '*'
      - run: .ci/run
      - run: python packaging/dev.py bundle
      - run: python packaging/dev.py smoke
      - uses: actions/upload-artifact@v6
        with:
          name: linux
          path: dist/*.deb
          if-no-files-found: error

  others:
    name: ${{ matrix.name }}
    needs: python
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: macOS
            runner: macos-latest
          - name: Windows
            runner: windows-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python packaging/dev.py bundle
      - run: python packaging/dev.py smoke
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist/*
          if-no-files-found: error
      # This comes last, so that a failing test leaves a package to try. It still stops the release.
      - run: python packaging/dev.py test

  draft:
    name: Draft the release
    if: github.ref_type == 'tag'
    needs: [linux, others]
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - name: Attach the files and their checksums
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum codeagent* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes codeagent* SHA256SUMS
