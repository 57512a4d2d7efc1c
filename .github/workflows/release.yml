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

  draft:
    if: github.ref_type == 'tag'
    needs: [linux]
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
