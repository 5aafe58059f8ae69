"""Dask clusters that listen on this machine only."""

from distributed import LocalCluster


def local_cluster(workers, *, processes=False):
    return LocalCluster(
        host="127.0.0.1",
        protocol="tcp://",
        n_workers=workers,
        threads_per_worker=1,
        processes=processes,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
