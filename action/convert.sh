#!/bin/bash
# The GitHub action's step: runs `flatlite build`, and reports to the job's log and page.
set -euo pipefail

# One line of text, so that no name in a model or a manifest can become a command to the runner.
annotate() {
  local text=${2//%/%25}
  text=${text//$'\r'/%0D}
  echo "::$1 title=flatlite::${text//$'\n'/%0A}"
}

refuse() {
  annotate error "$1"
  exit 2
}

program=${INPUT_PROGRAM:-$RUNNER_TEMP/flatlite/flatlite}
[[ $program != *[$'\r\n']* && -n $(type -P -- "$program") ]] ||
  refuse "program: there is no executable '$program'"
[[ $INPUT_FORCE == true || $INPUT_FORCE == false ]] ||
  refuse "force: '$INPUT_FORCE' is neither true nor false"

folder=$(mktemp -d "$RUNNER_TEMP/flatlite-XXXXXX")
printf 'report=%s\nprogram=%s\n' "$folder/report.json" "$program" >>"$GITHUB_OUTPUT"

status=0
"$program" build --json --force="$INPUT_FORCE" --summary "$GITHUB_STEP_SUMMARY" \
  -- "$INPUT_MANIFEST" >"$folder/report.json" 2>"$folder/log" || status=$?

# A message starts with its level, and may go on over further lines.
level=error
message=
while IFS= read -r line; do
  if [[ $line =~ ^(error|warning):\ (.*) ]]; then
    [[ -z $message ]] || annotate "$level" "$message"
    level=${BASH_REMATCH[1]}
    message=${BASH_REMATCH[2]}
  else
    message+=$'\n'$line
  fi
done <"$folder/log"
[[ -z $message ]] || annotate "$level" "$message"
exit "$status"
