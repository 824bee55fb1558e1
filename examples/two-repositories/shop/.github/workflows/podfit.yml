# Checks a change to the workloads against the platform's pools, and publishes the workloads once it merges.
name: podfit
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  check:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/checkout@v5
        with:
          repository: OWNER/cluster-exports
          token: ${{ secrets.EXPORTS_READ_TOKEN }}
          path: exports
          sparse-checkout: pools
      - uses: OWNER/podfit@REVISION
        with:
          base: origin/${{ github.base_ref }}

  publish:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx run --spec "git+https://github.com/OWNER/podfit@REVISION" podfit export --workloads --output "$RUNNER_TEMP/shop.json"
      - uses: actions/checkout@v5
        with:
          repository: OWNER/cluster-exports
          token: ${{ secrets.EXPORTS_WRITE_TOKEN }}
          path: exports
      - working-directory: exports
        run: |
          mkdir -p workloads && cp "$RUNNER_TEMP/shop.json" workloads/ && git add workloads
          git diff --cached --quiet || git -c user.name=podfit -c user.email=podfit@example.com commit --message "Export shop"
          git push
