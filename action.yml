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
    description: Report only what is new since the merge base with this git ref. The checkout needs its history.
    default: ""
  baseline:
    description: A file of accepted findings, from podfit check --write-baseline.
    default: ""
  fail-on:
    description: The mildest level that fails the step (error, warning or note).
    default: error
  sarif-file:
    description: Also write SARIF to this file, for code scanning.
    default: ""
  summary:
    description: Write the report to the job's summary (true or false).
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
        "$PYTHON" -I -m venv "$RUNNER_TEMP/podfit"
        "$RUNNER_TEMP/podfit/bin/python" -I -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"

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
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_SUMMARY: ${{ inputs.summary }}
      run: |
        arguments=(--format=github)
        if [ -n "$INPUT_CONFIG" ]; then arguments+=("--config=$INPUT_CONFIG"); fi
        if [ -n "$INPUT_CLUSTER" ]; then arguments+=("--cluster=$INPUT_CLUSTER"); fi
        if [ -n "$INPUT_BASE" ]; then arguments+=("--base=$INPUT_BASE"); fi
        if [ -n "$INPUT_BASELINE" ]; then arguments+=("--baseline=$INPUT_BASELINE"); fi
        if [ -n "$INPUT_FAIL_ON" ]; then arguments+=("--fail-on=$INPUT_FAIL_ON"); fi
        if [ -n "$INPUT_SARIF_FILE" ]; then arguments+=("--report=sarif=$INPUT_SARIF_FILE"); fi
        if [ "$INPUT_SUMMARY" = true ]; then arguments+=("--report=markdown=$GITHUB_STEP_SUMMARY"); fi
        arguments+=(--)
        while read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$INPUT_PATHS"
        status=0
        "$RUNNER_TEMP/podfit/bin/podfit" check "${arguments[@]}" || status=$?
        echo "exit-code=$status" >> "$GITHUB_OUTPUT"
        exit "$status"
