"""Disjoint sets of tellings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from trainhouse.matching.tellings import Told


class Partition:
    def __init__(self, tellings: list[Told]) -> None:
        self._order = {told: index for index, told in enumerate(tellings)}
        self._members = {told: [told] for told in tellings}

    def members(self, told: Told) -> list[Told]:
        return self._members[told]

    def together(self, one: Told, other: Told) -> bool:
        return self._members[one] is self._members[other]

    def join(self, one: Told, *others: Told) -> None:
        for other in others:
            if not self.together(one, other):
                smaller, larger = sorted((self._members[one], self._members[other]), key=len)
                larger += smaller
                for member in smaller:
                    self._members[member] = larger

    def sets(self) -> list[list[Told]]:
        distinct = {id(members): members for members in self._members.values()}
        return [sorted(members, key=self._order.__getitem__) for members in distinct.values()]


def grouped(tellings: Iterable[Told], key: Callable[[Told], Hashable]) -> dict[Hashable, list[Told]]:
    """Tellings by key, leaving out those whose key is None."""
    groups = defaultdict(list)
    for told in tellings:
        if (value := key(told)) is not None:
            groups[value].append(told)
    return dict(groups)
