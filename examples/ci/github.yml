# Save as .github/workflows/gnd.yml, and replace OWNER and REVISION.
name: gnd

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  # Both are for the upload to code scanning.
  actions: read
  security-events: write

jobs:
  gnd:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7

      - uses: OWNER/gnd@REVISION
        id: gnd
        with:
          rules: gnd.yaml

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.gnd.outputs.html != '' }}
        with:
          name: gnd-report
          path: ${{ steps.gnd.outputs.html }}

      # Leave this out if the repository has no code scanning.
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.gnd.outputs.sarif != '' }}
        with:
          sarif_file: ${{ steps.gnd.outputs.sarif }}
          category: gnd
