name: podfit
description: Checks that every Kubernetes workload can land on a node pool, roll out and be drained.
branding: {icon: grid, color: blue}

inputs:
  paths:
    description: Files and folders to check, one to a line. Empty checks the working directory.
    default: ""
  working-directory:
    description: Where podfit runs. The other paths start here.
    default: .
  config:
    description: The configuration file, if it is not the nearest .podfit.yaml.
    default: ""
  cluster:
    description: Check only this cluster of the configuration.
    default: ""
  base:
    description: >-
      Report only what is new since the merge base with this git ref. With auto, the event says which: the target of a
      pull request or a merge queue, or the commit before a push. The checkout needs its history.
    default: ""
  baseline:
    description: A file of accepted findings, from podfit check --write-baseline.
    default: ""
  fail-on:
    description: The mildest level that fails the step (error, warning or note).
    default: error
  fetch:
    description: Download the charts and remote bases that the repository names (true or false).
    default: "true"
  fetch-only:
    description: >-
      Download only from addresses that start with one of these, one to a line. Empty allows any.
      A pull request from a fork may use these, and the hosts that its target branch uses.
    default: ""
  strict:
    description: Exit 2 if a renderer is missing, or a chart or base is not downloaded (true or false).
    default: "true"
  renderers:
    description: The conda-forge packages to install, for use where the runner has none of its own. Empty installs none.
    default: kustomize kubernetes-helm helmfile
  sarif-file:
    description: Also write SARIF to this file, for code scanning.
    default: ""
  summary:
    description: Write the report to the job's summary (true or false).
    default: "true"
  comment:
    description: With base, keep one comment on the pull request up to date, if the job may (true or false).
    default: "true"
  python-version:
    description: The Python that runs podfit. The job's own Python is left as it is.
    default: "3.12"

outputs:
  exit-code:
    description: 0 for a pass, 1 for findings, 2 if podfit could not run.
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install podfit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # -I keeps Python from importing a venv.py or pip.py out of the repository under review.
      run: |
        # An earlier step of the job may have run this action, and the renderers cannot be installed twice.
        if [ -d "$RUNNER_TEMP/podfit-renderers" ]; then echo "has-renderers=true" >> "$GITHUB_OUTPUT"; fi
        "$PYTHON" -I -m venv "$RUNNER_TEMP/podfit"
        "$RUNNER_TEMP/podfit/bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

    - id: renderers
      if: inputs.renderers != '' && steps.install.outputs.has-renderers != 'true'
      uses: mamba-org/setup-micromamba@v2
      with:
        environment-name: podfit-renderers
        create-args: --override-channels --channel conda-forge ${{ inputs.renderers }}
        micromamba-root-path: ${{ runner.temp }}/podfit-renderers
        micromamba-binary-path: ${{ runner.temp }}/podfit-micromamba/micromamba
        init-shell: none
        generate-run-shell: false

    # Only downloads are kept between jobs. Each is held to its digest before it is used.
    # Anyone can read a public repository's cache from a fork, and a chart may be private.
    - id: store
      if: inputs.fetch == 'true' && github.event.repository.private
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/podfit-store
        key: podfit-downloads-${{ github.sha }}
        restore-keys: podfit-downloads-

    - id: check
      name: Run podfit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so none can become shell code.
      env:
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_CLUSTER: ${{ inputs.cluster }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_FETCH_ONLY: ${{ inputs.fetch-only }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SUMMARY: ${{ inputs.summary }}
      run: |
        podfit="$RUNNER_TEMP/podfit/bin/podfit"
        PATH="$PATH:$RUNNER_TEMP/podfit-renderers/envs/podfit-renderers/bin"

        if [ "$INPUT_BASE" = auto ]; then
          INPUT_BASE=$("$RUNNER_TEMP/podfit/bin/python" -I -c '
        import json, os
        event = json.load(open(os.environ["GITHUB_EVENT_PATH"], "rb"))
        if "pull_request" in event:
            print("origin/" + event["pull_request"]["base"]["ref"])
        elif "merge_group" in event:
            print(event["merge_group"]["base_sha"])
        # A new branch has no commit before it, and a forced push may have dropped it.
        elif event.get("before", "").strip("0") and not event.get("forced"):
            print(event["before"])')
        fi

        inputs=()
        if [ -n "$INPUT_CONFIG" ]; then inputs+=("--config=$INPUT_CONFIG"); fi
        if [ -n "$INPUT_CLUSTER" ]; then inputs+=("--cluster=$INPUT_CLUSTER"); fi
        if [ -n "$INPUT_BASE" ]; then inputs+=("--base=$INPUT_BASE"); fi
        inputs+=(--)
        while read -r path; do
          if [ -n "$path" ]; then inputs+=("$path"); fi
        done <<< "$INPUT_PATHS"

        if [ "$INPUT_FETCH" = true ]; then
          export PODFIT_STORE_DIR="$RUNNER_TEMP/podfit-store"
          fetch=(fetch)
          while read -r prefix; do
            if [ -n "$prefix" ]; then fetch+=("--only=$prefix"); fi
          done <<< "$INPUT_FETCH_ONLY"
          # A stranger's files must not choose whom this runner calls.
          target=$("$RUNNER_TEMP/podfit/bin/python" -I -c '
        import json, os
        file = os.environ.get("GITHUB_EVENT_PATH")
        event = json.load(open(file, "rb")) if file else {}
        pull, run = event.get("pull_request"), event.get("workflow_run")
        name = lambda repository: (repository or {}).get("full_name")
        if pull and name(pull["head"]["repo"]) != name(pull["base"]["repo"]):
            print(pull["base"]["sha"])
        # These events run at the head of the default branch. A comment does not say whose pull request it is on.
        elif "pull_request" in event.get("issue", {}) or run and name(run["head_repository"]) != name(run["repository"]):
            print(os.environ["GITHUB_SHA"])')
          if [ -n "$target" ]; then
            fetch+=("--hosts-of=$target")
            # A shallow checkout lacks that commit. Without it, podfit downloads nothing.
            git cat-file -e "$target" 2> /dev/null || git fetch --quiet --no-tags --depth=1 origin "$target" || true
          fi
          # The check reports what failed to download, and decides whether that fails the step.
          "$podfit" "${fetch[@]}" "${inputs[@]}" >&2 || true
        fi

        check=(check --format=github)
        if [ "$INPUT_STRICT" = true ]; then check+=(--strict); fi
        if [ -n "$INPUT_BASELINE" ]; then check+=("--baseline=$INPUT_BASELINE"); fi
        if [ -n "$INPUT_FAIL_ON" ]; then check+=("--fail-on=$INPUT_FAIL_ON"); fi
        if [ -n "$INPUT_SARIF_FILE" ]; then check+=("--report=sarif=$INPUT_SARIF_FILE"); fi
        if [ "$INPUT_SUMMARY" = true ]; then check+=("--report=markdown=$GITHUB_STEP_SUMMARY"); fi
        : > "$RUNNER_TEMP/podfit-comment.md"
        if [ -n "$INPUT_BASE" ]; then check+=("--report=markdown=$RUNNER_TEMP/podfit-comment.md"); fi
        status=0
        "$podfit" "${check[@]}" "${inputs[@]}" || status=$?
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        exit "$status"

    # A step of its own, so that the token is never near a renderer.
    - id: comment
      name: Comment on the pull request
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        GITHUB_TOKEN: ${{ github.token }}
        NAME: ${{ github.job }} ${{ inputs.working-directory }} ${{ inputs.cluster }}
      run: |
        report="$RUNNER_TEMP/podfit-comment.md"
        if [ -s "$report" ]; then
          "$RUNNER_TEMP/podfit/bin/python" -I "$GITHUB_ACTION_PATH/scripts/comment-on-pull-request" "$report" "$NAME"
        fi
