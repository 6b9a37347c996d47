name: tooltax
description: Audit MCP tools, check their snapshot, and show what a pull request does to them.
branding:
  icon: bar-chart-2
  color: green

inputs:
  sources:
    description: Saved lists, folders, config files or URLs, one on each line.
  command:
    description: The command that starts a stdio server. Quotes group words; nothing is expanded.
  snapshot:
    description: The committed snapshot. It is checked against the sources, and compared with `base`.
  base:
    description: The git revision to compare the snapshot with. Empty means no comparison.
    default: ${{ github.event.pull_request.base.sha }}
  max-growth:
    description: Fail if the tools grew by more since `base`, as `10%` or a number of tokens.
  fail-on-breaking:
    description: Fail on a breaking change since `base` (`true` or `false`).
    default: "true"
  fail-on:
    description: Fail on an audit finding of this severity. Empty means never.
    default: error
  max-tokens:
    description: Fail if the tools take more tokens.
  model:
    description: The model to count and price for.
  policy:
    description: A policy file whose `[audit]` table applies.
  baseline:
    description: A file of accepted findings.

outputs:
  sarif:
    description: The findings as a SARIF file, for github/codeql-action/upload-sarif.
    value: ${{ steps.run.outputs.sarif }}
  diff:
    description: The comparison as a Markdown file that fits a pull request comment.
    value: ${{ steps.run.outputs.diff }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.12"
        # The server under test keeps the job's own Python.
        update-environment: false

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        venv="$RUNNER_TEMP/tooltax-venv"
        "$PYTHON" -m venv "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        "$bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        echo "tooltax=$bin/tooltax" >> "$GITHUB_OUTPUT"

    - id: run
      shell: bash
      env:
        TOOLTAX: ${{ steps.install.outputs.tooltax }}
        INPUT_SOURCES: ${{ inputs.sources }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_SNAPSHOT: ${{ inputs.snapshot }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_MAX_GROWTH: ${{ inputs.max-growth }}
        INPUT_FAIL_ON_BREAKING: ${{ inputs.fail-on-breaking }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MAX_TOKENS: ${{ inputs.max-tokens }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_BASELINE: ${{ inputs.baseline }}
      run: |
        refuse() { echo "::error title=tooltax::$1"; exit 2; }
        # Every check runs, and the worst exit status is the step's.
        status=0
        check() { "$TOOLTAX" "$@" || { code=$?; [ "$code" -le "$status" ] || status=$code; }; }
        summarize() { [ ! -f "$1" ] || { cat "$1"; echo; } >> "$GITHUB_STEP_SUMMARY"; }
        publish() { [ ! -f "$2" ] || echo "$1=$2" >> "$GITHUB_OUTPUT"; }
        results=$(mktemp -d "$RUNNER_TEMP/tooltax.XXXXXX")

        sources=()
        while read -r line; do
          [ -z "$line" ] || sources+=("$line")
        done <<< "$INPUT_SOURCES"
        if [ -n "$INPUT_COMMAND" ]; then
          xargs printf '%s\0' <<< "$INPUT_COMMAND" > "$results/command" ||
            refuse "The quotes in the input 'command' do not match."
          sources+=(--)
          while IFS= read -r -d '' word; do sources+=("$word"); done < "$results/command"
        fi
        case "$INPUT_FAIL_ON_BREAKING" in
          true) breaking=--fail-on=breaking ;;
          false) breaking= ;;
          *) refuse "The input 'fail-on-breaking' must be true or false." ;;
        esac

        if [ -z "$INPUT_SNAPSHOT" ]; then
          [ "${#sources[@]}" -gt 0 ] || refuse "Set the input 'sources', 'command' or 'snapshot'."
          [ -z "$INPUT_MAX_GROWTH" ] || refuse "The input 'max-growth' needs 'snapshot'."
          located=("${sources[@]}")
        else
          # SARIF points at lines, which only a saved list has.
          located=("$INPUT_SNAPSHOT")
          if [ "${#sources[@]}" -gt 0 ]; then
            check snapshot --check --output="$INPUT_SNAPSHOT" "${sources[@]}"
          else
            sources=("$INPUT_SNAPSHOT")
          fi
          if [ -n "$INPUT_BASE" ]; then
            check diff --base="$INPUT_BASE" --format=markdown --output="$results/diff.md" \
              ${breaking:+"$breaking"} ${INPUT_MAX_GROWTH:+"--max-growth=$INPUT_MAX_GROWTH"} \
              ${INPUT_MODEL:+"--model=$INPUT_MODEL"} "$INPUT_SNAPSHOT"
          fi
        fi

        audit=(audit ${INPUT_MODEL:+"--model=$INPUT_MODEL"}
          ${INPUT_POLICY:+"--policy=$INPUT_POLICY"} ${INPUT_BASELINE:+"--baseline=$INPUT_BASELINE"})
        check "${audit[@]}" --format=markdown --output="$results/audit.md" \
          ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"} \
          ${INPUT_MAX_TOKENS:+"--max-tokens=$INPUT_MAX_TOKENS"} "${sources[@]}"
        check "${audit[@]}" --format=sarif --output="$results/audit.sarif" "${located[@]}"

        summarize "$results/diff.md"
        summarize "$results/audit.md"
        publish diff "$results/diff.md"
        publish sarif "$results/audit.sarif"
        exit "$status"
