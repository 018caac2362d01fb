"""Fencing for two on one keyboard: A, D and S; left, right and down. It knows nothing of evoduel."""

import random
import sys

import pygame

pygame.init()
screen = pygame.display.set_mode((640, 240))
font, clock = pygame.font.Font(None, 36), pygame.time.Clock()
WIND_UP, STRIKE, RECOVER, REACH = 150, 250, 700, 70  # milliseconds after the key; pixels


class Fencer(pygame.sprite.Sprite):
    def __init__(self, x, facing, color, left, right, lunge):
        super().__init__()
        self.image = pygame.Surface((30, 80))
        self.image.fill(color)
        self.rect = self.image.get_rect(midbottom=(x, 200))
        self.facing, self.left, self.right, self.lunge, self.lunged_at = facing, left, right, lunge, -RECOVER

    def since_lunge(self):
        return min(RECOVER, pygame.time.get_ticks() - self.lunged_at)

    def blade(self):
        out = REACH if WIND_UP <= self.since_lunge() < STRIKE else 0
        return pygame.Rect(self.rect.right if self.facing > 0 else self.rect.left - out, 145, out, 4)

    def update(self):
        keys = pygame.key.get_pressed()
        if self.since_lunge() == RECOVER:
            self.rect.x += 4 * (keys[self.right] - keys[self.left])
        self.rect.clamp_ip(screen.get_rect())


def say(text):
    screen.blit(font.render(text, True, "white"), (20, 20))
    pygame.display.flip()


say("Press space")
while not any(event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE for event in pygame.event.get()):
    clock.tick(30)

red = Fencer(random.randint(80, 220), 1, "tomato", pygame.K_a, pygame.K_d, pygame.K_s)
blue = Fencer(random.randint(420, 560), -1, "skyblue", pygame.K_LEFT, pygame.K_RIGHT, pygame.K_DOWN)
fencers, touches, began = pygame.sprite.Group(red, blue), [0, 0], pygame.time.get_ticks()
while True:
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            sys.exit()
        for fencer in fencers:
            if event.type == pygame.KEYDOWN and event.key == fencer.lunge and fencer.since_lunge() == RECOVER:
                fencer.lunged_at = pygame.time.get_ticks()
    fencers.update()
    if red.rect.right > blue.rect.left:
        red.rect.right = blue.rect.left = max(30, min(610, (red.rect.right + blue.rect.left) // 2))
    hits = [red.blade().colliderect(blue.rect), blue.blade().colliderect(red.rect)]
    if any(hits):
        touches = [count + hit for count, hit in zip(touches, hits, strict=True)]
        pygame.time.wait(RECOVER)
        red.rect.centerx, blue.rect.centerx = random.randint(80, 220), random.randint(420, 560)
    seconds = (pygame.time.get_ticks() - began) // 1000
    screen.fill("black")
    fencers.draw(screen)
    for fencer in fencers:
        pygame.draw.rect(screen, "white", fencer.blade())
    say(f"{touches[0]} : {touches[1]}   {seconds} s")
    clock.tick(60)
