#!/usr/bin/env bash
# Gives the build of these sources a cache key and a folder, and puts that folder on the PATH of later steps.
set -euo pipefail
cd "$GITHUB_ACTION_PATH"

# A runner unpacks an action without its commit, and a branch moves, so only the files can name it.
sources=$(find Cargo.toml Cargo.lock crates -type f -print0 | LC_ALL=C sort -z |
    xargs -0 git hash-object --no-filters -- | git hash-object --stdin)
# The image is part of the key because a binary needs a C library as new as the one it was built with.
key=gnd-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-self-hosted}-$sources

printf 'key=%s\nroot=%s\n' "$key" "$RUNNER_TEMP/$key" >>"$GITHUB_OUTPUT"
echo "$RUNNER_TEMP/$key/bin" >>"$GITHUB_PATH"
