# A rule can span files, and deleting a file can break one, so these hooks take no file names and always run.

# `language: rust` cannot install from a workspace, so the binary comes through pyproject.toml.
- id: gnd
  name: gnd
  description: Fails on violations that the last commit did not have. Builds gnd on first use.
  language: python
  entry: gnd check
  args: [--baseline, "git:HEAD"]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: gnd-system
  name: gnd
  description: Fails on violations that the last commit did not have. Uses the gnd on your PATH.
  language: system
  entry: gnd check
  args: [--baseline, "git:HEAD"]
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"
