import pytest

from ansible_collections.dms.platform.plugins.module_utils.process import Patience


@pytest.mark.parametrize(("load", "lasts"), [(0.1, 300), (2, 300), (6, 900), (100, 1200)])
def test_limit_stretches_with_the_load_but_not_for_ever(monkeypatch, load, lasts):
    clock = [0]
    monkeypatch.setattr("time.monotonic", lambda: clock[0])
    monkeypatch.setattr("os.getloadavg", lambda: (load, 0, 0))
    monkeypatch.setattr("os.cpu_count", lambda: 2)
    patience = Patience(300)
    clock[0] = lasts - 1
    assert not patience.is_over()
    clock[0] = lasts + 1
    assert patience.is_over()
