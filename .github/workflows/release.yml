# Pushing a tag such as v0.3.0 drafts a release. Started by hand, it only builds and tries.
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
  installer:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: windows, os: windows-latest }
          - { system: linux, os: ubuntu-22.04 } # the oldest, since its libraries become the spares
          - { system: macos, os: macos-latest }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: astral-sh/setup-uv@v6
      - name: Check that the tag is the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(uv version --short)"
      - name: Install NSIS
        if: matrix.system == 'windows'
        run: |
          choco install nsis --yes --no-progress
          echo 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - run: scripts/installer ${{ matrix.system }}
      - name: Install it, use it, install it again and remove it
        run: ${{ matrix.system == 'linux' && 'xvfb-run -a' || '' }} installers/try dist/rsrn-lab-*
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: dist/rsrn-lab-*
          compression-level: 0

  release:
    if: github.ref_type == 'tag'
    needs: installer
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Attach the installers and their checksums to a draft
        run: |
          sha256sum rsrn-lab-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag \
            --notes "CHANGELOG.md has the changes and their upgrade steps." rsrn-lab-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
