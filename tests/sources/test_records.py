import pickle
from dataclasses import FrozenInstanceError, field, replace

import pytest

from podfit.model.location import NOWHERE
from podfit.model.records import record


@record
class Point:
    x: int
    tags: tuple = field(default_factory=tuple)
    note: str = field(default="", compare=False)


@record(eq=False)
class Thing:
    names: list = field(default_factory=list)


def test_a_record_behaves_as_a_frozen_dataclass():
    point = Point(1, note="a")
    assert repr(point) == "Point(x=1, tags=(), note='a')"
    assert {point, Point(1, (), "b"), pickle.loads(pickle.dumps(point))} == {point}
    assert replace(point, x=2) == Point(2) != point != (1, ())
    with pytest.raises(FrozenInstanceError):
        point.x = 2
    with pytest.raises(TypeError, match=r"Point\.__init__\(\) missing 1 required positional argument: 'x'"):
        Point()


def test_without_eq_each_is_its_own():
    assert Thing() != Thing()
    assert Thing().names is not Thing().names


def test_nowhere_stays_itself_in_the_cache():
    assert pickle.loads(pickle.dumps(NOWHERE)) is NOWHERE
    assert pickle.loads(pickle.dumps(NOWHERE.child("a"))).origin is NOWHERE.origin
