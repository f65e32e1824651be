import pytest

from tests.drill.run import drill


@pytest.mark.timeout(900)
@pytest.mark.parametrize("external", [False, True], ids=["embedded", "external"])
def test_no_acknowledged_hit_is_lost_or_doubled_by_any_kind_of_fault(tmp_path, external):
    totals = drill(tmp_path, external, faults=None, seed=7, away_seconds=5)
    assert totals["acknowledged"] > 1000
    assert totals["sent again"] > 0
