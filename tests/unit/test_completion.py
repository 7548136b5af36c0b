import subprocess

import pytest

FILE = """\
domain: a.test
hosts:
  web: {services: [ckan]}
  nn: {services: [namenode, kerberos, keycloak]}
  dn: {services: [datanode], count: 2}
users: {ana: }
"""


def offered(line):
    """Through the function that dmsctl gives bash, called as bash calls it."""
    script = """eval "$(_DMSCTL_COMPLETE=source_bash dmsctl)"
        COMP_WORDS=(dmsctl "$@") COMP_CWORD=$#; _dmsctl_completion dmsctl; echo "${COMPREPLY[*]}" """
    done = subprocess.run(["bash", "-c", script, "bash", *line.split(" ")], capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("re", ["restart", "restore", "rebuild", "restic"]),
        ("plan --ex", ["--exit-code"]),
        ("plan -e ", ["other", "trial"]),
        ("ssh -e trial ", ["dn-1", "dn-2", "nn", "web"]),
        ("logs -e trial hdfs-d", ["hdfs-datanode"]),
        ("restart -e trial datanode --host d", ["dn-1", "dn-2"]),
        ("apply --tags host,ck", ["host,ckan"]),
        ("leaver -e trial ", ["ana"]),
        ("ssh -e other ", []),
    ],
)
def test_tab_offers_what_fits_and_a_broken_file_stays_silent(write, line, expected):
    folder = write(FILE).folder
    (other := folder.with_name("other")).mkdir()
    (other / "platform.yml").write_text("hosts: [")
    assert offered(line) == expected
    assert [file.name for file in folder.iterdir()] == ["platform.yml"]


def test_environment_can_come_from_the_variable(write, monkeypatch):
    folder = write(FILE).folder
    monkeypatch.setenv("DMSCTL_ENV", str(folder.rename("elsewhere")))
    assert offered("rebuild w") == ["web"]
