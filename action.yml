name: perfsite
description: Build a performance report from a folder of profiles, and compare it with a baseline.
branding:
  icon: bar-chart-2
  color: blue

inputs:
  inputs:
    description: The folder of profiles and models.
    default: inputs
  output:
    description: The folder to write the site to.
    default: site
  baseline:
    description: An earlier site, or other inputs. If it is not there, nothing is compared with it.
    default: ""
  title:
    description: The site's title.
    default: ""
  fail-on-regression:
    description: Fail if a verdict is regressed. The site is written all the same.
    default: "false"
  max-slowdown:
    description: Fail if a measured median latency rose by more than this many percent.
    default: ""

outputs:
  summary:
    description: A file with the comparison in Markdown. It is empty if nothing was compared.
    value: ${{ steps.build.outputs.summary }}

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v5
      id: python
      with:
        python-version: "3.12"
        update-environment: false

    - name: Install perfsite
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/perfsite"
        "$RUNNER_TEMP/perfsite/bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Build the report
      id: build
      shell: bash
      env:
        INPUTS: ${{ inputs.inputs }}
        SITE: ${{ inputs.output }}
        BASELINE: ${{ inputs.baseline }}
        TITLE: ${{ inputs.title }}
        FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        MAX_SLOWDOWN: ${{ inputs.max-slowdown }}
      run: |
        perfsite="$RUNNER_TEMP/perfsite/bin/perfsite"
        summary="$RUNNER_TEMP/perfsite-summary.md"
        : > "$summary"
        echo "summary=$summary" >> "$GITHUB_OUTPUT"

        options=(--output "$SITE" --summary "$summary")
        if [ -n "$TITLE" ]; then options+=(--title "$TITLE"); fi
        if [ -n "$BASELINE" ] && [ -z "$(ls -A -- "$BASELINE" 2> /dev/null)" ]; then
          echo "::notice::There is no baseline yet, so no regression can be found."
        else
          if [ -n "$BASELINE" ]; then options+=(--baseline "$BASELINE"); fi
          if [ "$FAIL_ON_REGRESSION" = true ]; then options+=(--fail-on-regression); fi
          if [ -n "$MAX_SLOWDOWN" ]; then options+=(--max-slowdown "$MAX_SLOWDOWN"); fi
        fi

        status=0
        "$perfsite" build "${options[@]}" -- "$INPUTS" || status=$?
        cat "$summary" >> "$GITHUB_STEP_SUMMARY"
        exit "$status"
