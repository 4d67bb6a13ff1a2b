#!/usr/bin/env bash
# Runs one check for the log, the annotations, the job summary and the report files.
set -euo pipefail

if ! command -v gnd >/dev/null; then
    echo "::error title=gnd::gnd is not on the PATH. Install it in an earlier step, or leave out build: false."
    exit 127
fi

# A job may use the action twice.
reports=$(mktemp -d "$RUNNER_TEMP/gnd-reports.XXXXXX")

command=(gnd check ${RULES:+"$RULES"} ${BASELINE:+"--baseline=$BASELINE"})
set -f
for argument in $ARGS; do command+=("$argument"); done

code=0
"${command[@]}" --output github=- --output "markdown=$reports/gnd.md" \
    --output "sarif=$reports/gnd.sarif" --output "html=$reports/gnd.html" || code=$?

# A wrong command line leaves no reports.
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
# Code scanning closes the alerts that a log lacks, so it must not get that of a run which could not read its inputs.
if [[ $code == 3 || $code == 70 ]]; then rm -f "$reports/gnd.sarif"; fi
for format in sarif html; do
    if [[ -f $reports/gnd.$format ]]; then echo "$format=$reports/gnd.$format" >>"$GITHUB_OUTPUT"; fi
done
if [[ -f $reports/gnd.md ]]; then cat "$reports/gnd.md" >>"$GITHUB_STEP_SUMMARY"; fi
exit "$code"
