"""What `train` does differently when it imitates: ppo goes on from a clone, and is held near it."""

from pathlib import Path

from evo.loading.named import NamedPlayer
from evo.rng import Rng
from evo.store.games import GameLike
from evo.store.players import player_hash
from evo.store.replays import read_replay
from evo.training.config import Config, for_game
from evo.training.imitation.cloning import clone
from evo.training.imitation.recordings import read_recording, replay_paths
from evo.training.methods.ppo.policy import ActorCritic
from evo.training.methods.ppo.settings import PpoSettings
from sims.errors import UserError
from sims.game import Game

# Entropy would pull it towards random play, and large steps would lose the clone before the value is learnt.
_NEAR_THE_CLONE = {
    "method": "ppo", "ppo.anchor": 1.5, "ppo.learning_rate": 0.003, "ppo.entropy": 0.0, "ppo.final_entropy": 0.0,
    "ppo.barrier": 0.0, "ppo.rusher_share": 0.0, "network.memory": 0,
}  # fmt: skip


def recorded_game(path: Path) -> GameLike:
    """Return the game that a recording names, if it does."""
    paths = replay_paths(path)
    return read_replay(paths[0]).game.find(str(paths[0]), None) if paths else None


def imitating(path: Path, config: Config, game: Game) -> tuple[Config, NamedPlayer]:
    """Return the config with its defaults, and the clone to begin from."""
    config = for_game(config, game, _NEAR_THE_CLONE)
    own = config.network
    if not isinstance(config.settings, PpoSettings):
        raise UserError(f"--imitate learns by ppo, not by {config.method}. Leave out --method.")
    if own.memory or own.delay:
        raise UserError("A clone decides from the present observation. Leave out network.memory and network.delay.")
    policy = ActorCritic(game, tuple(own.hidden), own.activation, hold=own.hold, features=own.features_for(game))
    network = clone(policy, read_recording(path, game), config.settings.temperature, Rng(config.seed, "clone"))
    return config, NamedPlayer("the clone", network, player_hash(network))
