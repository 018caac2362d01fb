"""A matchbox run that learns from games against a person."""

from pathlib import Path

from evo.engine.arena import Arena
from evo.store.documents import well_formed
from evo.store.runs import Run, check_is_run
from evo.store.writer import RunWriter
from evo.training.config import stored_config
from evo.training.gauntlet import Verdict
from evo.training.method import Context
from evo.training.methods.matchbox import Matchboxes, MatchboxSettings
from evo.training.run_state import RunState
from sims.boardmatch import BoardMatch
from sims.errors import UserError
from sims.game import PLAYING


def teach(run: str | Path | Run, match: BoardMatch, seat: int) -> Run:
    """Add one generation, and one version: the finished `match`, in which the run's matchboxes had `seat`."""
    folder = Path(run)
    check_is_run(folder)
    if match.outcome == PLAYING:
        raise UserError("Matchboxes learn from a finished game, and this one is not over.")
    with RunWriter(folder) as writer, Arena(match.game, workers=1) as arena:
        saved, versions = writer.reopen()
        saved.stamp.load(str(folder), match.game)
        with well_formed(folder):
            config = stored_config(saved.config)
        if not isinstance(config.settings, MatchboxSettings):
            raise UserError(f"Only a matchbox run learns from a person, and '{folder}' is a {config.method} run.")
        method = Matchboxes(Context(arena, config.seed, config.settings, config.network, config.gauntlet, []))
        run_state = RunState(saved, method, writer)
        run_state.restore(versions)
        method.learn(match, seat)
        method.context.generation += 1
        run_state.promote(promoted := method.snapshot())
        run_state.log(method.update(Verdict(promoted)))
        run_state.save()
        return run_state.run
