"""All that it takes to train an opponent for `main.py`, which is not edited: evoduel train --game duel.py."""

from dataclasses import dataclass

import pygame

from sims import DRAW, FIRST_WINS, PLAYING, SECOND_WINS
from sims.outside import from_pygame


@dataclass
class View:
    gap: int
    room: int
    since_lunge: int
    foe_since_lunge: int
    lead: int


def observe(script, seat):
    me, foe = (script.red, script.blue) if seat == 0 else (script.blue, script.red)
    room = 640 - me.rect.right if seat else me.rect.left
    return View(
        abs(foe.rect.x - me.rect.x),
        room,
        me.since_lunge(),
        foe.since_lunge(),
        script.touches[seat] - script.touches[1 - seat],
    )


def outcome(script):
    a, b = script.touches
    if max(a, b) < 3 and script.seconds < 20:
        return PLAYING
    return DRAW if a == b else FIRST_WINS if a > b else SECOND_WINS


def eager(obs):
    """Walk in, and lunge as soon as it would reach."""
    return obs.gap >= 100, False, obs.gap < 100 and obs.since_lunge == 700


GAME = from_pygame(
    "main.py",
    name="fencing",
    observation=View,
    observe=observe,
    outcome=outcome,
    begin=[pygame.K_SPACE],
    bots={"eager": eager},
    keys=(
        {"forward": pygame.K_d, "back": pygame.K_a, "lunge": pygame.K_s},
        {"forward": pygame.K_LEFT, "back": pygame.K_RIGHT, "lunge": pygame.K_DOWN},
    ),
)
