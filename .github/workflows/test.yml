name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    name: ${{ matrix.os }}, Node ${{ matrix.node }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
        node: ["20", "lts/*"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
          check-latest: true
          cache: npm
      - name: Install what the tests need on Linux
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install --yes tmux git-lfs gh zsh fish procps python3-venv make gcc openssh-client fuse3 libfuse3-dev git-crypt
      - name: Install what the tests need on macOS
        if: runner.os == 'macOS'
        run: brew install tmux git-lfs gh fish git-crypt
      - run: npm ci --include=dev
      - run: npm run lint
      - run: npm test
        env:
          # A socket's path may have about a hundred bytes, and macOS's own temporary folder takes half of them.
          TMPDIR: /tmp
