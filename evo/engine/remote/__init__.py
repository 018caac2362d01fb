"""Playing in other processes: this machine's own, or a Dask cluster's. What is pickled for them is never saved."""

from sims.errors import UserError


class ClusterError(UserError):
    """The cluster failed or was refused. Nothing is wrong with the run, which can be resumed."""
