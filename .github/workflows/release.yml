# Builds the archive and the wheel. For a tag, it attaches them to a draft release; it publishes to no registry.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    # What is built on glibc 2.28 also runs on the older systems that JVMs tend to live on.
    container: almalinux:8
    timeout-minutes: 120
    steps:
      - name: Install the tools
        run: |
          dnf install -y binutils gcc git gzip make python3.12 tar
          python3.12 -m venv /opt/tools
          /opt/tools/bin/pip install 'maturin>=1.9.4,<2'
          echo /opt/tools/bin >>"$GITHUB_PATH"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - run: .ci/release
      - uses: actions/upload-artifact@v4
        with:
          name: linux-x86_64
          path: |
            target/dist/*.tar.gz
            target/dist/*.whl
          if-no-files-found: error

  # The command alone, without a wheel.
  laptops:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, windows-2022]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    defaults:
      run:
        shell: bash
    steps:
      # The saved queries are compiled in, and must keep their line ends.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@stable
      - run: cargo install --locked --path . --root target/installed
      - name: Try it, also from its cache
        run: |
          export OOPSQL_CACHE_DIR=target/cache
          for output in first.html again.html; do
            target/installed/bin/oopsql report demo/library.hprof.zst -o "target/$output"
            test -s "target/$output"
          done
      - name: Pack it
        run: |
          name=oopsql-$(target/installed/bin/oopsql --version | cut -d' ' -f2)-$(rustc --print host-tuple)
          mkdir -p "target/dist/$name"
          cp target/installed/bin/* README.md CHANGELOG.md LICENSE-APACHE LICENSE-MIT "target/dist/$name"
          tar -czf "target/dist/$name.tar.gz" -C target/dist "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/dist/*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [linux, laptops]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Check that the tag names the version that was built
        run: ls "oopsql-${GITHUB_REF_NAME#v}"-*.tar.gz
      - name: Make the draft
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- oopsql-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes oopsql-* SHA256SUMS
