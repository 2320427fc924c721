"""What a fleet is told, on a scheduler and workers inside this process."""

import dask
import dask.dataframe as dd
import pandas as pd
import pytest
from distributed import Client, Event, LocalCluster

from isoshift_cluster import fleets
from isoshift_cluster.settings import PRIVATE_PORT
from tests.cluster.processes import eventually


class Listener:
    demand = None

    def meet(self, demand):
        self.demand = demand

    def hears(self, **expected):
        eventually(lambda: self.demand and expected.items() <= vars(self.demand).items(), 20)


@pytest.fixture
def listened(monkeypatch):
    monkeypatch.setattr(fleets, "LOOK_SECONDS", 0.05)
    monkeypatch.setattr(fleets, "IDLE_SECONDS", 0)
    private = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": PRIVATE_PORT}
    with (
        LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **private) as cluster,
        Client(cluster) as client,
        fleets.tended(client, listener := Listener()),
    ):
        yield client, listener


def test_a_dataframe_asks_for_workers_until_it_is_computed(listened):
    client, listener = listened
    with dask.config.set({"dataframe.convert-string": False}):  # It would add tasks.
        frame = dd.from_map(lambda n: pd.DataFrame({"n": [n]}), range(12), meta={"n": int})
    frame = client.persist(frame)
    listener.hears(workers=6, has_tasks=True, finished=0, present=set())
    client.cluster.scale(1)
    listener.hears(workers=0, has_tasks=False, finished=12, present={"0"}, busy=set())
    assert frame.n.sum().compute() == 66


def test_failed_and_cancelled_tasks_need_no_worker(listened):
    client, listener = listened
    failing, cancelled = client.submit(int, "x"), client.map(abs, range(5))
    listener.hears(workers=3)
    client.cancel(cancelled)
    listener.hears(workers=1)
    client.cluster.scale(1)
    assert isinstance(failing.exception(), ValueError)
    listener.hears(has_tasks=False, finished=0)


def test_every_worker_is_named_and_the_busy_one_is_known(listened):
    client, listener = listened
    client.cluster.scale(7)
    listener.hears(present=set("0123456"))
    waiting = client.submit(lambda: Event("go").wait(30), workers=client.cluster.workers[6].address)
    listener.hears(busy={"6"})
    Event("go").set()
    assert waiting.result()
    listener.hears(busy=set())


def test_computing_a_lost_result_again_is_no_progress(listened):
    client, listener = listened
    client.cluster.scale(1)
    kept = client.compute(dask.delayed(abs)(-1))
    listener.hears(finished=1)
    client.cluster.scale(0)
    listener.hears(has_tasks=True, present=set())
    client.cluster.scale(1)
    listener.hears(has_tasks=False, finished=1)
    assert kept.result() == 1
