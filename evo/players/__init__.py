"""Players as plain data. The engines know how to run each kind."""

from evo.players.handicap import Handicapped, Unhandicapped

Player = Unhandicapped | Handicapped
