# Checks a change to the pools against every team's workloads, and publishes the pools once it merges.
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
          sparse-checkout: workloads
      - uses: OWNER/podfit@REVISION
        with:
          base: origin/${{ github.base_ref }}

  publish:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: pipx run --spec "git+https://github.com/OWNER/podfit@REVISION" podfit export --pools --output "$RUNNER_TEMP/prod.json"
      - uses: actions/checkout@v5
        with:
          repository: OWNER/cluster-exports
          token: ${{ secrets.EXPORTS_WRITE_TOKEN }}
          path: exports
      - working-directory: exports
        run: |
          mkdir -p pools && cp "$RUNNER_TEMP/prod.json" pools/ && git add pools
          git diff --cached --quiet || git -c user.name=podfit -c user.email=podfit@example.com commit --message "Export prod"
          git push
