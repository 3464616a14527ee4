# Publishes what .github/action/find.sh downloads: a binary for each kind of runner, SHA256SUMS and COMMIT.
# For people it adds the manual page, the completions, and an npm package and a wheel for each binary.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # A binary runs only where the C library is at least as new, so Linux builds in an older system's container.
          - { os: ubuntu-24.04, container: "buildpack-deps:jammy" }
          - { os: ubuntu-24.04-arm, container: "buildpack-deps:jammy" }
          - { os: macos-latest }
          - { os: macos-15-intel }
          - { os: windows-latest }
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install rustup
        if: matrix.container
        run: |
          curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          echo "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install stable --profile minimal
      - run: cargo +stable build --release --locked
      - name: Check the version, and name the binary for its runner
        run: |
          suffix=
          [[ $RUNNER_OS != Windows ]] || suffix=.exe
          test "$(target/release/git-foreman --version)" = "git-foreman ${GITHUB_REF_NAME#v}"
          mkdir dist
          cp "target/release/git-foreman$suffix" "dist/git-foreman-$RUNNER_OS-$RUNNER_ARCH$suffix"
      - name: Pack the manual page and the completions
        if: matrix.os == 'ubuntu-24.04'
        run: |
          mkdir -p share/{man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_conf.d}
          target/release/git-foreman man >share/man/man1/git-foreman.1
          target/release/git-foreman completions bash >share/bash-completion/completions/git-foreman
          target/release/git-foreman completions zsh >share/zsh/site-functions/_git-foreman
          target/release/git-foreman completions fish >share/fish/vendor_conf.d/git-foreman.fish
          tar -czf dist/git-foreman-share.tar.gz share
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: build
    # A target that fails holds back no other. Running the failed jobs again adds it to the release.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          path: source
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Pack for npm and PyPI
        run: |
          shopt -s nullglob
          python3 -m venv tools && tools/bin/pip install wheel==0.45.1
          tools/bin/python source/packaging/pack.py . git-foreman-{Linux,macOS,Windows}-*
      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum git?foreman-* >SHA256SUMS
          echo "$GITHUB_SHA" >COMMIT
          if gh release view "$GITHUB_REF_NAME" >/dev/null 2>&1; then
            gh release upload "$GITHUB_REF_NAME" --clobber git?foreman-* SHA256SUMS COMMIT
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes git?foreman-* SHA256SUMS COMMIT
          fi
