# shellcheck shell=bash
# Sourced at the top of the checkout by the scripts that build its last commit somewhere else.

# One target folder for every build, so that the dependencies are compiled once.
export CARGO_TARGET_DIR
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}")
scratch=$(mktemp -d)

clean_up() {
    rm -rf "$scratch"
    # Cargo would take the commit's build for a build of uncommitted edits, since they are older.
    git diff --name-only -z HEAD | xargs -0 --no-run-if-empty touch --no-create --
}
trap clean_up EXIT
