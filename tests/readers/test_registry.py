from podfit.model.kinds import KINDS, Role
from podfit.readers.pools.registry import format_of
from podfit.readers.registry import reader_of


def test_every_kind_that_is_read_has_a_reader():
    assert all(reader_of(group, name) for group, name, kind in KINDS if kind.is_read)


def test_every_pool_has_a_format_however_its_version_is_written():
    groups = {group for group, _, kind in KINDS if kind.role is Role.POOL}
    assert all(format_of(group) is format_of(f"{group}/v9") for group in groups)
