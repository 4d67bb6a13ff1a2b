"""Runs a GitHub workflow's steps, and the action's. Syntax and actions that it does not know are errors."""

import re
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from job import Job, Yaml, load, this_checkout
from origin import CHECKOUT, Origin, git

Context = dict[str, str]
EXPRESSION = re.compile(r"\$\{\{\s*(.*?)\s*\}\}")


@dataclass
class Event:
    name: str
    commit: str
    ref: str = "refs/pull/1/merge"
    base_ref: str = ""
    payload: Context = field(default_factory=dict)


def look_up(name: str, context: Context) -> str:
    if not re.fullmatch(r"(github|inputs|steps)(\.[\w-]+)+", name):
        raise ValueError(f"cannot evaluate {name!r}")
    return context.get(name, "")


def expand(values: Yaml, context: Context) -> Context:
    return {
        name: EXPRESSION.sub(lambda found: look_up(found[1], context), str(value))
        for name, value in values.items()
    }


def should_run(step: Yaml, context: Context, failed: bool) -> bool:
    terms = EXPRESSION.sub(r"\1", step["if"]).split(" && ") if "if" in step else []
    if "!cancelled()" in terms:
        terms.remove("!cancelled()")
    elif failed:
        return False
    pairs = (term.split(" != ") for term in terms)
    return all(f"'{look_up(name, context)}'" != literal for name, literal in pairs)


class GitHubJob(Job):
    def __init__(self, scratch: Path, origin: Origin, event: Event) -> None:
        super().__init__(scratch)
        self.origin, self.event = origin, event
        self.cache = scratch / "cache"
        self.outputs: Context = {}
        self.summary = ""
        self.github = {
            "github.action_path": str(CHECKOUT),
            "github.event.repository.default_branch": "main",
        } | {f"github.event.{name}": value for name, value in event.payload.items()}
        self.env |= {
            "GITHUB_ACTION_PATH": str(CHECKOUT),
            "GITHUB_BASE_REF": event.base_ref,
            "GITHUB_EVENT_NAME": event.name,
            "GITHUB_REF": event.ref,
            "GITHUB_SHA": event.commit,
            "RUNNER_ARCH": "X64",
            "RUNNER_OS": "Linux",
            "RUNNER_TEMP": str(self.folder),
            "CARGO_INSTALL_ROOT": str(self.folder / "cargo"),
        }
        self.add_to_path(self.folder / "cargo/bin")

    def run(self, workflow: Yaml) -> "GitHubJob":
        self.env |= workflow.get("env", {}) | this_checkout()
        self._steps(workflow["jobs"]["gnd"]["steps"], dict(self.github))
        return self

    def _steps(self, steps: list[Yaml], context: Context) -> None:
        for step in steps:
            if not should_run(step, context, failed=self.exit_code != 0):
                continue
            if "run" in step:
                outputs = self._run(step, context)
            else:
                outputs = self._use(step["uses"], expand(step.get("with", {}), context))
            for name, value in outputs.items():
                context[f"steps.{step.get('id')}.outputs.{name}"] = value

    def _run(self, step: Yaml, context: Context) -> Context:
        if "${{" in step["run"]:
            raise ValueError(f"a value must reach a script through env: {step['run']}")
        names = ["GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"]
        output, path, summary = files = [self.folder / name for name in names]
        for file in files:
            file.write_text("")
        env = expand(step.get("env", {}), context) | {f.name: str(f) for f in files}
        folder = expand(step, context).get("working-directory", ".")
        self.shell(step["run"], env, folder)
        for line in path.read_text().splitlines():
            self.add_to_path(line)
        self.summary += summary.read_text()
        return dict(line.split("=", 1) for line in output.read_text().splitlines())

    def _use(self, action: str, given: Context) -> Context:
        match action.partition("@")[0]:
            case "OWNER/gnd":
                return self._gnd(given)
            case "actions/checkout":
                self._checkout(given)
            case "actions/cache/restore":
                if (self.cache / given["key"]).exists():
                    shutil.copytree(self.cache / given["key"], given["path"])
                    return {"cache-hit": "true"}
            case "actions/cache/save":
                shutil.copytree(given["path"], self.cache / given["key"])
            case "actions/upload-artifact":
                self.uploads["html"] = Path(given["path"]).read_text()
            case "github/codeql-action/upload-sarif":
                self.uploads["sarif"] = Path(given["sarif_file"]).read_text()
            case _:
                raise ValueError(f"no stand-in for {action}")
        return {}

    def _checkout(self, given: Context) -> None:
        depth = int(given.get("fetch-depth", "1"))
        branches = [] if depth else ["+refs/heads/*:refs/remotes/origin/*"]
        self.origin.check_out(self.workspace, self.event.commit, depth, *branches)
        if given.get("persist-credentials") == "False":
            git(
                self.workspace, "remote", "set-url", "origin", str(self.folder / "gone")
            )

    def _gnd(self, given: Context) -> Context:
        action = load("action.yml")
        context = self.github | {
            f"inputs.{name}": given.get(name, about["default"])
            for name, about in action["inputs"].items()
        }
        self._steps(action["runs"]["steps"], context)
        values = {name: about["value"] for name, about in action["outputs"].items()}
        self.outputs = expand(values, context)
        return self.outputs
