name: flatlite
description: Converts the SavedModels that a manifest lists to .tflite files, and checks their budgets

inputs:
  manifest:
    description: The flatlite.toml file, or its folder
    default: flatlite.toml
  force:
    description: true converts even the models that are up to date
    default: "false"
  program:
    description: An installed flatlite. Without one, the action builds its own once, and caches it
    default: ""

outputs:
  report:
    description: The path of a file with the result as JSON, on failure too
    value: ${{ steps.convert.outputs.report }}
  program:
    description: The flatlite that was used, for later steps
    value: ${{ steps.convert.outputs.program }}

runs:
  using: composite
  steps:
    - id: sources
      if: inputs.program == ''
      shell: bash
      run: |
        key=$("$GITHUB_ACTION_PATH/action/install.sh" --key)
        echo "key=$key" >> "$GITHUB_OUTPUT"
    - id: cache
      if: inputs.program == ''
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flatlite
        key: ${{ steps.sources.outputs.key }}
    - if: inputs.program == ''
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/action/install.sh" "$RUNNER_TEMP/flatlite"
    # Saved now, since a missed budget would skip a save at the end of the job.
    - if: inputs.program == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/flatlite
        key: ${{ steps.sources.outputs.key }}
    - id: convert
      shell: bash
      # Inputs reach the script as variables, so that they are never read as shell code.
      env:
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_FORCE: ${{ inputs.force }}
        INPUT_PROGRAM: ${{ inputs.program }}
      run: |
        "$GITHUB_ACTION_PATH/action/convert.sh"
