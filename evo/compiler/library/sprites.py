"""`pygame.sprite` as containers. A group keeps its sprites in the order in which they were added."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from evo.compiler.library.rects import Rectangle

Sprites: TypeAlias = "Sprite | Iterable[Sprites]"
Groups: TypeAlias = "Group | Iterable[Groups]"


class Sprite:
    # The real ones are None at first. Here they are unset, so that a `rect` has one type.
    rect: Rectangle
    radius: float

    def __init__(self, *groups: Groups) -> None:
        self._member_of: list[Group] = []
        for group in groups:
            _join(self, group)

    def add(self, *groups: Groups) -> None:
        for group in groups:
            _join(self, group)

    def remove(self, *groups: "Group") -> None:
        for group in groups:
            group._drop(self)

    def kill(self) -> None:
        while self._member_of:
            self._member_of[-1]._drop(self)

    def alive(self) -> bool:
        return len(self._member_of) > 0

    def groups(self) -> list["Group"]:
        return list(self._member_of)

    def update(self, *args: object) -> None:
        pass


def _join(sprite: Sprite, groups: Groups) -> None:
    if isinstance(groups, Group):
        groups._take(sprite)
    else:
        for group in groups:
            _join(sprite, group)


class Group:
    def __init__(self, *sprites: Sprites) -> None:
        self._members: list[Sprite] = []
        self.add(*sprites)

    def _holds(self, sprite: Sprite) -> bool:
        return any(group is self for group in sprite._member_of)

    def _take(self, sprite: Sprite) -> None:
        if not self._holds(sprite):
            self._members.append(sprite)
            sprite._member_of.append(self)

    def _drop(self, sprite: Sprite) -> None:
        self._members = [member for member in self._members if member is not sprite]
        sprite._member_of = [group for group in sprite._member_of if group is not self]

    def add(self, *sprites: Sprites) -> None:
        for given in sprites:
            if isinstance(given, Sprite):
                self._take(given)
            else:
                for sprite in given:
                    self.add(sprite)

    def remove(self, *sprites: Sprites) -> None:
        for given in sprites:
            if isinstance(given, Sprite):
                self._drop(given)
            else:
                for sprite in given:
                    self.remove(sprite)

    def has(self, sprite: Sprite) -> bool:
        return self._holds(sprite)

    __contains__ = has

    def sprites(self) -> list[Sprite]:
        return list(self._members)

    def __iter__(self) -> Iterator[Sprite]:
        return iter(self.sprites())

    def __len__(self) -> int:
        return len(self._members)

    def __bool__(self) -> bool:
        return len(self._members) > 0

    def copy(self) -> "Group":
        return Group(self._members)

    def empty(self) -> None:
        for sprite in self.sprites():
            self._drop(sprite)

    def update(self, *args: object) -> None:
        for sprite in self.sprites():
            sprite.update(*args)


class GroupSingle(Group):
    def __init__(self, sprite: Sprite | None = None) -> None:
        super().__init__()
        if sprite is not None:
            self._take(sprite)

    def _take(self, sprite: Sprite) -> None:
        if not self._holds(sprite):
            self.empty()
            super()._take(sprite)

    @property
    def sprite(self) -> Sprite | None:
        return self._members[0] if self._members else None

    @sprite.setter
    def sprite(self, sprite: Sprite) -> None:
        self.empty()
        self._take(sprite)

    def copy(self) -> "GroupSingle":
        return GroupSingle(self.sprite)


Collided = Callable[[Sprite, Sprite], bool] | None


def collide_rect(left: Sprite, right: Sprite) -> bool:
    return left.rect.colliderect(right.rect)


def collide_circle(left: Sprite, right: Sprite) -> bool:
    """For sprites that have a `radius`."""
    across, down = left.rect.centerx - right.rect.centerx, left.rect.centery - right.rect.centery
    return across**2 + down**2 <= (left.radius + right.radius) ** 2


def spritecollideany(sprite: Sprite, group: Iterable[Sprite], collided: Collided = None) -> Sprite | None:
    for other in group:
        if collide_rect(sprite, other) if collided is None else collided(sprite, other):
            return other
    return None


def spritecollide(sprite: Sprite, group: Iterable[Sprite], dokill: bool, collided: Collided = None) -> list[Sprite]:
    hits = [other for other in group if (collide_rect(sprite, other) if collided is None else collided(sprite, other))]
    if dokill:
        for other in hits:
            other.kill()
    return hits


def groupcollide(
    groupa: Iterable[Sprite], groupb: Iterable[Sprite], dokilla: bool, dokillb: bool, collided: Collided = None
) -> dict[Sprite, list[Sprite]]:
    hits = {}
    for sprite in groupa:
        others = spritecollide(sprite, groupb, dokillb, collided)
        if others:
            hits[sprite] = others
    if dokilla:
        for sprite in hits:
            sprite.kill()
    return hits


MODELS = {
    f"pygame.sprite.{model.__name__}": model
    for model in (
        Sprite,
        Group,
        GroupSingle,
        collide_rect,
        collide_circle,
        spritecollide,
        spritecollideany,
        groupcollide,
    )
}
