# Add to .gitlab-ci.yml, and replace OWNER and REVISION.
gnd:
  image: rust:1.95
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GND_REPOSITORY: https://github.com/OWNER/gnd
    GND_REVISION: REVISION
    # The merge base can be any number of commits back.
    GIT_DEPTH: "0"
  cache:
    key: gnd-$GND_REVISION
    paths: [.gnd]
    when: always
  script:
    # Builds nothing if the cache holds this revision.
    - cargo install --locked --git "$GND_REPOSITORY" --rev "$GND_REVISION" --root .gnd gnd
    - |
      if [ "$CI_PIPELINE_SOURCE" = push ]; then
        # All zeros is the first push. After a forced one, the commit is no longer in the history.
        case $CI_COMMIT_BEFORE_SHA in
          *[!0]*) base=$CI_COMMIT_BEFORE_SHA; git fetch --quiet origin "$base" ;;
          *) base= ;;
        esac
      elif [ "$CI_PROJECT_ID" != "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        # In a fork, origin has only the fork's copy of the target branch.
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
      else
        target=$CI_MERGE_REQUEST_TARGET_BRANCH_NAME
        git fetch --quiet origin "+refs/heads/$target:refs/remotes/origin/$target"
        base=origin/$target...
      fi
    - >-
      .gnd/bin/gnd check ${base:+"--baseline=git:$base"}
      --output gitlab=gnd-reports/code-quality.json
      --output junit=gnd-reports/junit.xml
      --output html=gnd-reports/gnd.html
  artifacts:
    when: always
    expose_as: gnd report
    paths: [gnd-reports/gnd.html]
    reports:
      codequality: gnd-reports/code-quality.json
      junit: gnd-reports/junit.xml
