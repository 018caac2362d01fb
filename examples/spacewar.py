"""Two ships, a sun that pulls on them, and drifting rocks. Written with pygame's sprites, on a screen that wraps."""

import random
from dataclasses import dataclass

import pygame
from pygame.math import Vector2

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.shapes import SEAT, Circle, Line, Picture, Text

SIZE, FRAMES, TOP_SPEED, SHOT_SPEED = 600, 1200, 7, 12
CENTRE = Vector2(SIZE / 2, SIZE / 2)


class Body(pygame.sprite.Sprite):
    def __init__(self, pos, vel, radius, *groups):
        super().__init__(*groups)
        self.pos, self.vel, self.radius = Vector2(pos), Vector2(vel), radius
        self.image = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
        pygame.draw.circle(self.image, "white", (radius, radius), radius)
        self.rect = self.image.get_rect(center=pos)

    def update(self):
        self.pos += self.vel
        self.pos.x %= SIZE
        self.pos.y %= SIZE
        self.rect.center = round(self.pos.x), round(self.pos.y)

    def offset(self, point):
        """The shortest way there, which may cross an edge."""
        return Vector2(
            [(there - here + SIZE / 2) % SIZE - SIZE / 2 for here, there in zip(self.pos, point, strict=True)]
        )


class Torpedo(Body):
    def __init__(self, ship, *groups):
        super().__init__(ship.pos + ship.nose * 14, ship.vel + ship.nose * SHOT_SPEED, 3, *groups)
        self.fuel = 22

    def update(self):
        super().update()
        self.fuel -= 1
        if not self.fuel:
            self.kill()


class Rock(Body):
    def split(self):
        if self.radius > 12:
            for angle in (-50, 50):
                Rock(self.pos, self.vel.rotate(angle) * 1.3, self.radius // 2, *self.groups())
        self.kill()


class Ship(Body):
    def __init__(self, angle, space):
        out = Vector2(1, 0).rotate(angle)
        super().__init__(CENTRE + 200 * out, out.rotate(90) * 2, 14, space.everything)
        self.space, self.angle, self.shields, self.reload = space, random.randrange(360), 3, 0
        self.torpedoes = pygame.sprite.Group()

    @property
    def nose(self):
        return Vector2(1, 0).rotate(self.angle)

    def steer(self, keys):
        self.angle = (self.angle + 8 * (keys.left - keys.right)) % 360
        pull = CENTRE - self.pos
        if pull.length_squared() > 0:
            pull.scale_to_length(min(0.25, 800 / pull.length_squared()))
        self.vel += pull + self.nose * (0.3 if keys.thrust else 0)
        if self.vel.length() > TOP_SPEED:
            self.vel.scale_to_length(TOP_SPEED)
        self.reload -= self.reload > 0
        if keys.fire and self.reload == 0:
            Torpedo(self, self.torpedoes, self.space.everything)
            self.reload = 14


class Space:
    def __init__(self):
        self.everything, self.rocks, self.frame = pygame.sprite.Group(), pygame.sprite.Group(), 0
        self.sun = Body(CENTRE, (0, 0), 22)
        angle = random.uniform(0, 360)
        self.ships = [Ship(angle, self), Ship(angle + 180, self)]
        for side in (90, 270):
            drift = Vector2(random.gauss(0, 1), random.gauss(0, 1))
            Rock(CENTRE + Vector2(240, 0).rotate(angle + side), drift, 24, self.rocks, self.everything)

    def update(self, *keys):
        self.frame += 1
        for ship, pressed in zip(self.ships, keys, strict=True):
            ship.steer(pressed)
        self.everything.update()
        for ship, foe in zip(self.ships, reversed(self.ships), strict=True):
            for rock in pygame.sprite.groupcollide(self.rocks, ship.torpedoes, False, True):
                rock.split()
            for harmful in (foe.torpedoes, self.rocks):
                ship.shields -= len(pygame.sprite.spritecollide(ship, harmful, True, pygame.sprite.collide_circle))
            if pygame.sprite.collide_circle(ship, self.sun):
                ship.shields = 0
        return self


@dataclass
class Keys:
    left: bool
    right: bool
    thrust: bool
    fire: bool


@dataclass
class Blip:  # as the pilot sees it: x is ahead, and y is to the left
    x: float = 0
    y: float = 0
    vx: float = 0
    vy: float = 0


@dataclass
class Radar:
    foe: Blip
    sun: Blip
    rock: Blip
    torpedo: Blip
    foe_nose: tuple[float, float]
    shields: tuple[int, int]
    reload: int


def observe(rules, space, seat):
    me, foe = space.ships[seat], space.ships[1 - seat]

    def nearest(bodies):
        if not bodies:
            return Blip()
        body = min(bodies, key=lambda body: me.offset(body.pos).length())
        return Blip(*me.offset(body.pos).rotate(-me.angle), *(body.vel - me.vel).rotate(-me.angle))

    blips = map(nearest, ([foe], [space.sun], space.rocks.sprites(), foe.torpedoes.sprites()))
    return Radar(*blips, tuple(foe.nose.rotate(-me.angle)), (me.shields, foe.shields), me.reload)


def outcome(rules, space):
    first, second = (ship.shields > 0 for ship in space.ships)
    if first and second:
        return PLAYING if space.frame < FRAMES else DRAW
    return FIRST_WINS if first else SECOND_WINS if second else DRAW


def fly(obs, aim, thrust):
    sun, drift = Vector2(obs.sun.x, obs.sun.y), -Vector2(obs.sun.vx, obs.sun.vy)
    if sun.length() < 170 and sun.dot(drift) > 0 and abs(drift.normalize().cross(sun)) < 65:
        _, angle = sun.rotate(-110 if drift.cross(sun) > 0 else 110).as_polar()  # swerve
        return Keys(angle > 4, angle < -4, abs(angle) < 60, False)
    distance, angle = aim.as_polar()
    return Keys(angle > 4, angle < -4, thrust and abs(angle) < 30, abs(angle) < 12 and distance < 280)


def rusher(obs):
    """Flies straight at you, and fires."""
    return fly(obs, Vector2(obs.foe.x, obs.foe.y), True)


def sniper(obs):
    """Coasts, and aims where you will be."""
    foe = Vector2(obs.foe.x, obs.foe.y)
    return fly(obs, foe + Vector2(obs.foe.vx, obs.foe.vy) * foe.length() / SHOT_SPEED, foe.length() > 330)


def picture(rules, space):
    shapes = [Circle(*CENTRE, space.sun.radius, "#fde047"), *(Circle(*r.pos, r.radius, "#78716c") for r in space.rocks)]
    for ship, color in zip(space.ships, SEAT, strict=True):
        shapes += [Circle(*body.pos, body.radius, color) for body in (ship, *ship.torpedoes)]
        shapes += [
            Line(*ship.pos, *(ship.pos + ship.nose * 22), 4),
            Text(*(ship.pos + Vector2(0, 32)), str(ship.shields), 18),
        ]
    return Picture(0, 0, SIZE, SIZE, shapes)


GAME = RealTimeGame(
    name="spacewar", state=Space, observation=Radar, buttons=Keys, start=lambda rules, seed: Space(), observe=observe,
    step=lambda rules, space, first, second: space.update(first, second), outcome=outcome,
    bots={"rusher": rusher, "sniper": sniper}, picture=picture,
)  # fmt: skip
