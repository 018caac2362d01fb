"""A platform brawler. The more you are hit, the further you fly, and whoever leaves the screen loses."""

import math
import random
from dataclasses import dataclass

import pygame

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS, RealTimeGame
from sims.shapes import SEAT, Box, Picture, Text

SCREEN = pygame.Rect(-400, -320, 800, 520)  # y points down, and the stage's top is at 0
STAGE = pygame.Rect(-200, 0, 400, 30)
PLATFORMS = [STAGE, pygame.Rect(-150, -85, 90, 8), pygame.Rect(60, -85, 90, 8)]
GRAVITY, RUN, JUMP, TIME_LIMIT = 1.1, 6, -15, 40 * 30
ATTACKS = {
    "jab": {"windup": 3, "frames": 11, "reach": 30, "damage": 6, "force": 4, "angle": 25},
    "smash": {"windup": 10, "frames": 28, "reach": 48, "damage": 16, "force": 7.5, "angle": 40},
}


@dataclass
class Pad:
    left: bool = False
    right: bool = False
    jump: bool = False
    jab: bool = False
    smash: bool = False


@dataclass
class View:
    me: tuple[float, float, float, float]  # position and velocity
    foe: tuple[float, float, float, float]  # the position is relative to mine
    facing: tuple[int, int]
    damage: tuple[int, int]
    busy: tuple[int, int]  # frames until each of us can act
    jumps: int
    foe_winding_up: bool


class Fighter:
    def __init__(self, x):
        self.rect = pygame.FRect(0, 0, 24, 40)
        self.rect.midbottom = (x, 0)
        self.vx = self.vy = self.damage = self.timer = 0
        self.facing = 1 if x < 0 else -1
        self.state, self.jumps, self.jump_held = "free", 2, False

    def control(self, pad):
        if self.state != "free":
            self.timer -= 1
            self.vx *= 0.97 if self.state == "hurt" else 0.8
            if self.timer <= 0:
                self.state = "free"
        else:
            direction = pad.right - pad.left
            self.facing = direction or self.facing
            self.vx += (direction * RUN - self.vx) * 0.25
            if pad.jump and not self.jump_held and self.jumps:
                self.vy, self.jumps = JUMP, self.jumps - 1
            elif pad.jab or pad.smash:
                self.state = "jab" if pad.jab else "smash"
                self.timer = ATTACKS[self.state]["frames"]
        self.jump_held = pad.jump

    def fall(self):
        feet = self.rect.bottom
        self.vy = min(self.vy + GRAVITY, 14)
        self.rect.move_ip(self.vx, self.vy)
        for platform in PLATFORMS:
            if feet <= platform.top + 0.01 and self.rect.colliderect(platform) and self.vy > 0:
                self.rect.bottom, self.vy, self.jumps = platform.top, 0, 2
                break

    @property
    def until_hit(self):
        attack = ATTACKS.get(self.state)
        return self.timer - attack["frames"] + attack["windup"] if attack else -1

    def hitbox(self):
        if self.until_hit != 0:
            return None
        box = pygame.FRect(0, self.rect.top, ATTACKS[self.state]["reach"], 36)
        box.centerx = self.rect.centerx + self.facing * box.width / 2
        return box

    def launch(self, direction, damage, force, angle, **_):
        self.damage += damage
        speed = force * (1 + self.damage / 60)
        self.vx = direction * speed * math.cos(math.radians(angle))
        self.vy = -speed * math.sin(math.radians(angle))
        self.state, self.timer = "hurt", round(speed * 1.2)


class Brawl:
    def __init__(self):
        self.fighters = [Fighter(side * random.randint(70, 170)) for side in (-1, 1)]
        self.frame = 0


def step(rules, brawl, *pads):
    brawl.frame += 1
    for fighter, pad in zip(brawl.fighters, pads, strict=True):
        fighter.control(pad)
        fighter.fall()
    hits = []
    for attacker, victim in (brawl.fighters, brawl.fighters[::-1]):
        if (box := attacker.hitbox()) and box.colliderect(victim.rect):
            hits.append((victim, attacker.facing, ATTACKS[attacker.state]))
    for victim, direction, attack in hits:
        victim.launch(direction, **attack)
    return brawl


def outcome(rules, brawl):
    match [SCREEN.colliderect(fighter.rect) for fighter in brawl.fighters]:
        case [True, True]:
            return PLAYING if brawl.frame < TIME_LIMIT else DRAW
        case [True, False]:
            return FIRST_WINS
        case [False, True]:
            return SECOND_WINS
    return DRAW


def observe(rules, brawl, seat):
    me, foe = brawl.fighters[seat], brawl.fighters[1 - seat]
    x, y = me.rect.midbottom
    mine, theirs = (x, y, me.vx, me.vy), (foe.rect.centerx - x, foe.rect.bottom - y, foe.vx, foe.vy)
    pairs = (me.facing, foe.facing), (me.damage, foe.damage), (me.timer, foe.timer)
    return View(mine, theirs, *pairs, me.jumps, foe.until_hit > 0)


def rusher(obs):
    """Runs at you and jabs, but will not follow you off the stage."""
    (x, y, _, vy), (dx, dy, *_) = obs.me, obs.foe
    if abs(x) > 180:
        return Pad(left=x > 0, right=x < 0, jump=vy > 2 and y > -30)
    return Pad(left=dx < 0, right=dx > 0, jump=dy < -60 and vy >= 0, jab=abs(dx) < 50 and abs(dy) < 35)


def camper(obs, noise):
    """Keeps to the middle and at arm's length, and smashes whatever comes near."""
    x, (dx, dy, foe_vx, _) = obs.me[0], obs.foe
    if abs(x) > 180:
        return rusher(obs)
    if abs(dy) < 40 and abs(dx + foe_vx * 9) < 50 + 25 * noise:
        return Pad(
            left=dx < 0, right=dx > 0, smash=abs(dx) > 35 or obs.busy[1] > 9, jab=abs(dx) <= 35 and not obs.busy[1]
        )
    post = max(-110, min(110, x + dx - math.copysign(60, dx)))
    return Pad(left=x > post + 15, right=x < post - 15)


def picture(rules, brawl):
    def box(rect, color):
        return Box(rect.centerx, -rect.centery, rect.width, rect.height, color, 4)

    shapes = [box(platform, "#64748b") for platform in PLATFORMS]
    for fighter, color in zip(brawl.fighters, SEAT, strict=True):
        shapes += [
            box(fighter.rect, color),
            Text(fighter.rect.centerx, 14 - fighter.rect.top, f"{fighter.damage}%", 18),
        ]
        if fighter.hitbox():
            shapes.append(box(fighter.hitbox(), "#ffffff88"))
    return Picture(SCREEN.left, -SCREEN.bottom, SCREEN.right, -SCREEN.top, shapes)


GAME = RealTimeGame(
    name="brawler", state=Brawl, observation=View, buttons=Pad, start=lambda rules, seed: Brawl(),
    observe=observe, step=step, outcome=outcome, bots={"rusher": rusher, "camper": camper}, picture=picture,
)  # fmt: skip
