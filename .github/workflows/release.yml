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
    name: Linux, with all tests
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
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: macOS
            runner: macos-latest
            unpack: hdiutil attach dist/*.dmg -nobrowse -mountpoint unpacked
            program: unpacked/CodeAgent Eval.app/Contents/MacOS/codeagent-eval
          - name: Windows
            runner: windows-latest
            unpack: python -m zipfile --extract dist/*.zip unpacked
            program: unpacked/codeagent-eval/codeagent-eval.exe
    steps:
      - name: Keep the resources' line ends
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python packaging/dev.py bundle
      - name: Unpack it
        run: ${{ matrix.unpack }}
      - name: Grade the demo, and have the window index it
        env:
          PROGRAM: ${{ matrix.program }}
        run: |
          "$PROGRAM" sessions --demo
          "$PROGRAM" evaluate --demo --json | grep '"overallScore"'
          # A start that fails waits in a dialog, so only the log can tell.
          CODEAGENT_EVAL_HOME=window-home "$PROGRAM" gui --demo &
          sleep 40
          kill $!
          grep '"operation":"scan".*"status":"ok"' window-home/logs/app.jsonl
          if grep '"level":"error"' window-home/logs/app.jsonl; then exit 1; fi
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.name }}
          path: dist/*
          if-no-files-found: error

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
