# Proves a project's rules on each push and pull request. Copy it to .github/workflows/, set RULES,
# and set the repository's variable SKERRY_DEB to the address of a package from `cpack -G DEB`.
name: Prove the rules

on: [push, pull_request]

env:
  RULES: examples/query/simplify.rules
  SKERRY_DEB: ${{ vars.SKERRY_DEB }}

permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-latest
    container: debian:12  # The system on which the package was built.
    permissions:
      actions: read
      contents: read
      security-events: write
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
    steps:
      - name: Install Skerry
        run: |
          apt-get update && apt-get install -y curl git zstd
          curl -fsSL "$SKERRY_DEB" -o /tmp/skerry.deb && apt-get install -y /tmp/skerry.deb
      - uses: actions/checkout@v4
      - uses: actions/cache/restore@v4
        with:
          path: proofs
          key: proofs-${{ github.sha }}
          restore-keys: proofs-
      - name: Prove one shard
        run: skerry verify "$RULES" --shard "$SHARD" --cache proofs --github --sarif rules.sarif
      - name: Run the rules' tests
        if: ${{ strategy.job-index == 0 }}
        run: skerry test "$RULES"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: proofs-${{ matrix.shard }}
          path: proofs
          retention-days: 1
      # Remove this step if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: rules.sarif
          category: skerry-${{ matrix.shard }}

  # Copies the shards' caches into one folder, keeps it for the next run, and reports from it.
  keep:
    needs: prove
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - name: Install Skerry
        run: |
          apt-get update && apt-get install -y curl git zstd
          curl -fsSL "$SKERRY_DEB" -o /tmp/skerry.deb && apt-get install -y /tmp/skerry.deb
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: proofs-*
          merge-multiple: true
          path: proofs
      - uses: actions/cache/save@v4
        with:
          path: proofs
          key: proofs-${{ github.sha }}
      - name: Write the report
        run: skerry report "$RULES" --cache proofs -o report.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report.html
