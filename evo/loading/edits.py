"""Fitting a trained player to a game that has changed since: inputs and outputs are matched by name."""

from collections.abc import Sequence
from dataclasses import replace

from evo.loading.named import NamedPlayer
from evo.loading.specs import without_options
from evo.nets.network import Network
from evo.nets.rewiring import InputSource, OutputSource, rewired
from evo.players.handicap import Handicapped, unhandicapped
from evo.store.commands import game_flag, train_from
from evo.store.games import Signature
from sims.controls import Kind
from sims.errors import UserError
from sims.game import Game

_SEATS = ("first.", "second.")
_RARELY = 5.0  # how many temperatures a new output starts below the others, so that it is seldom drawn
_AXIS_NOISE = 0.1


def fitted(named: NamedPlayer, game: Game, *, for_training: bool) -> tuple[NamedPlayer, str]:
    """Return the player for this game, and what the user should hear about it, if anything.

    A player that has lost an observation or a control is refused, unless it is about to be trained again.
    """
    old, new = named.stamp, named.saved(game).game
    if old is None or not (old.edited(game) or old.signature not in (None, new.signature)):
        return named, ""
    told = f"was trained before {new.file_name or game.name} changed."
    player, network = named.player, unhandicapped(named.player)
    if isinstance(network, Network) and new.signature:
        if old.signature is None:
            _check_counts(named, network, game)
            told += (
                " It was saved without the names of its observations and controls, so they are matched by position. "
                "If one was added, removed or moved, it plays wrongly."
            )
        elif old.signature != new.signature:
            network, changes = _matched(named, network, old.signature, new.signature, game, for_training)
            player = replace(player, player=network) if isinstance(player, Handicapped) else network
            named, told = replace(named, learner=None), told + changes  # That state fits the old inputs only.
    return replace(named, player=player, stamp=new, game=game), told


def _check_counts(named: NamedPlayer, network: Network, game: Game) -> None:
    if not network.topology.fits(game):
        raise UserError(
            f"'{named.name}' has {network.topology.inputs} inputs and {network.topology.actions} outputs, and "
            f"{game.name} now has {game.inputs} and {game.outputs}. It was saved without their names, so they cannot "
            "be matched. Undo the change, and save it again with evo.save(player, file, game=...), which adds them."
        )


def _matched(
    named: NamedPlayer, network: Network, old: Signature, new: Signature, game: Game, for_training: bool
) -> tuple[Network, str]:
    topology = network.topology
    if topology.inputs - topology.memory - len(old.inputs) not in (0, 1) or topology.actions != len(old.outputs):
        raise UserError(f"'{named.name}' does not have the inputs and outputs that its file names.")
    old_inputs, new_inputs = ([(each.name, Kind.AXIS) for each in side.inputs] for side in (old, new))
    old_outputs, new_outputs = ([(each.name, each.kind) for each in side.outputs] for side in (old, new))
    inputs, input_changes = _match(old_inputs, new_inputs)
    outputs, output_changes = _match(old_outputs, new_outputs)
    changes = {key: [*names, *output_changes[key]] for key, names in input_changes.items()}
    if (lost := changes["Gone"] + changes["Taken as renamed"]) and not for_training:
        raise UserError(
            f"'{named.name}' needs what {game.name} no longer has: {_listed([name.split()[0] for name in lost])}. Undo "
            f"that change, or keep the rest in a new run: {train_from(without_options(named.name), game_flag(game))}"
        )
    sources = [
        None if at is None else InputSource(at, old.inputs[at].scale / each.scale if each.scale else 1.0)
        for at, each in zip(inputs, new.inputs, strict=True)
    ]
    told = " Its observations and controls are matched by name."
    told += "".join(f" {key}: {_listed(names)}." for key, names in changes.items() if names)
    if not _same_mirror(old, new, inputs, outputs):
        told += " The mirror has changed too, so it may play worse on one side."
    return rewired(network, len(old.inputs), sources, _output_sources(network, outputs, game, for_training)), told


def _match(
    old: Sequence[tuple[str, Kind]], new: Sequence[tuple[str, Kind]]
) -> tuple[list[int | None], dict[str, list[str]]]:
    """Return the old position of each new name, and the names that changed, by what became of them."""
    positions = {key: at for at, key in enumerate(old)}
    found = [
        next((positions[n, kind] for n in _earlier_names(name, kind) if (n, kind) in positions), None)
        for name, kind in new
    ]
    renamed = []
    for at, ((old_name, old_kind), (name, kind)) in enumerate(
        zip(old, new, strict=True) if len(old) == len(new) else ()
    ):
        if found[at] is None and at not in found and kind == old_kind:
            found[at] = at
            renamed.append(f"{old_name} to {name}")
    return found, {
        "New, and unused so far": [name for (name, _), at in zip(new, found, strict=True) if at is None],
        "Gone": [name for at, (name, _) in enumerate(old) if at not in found],
        "Taken as renamed": renamed,
    }


def _earlier_names(name: str, kind: Kind) -> list[str]:
    """Return the name, then what it was before the seats came to differ, and before a lone Enum became a field."""
    shared = name.partition(".")[2] if name.startswith(_SEATS) else name
    return [name, shared, *[name.rpartition(".")[2]] * (kind is Kind.CHOICE)]


def _output_sources(network: Network, found: list[int | None], game: Game, for_training: bool) -> list[OutputSource]:
    """A new button stays up, a new axis at 0, a new choice at its first member, and a new member is not chosen.

    A network that learns by drawing its actions must still try them now and then.
    """
    temperatures, sources = network.topology.temperatures or (0.0,) * network.topology.actions, []
    usual = float(bool(network.topology.temperatures))
    for head in game.encoding.heads:
        own = found[head.first : head.first + head.size]
        sibling = next((at for at in own if at is not None), None)
        temperature = usual if sibling is None else temperatures[sibling]
        drops = {Kind.BUTTON: _RARELY * temperature, Kind.AXIS: 0.0, Kind.CHOICE: max(_RARELY * temperature, 0.5)}
        tries = for_training * temperature * (_AXIS_NOISE if head.kind is Kind.AXIS else 1)
        for member, at in enumerate(own):
            if at is not None:
                sources.append(OutputSource(at, 0.0, temperatures[at]))
            else:
                rests = head.kind is Kind.CHOICE and sibling is None and member == 0
                sources.append(OutputSource(sibling, 0.0 if rests else drops[head.kind], tries))
    return sources


def _same_mirror(old: Signature, new: Signature, inputs: list[int | None], outputs: list[int | None]) -> bool:
    seen = (
        old.inputs[at].negated == each.negated for at, each in zip(inputs, new.inputs, strict=True) if at is not None
    )
    done = (
        old.outputs[at].mirrored == each.mirrored
        for at, each in zip(outputs, new.outputs, strict=True)
        if at is not None and old.outputs[at].name == each.name
    )
    return old.mirror_on == new.mirror_on and all(seen) and all(done)


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + f" and {len(names) - 8} more" * (len(names) > 8)
