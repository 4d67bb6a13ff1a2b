#!/usr/bin/env bash
# Chooses the baseline, and fetches what the checkout lacks of it.
set -euo pipefail

# Prints nothing where there is no earlier state. Comparing a commit with itself could never fail.
by_event() {
    case $GITHUB_EVENT_NAME:$GITHUB_REF in
    pull_request:*) echo "git:origin/$GITHUB_BASE_REF..." ;;
    merge_group:*) echo "git:$BEFORE_QUEUE" ;;
    "push:refs/heads/$DEFAULT_BRANCH") [[ $BEFORE_PUSH =~ ^0*$ ]] || echo "git:$BEFORE_PUSH" ;;
    push:refs/heads/*) echo "git:origin/$DEFAULT_BRANCH..." ;;
    esac
}

has() {
    git rev-parse --verify --quiet --end-of-options "$1^{commit}" >/dev/null
}

# Does not contact the remote if the history is there, so a full checkout needs no credentials.
fetch() {
    local name=${1%%[~^]*} shallow wanted
    name=${name%%...*}
    shallow=$(git rev-parse --is-shallow-repository) || return
    case $name in
    origin/*) wanted=+refs/heads/${name#origin/}:refs/remotes/$name ;;
    HEAD) wanted=$GITHUB_SHA ;;
    *) wanted=$name ;;
    esac
    local command=(git fetch --quiet --no-recurse-submodules)
    if [[ $shallow == true && $name != "$1" ]]; then
        # Part of a history can show a common ancestor that is not the nearest.
        command+=(--unshallow)
    elif has "$name"; then
        return 0
    elif [[ $shallow == true ]]; then
        command+=(--depth=1)
    fi
    "${command[@]}" --no-tags --end-of-options origin "$wanted" || return
    # What is still unknown is a tag, or a branch without `origin/`. A fetch by name alone stores neither.
    has "$name" || git fetch --quiet --no-recurse-submodules --no-tags origin "refs/tags/$name:refs/tags/$name"
}

# A checkout has only today's commit of each submodule. One that cannot be fetched matters only if gnd reads it.
fetch_submodules() {
    local entry path pinned
    while IFS= read -r -d '' entry; do
        path=${entry#*$'\t'}
        pinned=${entry%%$'\t'*}
        pinned=${pinned##* }
        [[ -e $path/.git ]] || continue
        (
            cd -- "./$path"
            has "$pinned" || git fetch --quiet --no-recurse-submodules --no-tags origin "$pinned" || exit 0
            fetch_submodules "$pinned"
        )
    done < <(git ls-tree -r -d -z "$1" | grep -z '^160000')
}

commit_of() {
    case $1 in
    *... | *...HEAD) git merge-base --end-of-options "${1%...*}" HEAD ;;
    *) git rev-parse --verify --quiet --end-of-options "$1^{commit}" ;;
    esac
}

case ${BASELINE:-auto} in
auto) baseline=$(by_event) ;;
none) baseline= ;;
*) baseline=$BASELINE ;;
esac

# After a failed fetch gnd still runs, to exit 3 and say in every report which commit it lacks.
if [[ $baseline == git:* ]] && ! fetch "${baseline#git:}"; then
    echo "::warning title=gnd::The baseline could not be fetched. Write a branch as origin/NAME." \
        "If the checkout keeps no credentials, give it fetch-depth: 0."
elif [[ $baseline == git:* ]] && commit=$(commit_of "${baseline#git:}"); then
    (cd "$(git rev-parse --show-toplevel)" && fetch_submodules "$commit")
fi
echo "baseline=$baseline" >>"$GITHUB_OUTPUT"
