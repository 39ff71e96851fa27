import pytest
from support.disk_order import IN_ORDER, attach_fleet


@pytest.mark.parametrize("seed", range(1, 21))
def test_fifty_machines_are_in_order_every_time(tmp_path, seed):
    assert attach_fleet(tmp_path, seed) == {f"vm-{number}": IN_ORDER for number in range(50)}
