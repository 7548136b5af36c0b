"""inventories/lab-full, with Ranger, Atlas 2.4, Hue and NiFi together. The variables are those of their own tests."""

import os

import pytest
from tests.scenarios.catalogue import Catalogue
from tests.scenarios.deployment import REPOSITORY, archive
from tests.scenarios.governed import Files, policy_for
from tests.scenarios.nifi_release import BUILT, nifi_section
from tests.scenarios.people import Sites

RANGER, ATLAS, HUE = (os.environ.get(f"DMSCTL_TEST_{name}") for name in ("RANGER", "ATLAS", "HUE"))

pytestmark = pytest.mark.skipif(not (RANGER and ATLAS and HUE and BUILT), reason="Set the four DMSCTL_TEST_ variables.")


def test_it_passes_its_checks_and_the_catalogue_hides_what_ranger_denies(environment):
    with environment("full", (REPOSITORY / "inventories/lab-full/platform.yml").read_text()) as lab:
        lab.set("ranger/archive", archive(RANGER, "ranger-2.9.0-admin.tar.gz"))
        lab.set("ranger/plugin_archive", archive(RANGER, "ranger-2.9.0-hdfs-plugin.tar.gz"))
        lab.set("atlas/archive", archive(ATLAS))
        lab.set("hue", {"archive": archive(HUE)})
        lab.set("nifi", nifi_section())
        ranger, sites = lab.json("apply", "--verify")["urls"]["ranger"], Sites(lab)
        assert lab.changes("apply") == set()

        files, bence = Files(sites, "ana"), Catalogue(sites, "bence")
        assert files.write("/data/weather/raw/wind-1") and files.write("/data/weather/wind-2")
        bence.finds("wind", "wind-1", "wind-2")
        denial = policy_for("no raw data", "/data/weather/raw", "denyPolicyItems", "bence")
        login = ("admin", lab.secret("ranger/admin-password"))
        assert sites.session().post(f"{ranger}/service/public/v2/api/policy", json=denial, auth=login).ok
        bence.finds("wind", "wind-2")
        assert Files(sites, "bence").read("/data/weather/raw/wind-1") is None
