# shellcheck shell=bash
# Sourced at the top of the checkout by the scripts that build its last commit somewhere else.

# One target folder for every build, so that the dependencies are compiled once.
export CARGO_TARGET_DIR
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
CARGO_TARGET_DIR=${CARGO_TARGET_DIR%/installs}/installs
# Optimising would take a third of the whole run, and prove nothing about installing.
export CARGO_PROFILE_RELEASE_OPT_LEVEL=0
scratch=$(mktemp -d)

trap 'rm -rf "$scratch"' EXIT
