"""Each expression runs on the models and on pygame, with the same random numbers."""

import random

import pytest

from evo.compiler.library import rects, sprites, surfaces, vectors

pygame = pytest.importorskip("pygame")

VECTOR_CODE = """
V(); V(a); V((a, b)); V([a, b]); V(u); u.copy(); +u; -u; bool(u); len(u); u[0], u[-1], u[1]; u[2]; u.xy; u.angle
u + v; u + (a, b); (a, b) + u; u - v; [a, b] - u; u * a; a * u; u * v; u / a; u // a; u + a
u == v; u != v; u == u + (1e-7, 0); u == u + (0, 2e-6); u == None; u == (u.x, u.y)
u.__iadd__(v) is u; u.__isub__((a, b)) is u; u.__imul__(a) is u; u.__itruediv__(a) is u; u.__ifloordiv__(a) is u
u.dot(v); u.cross(v); u.length(); u.magnitude_squared(); u.distance_to(v); u.distance_squared_to((a, b))
u.normalize(); u.normalize_ip(); u.is_normalized(); u.scale_to_length(a); u.angle_to(v); u.as_polar()
u.clamp_magnitude(a); u.clamp_magnitude(a, b); u.clamp_magnitude_ip(a); u.move_towards(v, a); u.move_towards_ip(v, a)
u.lerp(v, a / 9); u.reflect(v); u.reflect_ip((a, b)); u.project(v); u.from_polar((a, b)); u.update(a, b); u.update(v)
u.rotate(a); u.rotate(a * 45); u.rotate(a * 90 - 1e-5); u.rotate_ip(a * 30); u.rotate_rad(a); u.rotate_rad_ip(a)
setattr(u, 'x', a); setattr(u, 'y', a); setattr(u, 'xy', (a, b)); u.__setitem__(-1, a); u.__setitem__(0, a)
clamp(a, b, 5); lerp(a, b, u.x / 9); lerp(a, b, u.x, False)
"""
RECT_CODE = """
R(); R(r); R((a, b), v); R((a, b, 3, 4.5)); R([a, b, a, b]); Other(r); r.copy(); bool(r); len(r); r[0], r[-1]
r == s; r != s; r == tuple(r); r == None; r.update(s); r.normalize(); r.move(a, b); r.move(v); r.move_to(center=v)
r.move_ip((a, b))
r.inflate(a, b); r.inflate_ip(v); r.clamp(s); r.clamp_ip(s); r.union(s); r.union_ip(s); r.clip(s); r.clip(Other(s))
r.contains(s); r.inflate(9, 9).contains(s); r.collidepoint(a, b); r.collidepoint(v); r.colliderect(s)
r.colliderect(a, b, 5, 5); r.colliderect(Other(s)); r.collidelist([s, (a, b, 9, 9)]); r.collidelistall([s, r, s])
R(a, b, 9, 12.5).clipline(u * 3, v * 3); R(0, 0, abs(a), abs(b)).clipline(*u, *v); R(-3, -2, 6, 5).clipline((u, v))
"""
NUMBERS = "x y w h width height left right top bottom centerx centery"
POINTS = "size topleft midtop topright midleft center midright bottomleft midbottom bottomright"
RECT_CODE += "".join(f"r.{name}; setattr(r, '{name}', a)\n" for name in NUMBERS.split())
RECT_CODE += "".join(f"r.{name}; setattr(r, '{name}', v)\n" for name in POINTS.split())


def number(draws):
    return draws.choice([draws.randint(-9, 9), draws.randint(-2, 2) / 2, draws.uniform(-9, 9), draws.uniform(0, 9)])


def plain(value):
    if isinstance(value, (tuple, list)):
        return [plain(item) for item in value]
    return (type(value).__name__, *value) if hasattr(value, "__iter__") else value


def result(code, numbers, math, rect, other):
    a, b, *rest = numbers
    made = {"u": math.Vector2(*rest[:2]), "v": math.Vector2(*rest[2:4]), "r": rect(*rest[4:8]), "s": rect(*rest[8:])}
    names = {"V": math.Vector2, "R": rect, "Other": other, "clamp": math.clamp, "lerp": math.lerp, "a": a, "b": b}
    try:
        return repr(plain([eval(code, names | made), *made.values()]))
    except (ValueError, TypeError, IndexError, ZeroDivisionError) as error:
        return type(error)


@pytest.mark.parametrize(
    ("lines", "kind", "other"),
    [(VECTOR_CODE, "Rect", "FRect"), (RECT_CODE, "Rect", "FRect"), (RECT_CODE, "FRect", "Rect")],
    ids=["Vector2", "Rect", "FRect"],
)
def test_geometry_has_the_bits_of_pygame(lines, kind, other, rounds=60):
    draws = random.Random(0)
    cases = [[number(draws) for _ in range(14)] for _ in range(rounds)]
    for line in lines.strip().replace("\n", "; ").split("; "):
        code = compile(line, line, "eval")
        for numbers in cases:
            model = result(code, numbers, vectors, getattr(rects, kind), getattr(rects, other))
            real = result(code, numbers, pygame.math, getattr(pygame, kind), getattr(pygame, other))
            assert model == real, (line, numbers)


def test_a_rect_too_large_for_c_is_left_to_cpython():
    with pytest.raises(NotImplementedError):
        rects.Rect(0, 0, 1, 1).move(2**31, 0)


def test_a_surface_has_the_size_that_pygame_gives_it():
    draws = random.Random(0)
    for _ in range(200):
        size, angle = (draws.randint(0, 30), draws.uniform(0, 30)), number(draws) * 45
        model, real = (
            surfaces.rotate(surfaces.Surface(size), angle),
            pygame.transform.rotate(pygame.Surface(size), angle),
        )
        assert tuple(model.get_rect(center=size)) == tuple(real.get_rect(center=size))
        assert surfaces.scale(model, size).get_size() == pygame.transform.scale(real, size).get_size()


def sprite_story(module, rect, seed):
    class Thing(module.Sprite):
        def __init__(self, name):
            super().__init__(*draws.sample(groups, draws.randint(0, 2)))
            self.name, self.radius, self.rect = name, name % 4, rect(draws.randint(0, 12), draws.randint(0, 12), 5, 5)

        def update(self, by):
            self.rect.x += by
            if self.rect.x % 5 == 0:
                self.kill()

    def named(value):
        if isinstance(value, dict):
            return named(list(value.items()))
        return [named(item) for item in value] if isinstance(value, (list, tuple)) else getattr(value, "name", value)

    draws, groups = random.Random(seed), [module.Group(), module.Group(), module.GroupSingle()]
    things = [Thing(name) for name in range(8)]
    moves = [
        lambda a, b, g, h: g.add(a, [b, things[:3]]),
        lambda a, b, g, h: (a.add([g, h]), b.add(g), g.add(h)),
        lambda a, b, g, h: (g.remove(a, [b]), a.remove(h)),
        lambda a, b, g, h: (a.kill(), g.update(1)),
        lambda a, b, g, h: (a in g, g.has(b), len(g), bool(g), a.alive(), len(h)),
        lambda a, b, g, h: (groups[2].sprite, setattr(groups[2], "sprite", a), h.empty()),
        lambda a, b, g, h: module.spritecollide(a, g, b.name % 2),
        lambda a, b, g, h: (module.spritecollideany(a, g), module.spritecollideany(a, g, module.collide_circle)),
        lambda a, b, g, h: module.groupcollide(g, h, a.name % 2, b.name % 2),
    ]
    for _ in range(1000):
        answer = draws.choice(moves)(*draws.choices(things, k=2), *draws.choices(groups, k=2))
        yield named([answer, *map(list, groups)]), [[groups.index(g) for g in thing.groups()] for thing in things]


def test_sprites_and_groups_act_as_those_of_pygame():
    assert list(sprite_story(sprites, rects.Rect, 0)) == list(sprite_story(pygame.sprite, pygame.Rect, 0))
