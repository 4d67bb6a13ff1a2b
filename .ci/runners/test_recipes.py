"""In every recipe, an old violation stands and a new one fails."""

import json
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

from github import Event, GitHubJob
from gitlab import GitLabJob, script
from job import Job, Yaml, load
from origin import NO_COMMIT, Origin

# The exit code for each branch, and what the log says of it.
VERDICTS = {"good": (0, "new=0 standing=1"), "bad": (1, "new=1 standing=1")}


class Recipe(unittest.TestCase):
    scratch: ClassVar[Path]
    origin: ClassVar[Origin]

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.origin = Origin(cls.scratch / "origin")

    def expect(self, job: Job, exit_code: int, text: str) -> None:
        self.assertEqual(job.exit_code, exit_code, job.log)
        self.assertIn(text, job.log)


class GitHub(Recipe):
    def recipe(self, event: Event, file: str = "github.yml") -> GitHubJob:
        workflow = load(f"examples/ci/{file}")
        return GitHubJob(self.scratch, self.origin, event).run(workflow)

    def action(self, event: Event, inputs: Yaml, *before: Yaml) -> GitHubJob:
        steps = [*(before or [{"uses": "actions/checkout"}])]
        steps.append({"uses": "OWNER/gnd", "with": inputs})
        job = GitHubJob(self.scratch, self.origin, event)
        return job.run({"jobs": {"gnd": {"steps": steps}}})

    def pull_request(self, branch: str, into: str = "release") -> Event:
        return Event("pull_request", self.origin.merge(branch, into), base_ref=into)

    def push(self, branch: str, to: str, before: str) -> Event:
        return Event("push", self.origin.tip(branch), to, payload={"before": before})

    def test_pull_request(self) -> None:
        for file in ["github.yml", "github-without-action.yml"]:
            for branch, verdict in VERDICTS.items():
                self.expect(self.recipe(self.pull_request(branch), file), *verdict)

    def test_a_failure_reaches_every_report(self) -> None:
        job = self.recipe(self.pull_request("bad", into="main"))
        self.expect(job, 1, "new=1 standing=0")
        self.assertEqual(job.outputs["exit-code"], "1")
        self.assertEqual(job.outputs["baseline"], "git:origin/main...")
        self.assertRegex(job.log, r"(?m)^::error .*file=orders.csv,line=7")
        self.assertEqual(json.loads(job.uploads["sarif"])["version"], "2.1.0")
        for report in [job.summary, job.uploads["sarif"], job.uploads["html"]]:
            self.assertIn("C9", report)

    def test_other_events_with_an_earlier_state(self) -> None:
        queued = {"merge_group.base_sha": self.origin.tip("release")}
        for branch, verdict in VERDICTS.items():
            tip = self.origin.tip(branch)
            for event in [
                Event("pull_request", tip, base_ref="main"),
                Event(
                    "merge_group", self.origin.merge(branch, "release"), payload=queued
                ),
                self.push(branch, "refs/heads/main", self.origin.fork_point),
                self.push(branch, "refs/heads/main", self.origin.tip("release")),
                self.push(branch, "refs/heads/topic", self.origin.tip(f"{branch}~1")),
            ]:
                with self.subTest(event):
                    self.expect(self.recipe(event), *verdict)

    def test_without_an_earlier_state_every_violation_fails(self) -> None:
        for event in [
            self.push("good", "refs/heads/main", NO_COMMIT),
            self.push("good", "refs/tags/v2", NO_COMMIT),
            Event("schedule", self.origin.tip("good"), "refs/heads/main"),
        ]:
            with self.subTest(event):
                self.expect(self.recipe(event), 1, "buyer: each customer")

    def test_a_given_baseline_is_fetched(self) -> None:
        event = Event("schedule", self.origin.tip("bad"), "refs/heads/bad")
        for revision in ["origin/main...", "origin/release", "HEAD~22", "v1", "v1..."]:
            with self.subTest(revision):
                job = self.action(event, {"baseline": f"git:{revision}"})
                self.expect(job, *VERDICTS["bad"])

    def test_a_baseline_that_is_absent_is_not_an_empty_one(self) -> None:
        job = self.action(self.pull_request("good"), {"baseline": "git:origin/nil..."})
        self.expect(job, 3, "::warning title=gnd::The baseline could not be fetched")

    def test_a_full_checkout_needs_no_credentials(self) -> None:
        options = {"fetch-depth": 0, "persist-credentials": False}
        checkout = {"uses": "actions/checkout", "with": options}
        job = self.action(self.pull_request("good"), {}, checkout)
        self.expect(job, *VERDICTS["good"])
        self.assertNotIn("could not be fetched", job.log)

    def test_inputs(self) -> None:
        event = self.pull_request("good")
        job = self.action(event, {"baseline": "none", "args": "--verbose\n--strict"})
        self.expect(job, 1, "one_id (passed)")
        inputs = {"working-directory": "tomorrow", "rules": "../gnd.yaml", "args": "."}
        job = self.action(event, inputs | {"baseline": "../yesterday"})
        self.expect(job, *VERDICTS["bad"])
        self.assertIn("file=tomorrow/orders.csv", job.log)

    def test_inputs_are_not_shell(self) -> None:
        event = self.pull_request("good")
        self.expect(self.action(event, {"rules": "$(echo a) b.yaml"}), 3, "$(echo a) b")
        self.expect(self.action(event, {"args": "--threads *"}), 64, "'*'")

    def test_a_wrong_command_line_names_no_reports(self) -> None:
        job = self.action(self.pull_request("good"), {"args": "--no-such-flag"})
        found = [job.outputs[name] for name in ["exit-code", "sarif", "html"]]
        self.assertEqual(found, ["64", "", ""])

    def test_a_failing_check_still_saves_the_build(self) -> None:
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)
        self.expect(self.recipe(self.pull_request("bad")), 1, "Installed package")
        job = self.recipe(self.pull_request("good"))
        self.expect(job, *VERDICTS["good"])
        self.assertNotIn("Installed package", job.log)

    def test_a_gnd_on_the_path(self) -> None:
        *before, _ = load("examples/ci/github-without-action.yml")["jobs"]["gnd"][
            "steps"
        ]
        job = self.action(self.pull_request("good"), {"build": "false"}, *before)
        self.expect(job, *VERDICTS["good"])
        self.assertEqual(list(job.folder.glob("gnd-Linux-*")), [])


class GitLab(Recipe):
    job = load("examples/ci/gitlab-ci.yml")["gnd"]

    def merge_request(self, commit: str, **more: str) -> GitLabJob:
        variables = {
            "CI_PIPELINE_SOURCE": "merge_request_event",
            "CI_MERGE_REQUEST_PROJECT_ID": "1",
            "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "main",
            "CI_MERGE_REQUEST_DIFF_BASE_SHA": self.origin.fork_point,
        }
        return GitLabJob(self.scratch, self.origin, commit).run(
            self.job, variables | more
        )

    def push(self, commit: str, before: str) -> GitLabJob:
        variables = {"CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BEFORE_SHA": before}
        return GitLabJob(self.scratch, self.origin, commit).run(self.job, variables)

    def test_merge_request(self) -> None:
        for branch, verdict in VERDICTS.items():
            self.expect(self.merge_request(self.origin.tip(branch)), *verdict)

    def test_merge_request_in_a_fork_that_lacks_the_target(self) -> None:
        fork = {"CI_PROJECT_ID": "2", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "upstream"}
        for branch, verdict in VERDICTS.items():
            self.expect(self.merge_request(self.origin.tip(branch), **fork), *verdict)

    def test_push(self) -> None:
        for branch, verdict in VERDICTS.items():
            for before in [self.origin.fork_point, self.origin.tip("release")]:
                self.expect(self.push(self.origin.tip(branch), before), *verdict)

    def test_first_push(self) -> None:
        job = self.push(self.origin.tip("good"), NO_COMMIT)
        self.expect(job, 1, "buyer: each customer")

    def test_a_failure_reaches_every_report(self) -> None:
        job = self.merge_request(self.origin.merge("bad", "main"))
        self.expect(job, 1, "new=1 standing=0")
        (issue,) = json.loads(job.uploads["codequality"])
        self.assertEqual(issue["location"]["path"], "orders.csv")
        junit = ElementTree.fromstring(job.uploads["junit"])
        self.assertEqual(len(junit.findall(".//failure")), 1)
        self.assertIn("C9", job.uploads["html"])

    def test_the_script_passes_shellcheck(self) -> None:
        command = ["shellcheck", "--shell=sh", "-"]
        subprocess.run(command, input=script(self.job), text=True, check=True)
