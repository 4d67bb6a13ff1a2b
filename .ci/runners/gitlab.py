"""Runs a GitLab job's script, and collects its artifacts."""

from pathlib import Path

from job import Job, Yaml, this_checkout
from origin import GITLAB_DEPTH, Origin


def script(job: Yaml) -> str:
    """A job's lines share one shell."""
    return "\n".join(job["script"])


class GitLabJob(Job):
    def __init__(self, scratch: Path, origin: Origin, commit: str) -> None:
        super().__init__(scratch)
        self.origin, self.commit = origin, commit

    def run(self, job: Yaml, predefined: dict[str, str]) -> "GitLabJob":
        self.env |= {"CI_PROJECT_ID": "1"} | predefined | job["variables"]
        depth = int(self.env.get("GIT_DEPTH", GITLAB_DEPTH))
        # No branch is fetched, which is the least that a runner does.
        self.origin.check_out(self.workspace, self.commit, depth)
        self.shell(script(job), this_checkout())
        artifacts = job["artifacts"]
        if self.exit_code == 0 or artifacts.get("when") == "always":
            (html,) = artifacts["paths"]
            for kind, path in (artifacts["reports"] | {"html": html}).items():
                if (self.workspace / path).exists():
                    self.uploads[kind] = (self.workspace / path).read_text()
        return self
