name: Test and build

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

jobs:
  linux:
    runs-on: ubuntu-22.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: ${{ runner.temp }}/bin/micromamba
      - name: Install what the window needs
        run: |
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
          sudo apt-get update
          sudo apt-get install --yes xvfb xdotool libegl1 libgl1 libxkbcommon-x11-0 libxcb-shape0
          sudo apt-get install --yes libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1
      - run: .ci/run lint linux cuda
      - run: python3 run_tests.py -m slow
      - run: installer/build_linux.sh
      - run: python3 run_tests.py -m installers -n 0
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: dist/PaddleMate-*
          if-no-files-found: error

  windows:
    runs-on: windows-2022
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: choco install nsis --yes --no-progress
      - run: python run_tests.py -m "not installers"
      - run: python installer/build_windows.py
      - run: python run_tests.py -m installers
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist/PaddleMate-*
          if-no-files-found: error
