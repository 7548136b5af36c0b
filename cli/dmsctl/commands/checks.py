"""verify: runs the shipped testinfra checks."""

import contextlib
import os
import sys
from typing import Any

import pytest
from rich.console import Console
from rich.text import Text

from dmsctl.collection import COLLECTION
from dmsctl.commands.output import counted, messages, print_json, results
from dmsctl.environment import Environment
from dmsctl.errors import Failure, NotBuilt
from dmsctl.secrets.store import SecretStore


def verify(environment: Environment, as_json: bool, verbosity: int) -> int:
    checks = run_checks(environment, verbosity, messages if as_json else results)
    if as_json:
        print_json({"checks": checks})
    return int(any(check["outcome"] != "passed" for check in checks))


def run_checks(environment: Environment, verbosity: int, console: Console) -> list[dict[str, Any]]:
    if not (environment.topology.hosts and SecretStore(environment).read().get("ca/certificate")):
        raise NotBuilt("verify", environment.handle)
    reporter, folder = _Reporter(console), COLLECTION / "checks"
    os.environ["DMSCTL_ENV"] = str(environment.folder.resolve())
    os.environ.pop("PYTEST_ADDOPTS", None)
    options = [
        "--config-file",
        os.devnull,
        f"--rootdir={folder}",
        f"--confcutdir={folder}",
        "--disable-plugin-autoload",
    ]
    # Longer tracebacks print arguments, and those may be secrets.
    options += ["-p", "no:cacheprovider", *(["-v", "--tb=short"] if verbosity else ["-p", "no:terminal"])]
    with contextlib.redirect_stdout(sys.stderr) if verbosity else contextlib.nullcontext():
        code = pytest.main([*options, "--capture=no", str(folder)], plugins=[reporter])
    if code not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
        raise Failure(f"The checks could not run ({code!r}).\n  -v shows why.")
    checks = list(reporter.checks.values())
    failed = sum(check["outcome"] != "passed" for check in checks)
    console.print(
        f"{failed} of {counted(len(checks), 'check')} failed." if failed else f"All {len(checks)} checks passed.",
        style="bold",
    )
    return checks


class _Reporter:
    def __init__(self, console: Console) -> None:
        self.console = console
        self.checks: dict[str, dict[str, Any]] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        file, _, test = report.nodeid.partition("::")
        name = f"{file.removeprefix('test_').removesuffix('.py')}: {test.removeprefix('test_').replace('_', ' ')}"
        check = self.checks.setdefault(name, {"name": name, "outcome": "passed"})
        if not report.passed and check["outcome"] == "passed":
            crash = getattr(report.longrepr, "reprcrash", None)
            check |= {"outcome": report.outcome, "cause": crash.message if crash else str(report.longrepr)}
        if report.when == "teardown":
            mark = ("✓ ", "green") if check["outcome"] == "passed" else ("✗ ", "red")
            self.console.print(Text.assemble(mark, name))
            for line in check.get("cause", "").splitlines()[:8]:
                self.console.print(f"    {line[:300]}")
