# Save as .github/workflows/gnd.yml, and replace OWNER and REVISION. It builds gnd on every run.
name: gnd

on: pull_request

permissions:
  contents: read

env:
  GND_REPOSITORY: https://github.com/OWNER/gnd
  GND_REVISION: REVISION

jobs:
  gnd:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          # The merge base needs the history of both branches.
          fetch-depth: 0
          persist-credentials: false
      - run: cargo install --locked --git "$GND_REPOSITORY" --rev "$GND_REVISION" gnd
      - run: gnd check --baseline "git:origin/$GITHUB_BASE_REF..." --output github=-
