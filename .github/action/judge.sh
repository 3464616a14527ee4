#!/usr/bin/env bash
# Turns the Action's inputs into `git foreman ci`.
set -euo pipefail

shopt -s nocasematch
is_true() {
  case $2 in
  true) return 0 ;;
  false) return 1 ;;
  esac
  echo "::error::The input '$1' must be true or false."
  exit 2
}

arguments=(ci)
[[ -z $LEVEL ]] || arguments+=("--level=$LEVEL")
[[ -z $SARIF ]] || arguments+=("--sarif=$SARIF")
if ! is_true comment "$COMMENT"; then arguments+=(--no-comment); fi
if is_true forge_reviews "$FORGE_REVIEWS"; then arguments+=(--forge-reviews); fi

# A fresh home, so that no key or setting that a runner has kept can count.
FOREMAN_HOME=$(mktemp -d "$RUNNER_TEMP/git-foreman-home.XXXXXX")
export FOREMAN_HOME
exec "$PROGRAM" "${arguments[@]}"
