import pytest
from tests.scenarios.deployment import REPOSITORY, run

SCENARIOS = sorted(file.parent for file in REPOSITORY.glob("molecule/*/molecule.yml"))


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda folder: folder.name)
def test_stack_converges_twice_and_passes_its_checks(scenario):
    try:
        run("molecule", "test", "--scenario-name", scenario.name, cwd=REPOSITORY)
    finally:
        run("dmsctl", "destroy", "-e", scenario, "--yes")
        for made in ("environment.id", "secrets.vault"):  # their key is in a temporary folder
            (scenario / made).unlink(missing_ok=True)
