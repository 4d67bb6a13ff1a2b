name: gnd
description: Checks rules over facts, and fails only on new violations

inputs:
  rules:
    description: The rule file or model. By default gnd.yaml, in the working directory or above it.
    default: ""
  baseline:
    description: "`auto` to choose by the event, `none`, or whatever --baseline takes."
    default: auto
  args:
    description: More arguments for `gnd check`. They are split at white space; quotes mean nothing.
    default: ""
  working-directory:
    description: Where to run gnd.
    default: .
  build:
    description: "`true` builds gnd from this revision of the action. `false` uses the gnd on the PATH."
    default: "true"

outputs:
  exit-code:
    description: The exit code of `gnd check`.
    value: ${{ steps.check.outputs.exit-code }}
  baseline:
    description: The baseline that was used, if any.
    value: ${{ steps.baseline.outputs.baseline }}
  sarif:
    description: The path of the SARIF report, if one was written.
    value: ${{ steps.check.outputs.sarif }}
  html:
    description: The path of the HTML report, if one was written.
    value: ${{ steps.check.outputs.html }}

runs:
  using: composite
  steps:
    - name: Name the build
      id: build
      if: inputs.build != 'false'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/name-build.sh"

    - name: Restore gnd
      id: cache
      if: inputs.build != 'false'
      uses: actions/cache/restore@v6
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ steps.build.outputs.root }}

    - name: Build gnd
      if: inputs.build != 'false' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # The project's own rust-toolchain.toml must not choose the compiler.
      working-directory: ${{ github.action_path }}
      env:
        ROOT: ${{ steps.build.outputs.root }}
      run: cargo install --locked --path crates/gnd --root "$ROOT"

    # Saved now, because a cache that waits for the end of the job is dropped when the check fails.
    - name: Save gnd
      if: inputs.build != 'false' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        key: ${{ steps.build.outputs.key }}
        path: ${{ steps.build.outputs.root }}

    - name: Fetch the baseline
      id: baseline
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASELINE: ${{ inputs.baseline }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        BEFORE_PUSH: ${{ github.event.before }}
        BEFORE_QUEUE: ${{ github.event.merge_group.base_sha }}
      run: bash "$GITHUB_ACTION_PATH/action/baseline.sh"

    - name: Check
      id: check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        RULES: ${{ inputs.rules }}
        BASELINE: ${{ steps.baseline.outputs.baseline }}
        ARGS: ${{ inputs.args }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
