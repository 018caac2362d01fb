"""Playing on Dask distributed. Dask places the tasks and repeats the lost ones."""

from sims.errors import UserError


class ClusterError(UserError):
    """The cluster failed or was refused. Nothing is wrong with the run, which can be resumed."""
