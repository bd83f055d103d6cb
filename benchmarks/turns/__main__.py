"""The standard turn, with authentication, policy, quota, history, audit and ledger all on.

Exits with 1 if a target is missed.
"""

import argparse
import statistics
import sys
from asyncio import run
from contextlib import ExitStack

from benchmarks.turns.rig import SERVERS, Rig

ROUNDS, TURNS_A_ROUND = 5, 40
HURRIED = {"COPILOT_REQUEST_DEADLINE_MS": "15000"}
missed = []


def judge(name, value, target, unit="", at_least=False):
    is_missed = value < target if at_least else value > target
    if is_missed:
        missed.append(name)
    verdict = "MISSED" if is_missed else ""
    print(f"  {name:52}{value:8.2f}{unit:4} target {target:.2f} {verdict}", flush=True)


def alternate(*measures):
    """Medians of rounds taken in turn, so that load on the machine falls on all alike."""
    for measure in measures:
        run(measure())  # warm
    rounds = [[run(measure()) for measure in measures] for _ in range(ROUNDS)]
    return [
        [statistics.median(figures) for figures in zip(*results, strict=True)]
        for results in zip(*rounds, strict=True)
    ]


def compare(rig):
    """The product beside the plain loop and the floor."""
    with ExitStack() as stack:
        loads = [stack.enter_context(rig.serve(name)) for name in SERVERS]
        costs = alternate(*(lambda load=load: load.one_by_one(TURNS_A_ROUND) for load in loads))
        crowds = [run(load.at_once(200, pace=0.02)) for load in loads]
    print(f"  {'':12}{'CPU ms':>8}{'first word ms':>15}{'p95/ideal':>11}{'threads':>9}{'conns':>7}")
    for name, (cpu, first), (ratio, peak) in zip(SERVERS, costs, crowds, strict=True):
        print(
            f"  {name:12}{cpu:8.1f}{first:15.1f}{ratio:11.2f}{peak.threads:9}{peak.connections:7}"
        )
    (floor, plain, product), (ratio, peak) = costs, crowds[-1]
    judge("CPU a turn, over the plain loop's", product[0] / plain[0], 0.9)
    judge("time to the first word, over the plain loop's", product[1] / plain[1], 1)
    judge("200 paced streams: p95 time over ideal", ratio, 1.5)
    judge("threads", peak.threads, 40)
    judge("connections", peak.connections, 10)
    print(f"  CPU a turn, over the floor's: {product[0] / floor[0]:.1f}")
    print(f"  refusals among the 200 streams, each sent again: {loads[-1].refusals}")


def queries(rig):
    """Queries in the standard turn."""
    from benchmarks.turns.data import queries_of_a_turn

    judge("queries", queries_of_a_turn(rig.headers[0]), 14)


def overload(rig):
    """Three times what one process can finish, for 20 s, with a deadline of 15 s."""
    with rig.serve("product", **HURRIED) as load:
        run(load.one_by_one(5))  # warm
        capacity = run(load.capacity())
        outcomes, seconds, refusal = run(load.regardless(round(3 * capacity * 20), over=20))
    print(
        f"  capacity {capacity:.1f} turns a second; {dict(outcomes)}; a refusal in {refusal:.2f} s"
    )
    share = outcomes["finished"] / seconds / capacity
    judge("turns finished a second, over the capacity", share, 0.8, at_least=True)
    judge("turns that were admitted and failed", outcomes["failed"], 0)


def burst(rig):
    """200 turns at once on SQLite with Django's default options, with a deadline of 15 s."""
    environment, headers = rig.stock_sqlite()
    for name in ("product", "product without wrap"):
        with rig.serve(name, headers, **environment, **HURRIED) as load:
            run(load.one_by_one(10))  # warm
            outcomes, seconds, _refusal = run(load.regardless(200, over=0))
        print(f"  {name}: {dict(outcomes)} in {seconds:.1f} s")
        judge("turns that were admitted and failed", outcomes["failed"], 0)


def processes(rig):
    """Two processes against one, behind nginx, with Redis and PostgreSQL."""
    capacities = []
    for count in (1, 2):
        with rig.behind_nginx(count) as load:
            capacities.append(run(load.capacity()))
            ratio, _peak = run(load.at_once(200, pace=0.02))
        print(f"  {count}: {capacities[-1]:.1f} turns a second; 200 streams' p95/ideal {ratio:.2f}")
    print(f"  turns a second, two over one: {capacities[1] / capacities[0]:.2f}")


def crowd(rig):
    """A thousand slow streams of 250 users, arriving over a minute."""
    # To be open all at once, each stream takes 70 s at best, which is near the default deadline.
    with rig.serve("product") as load:
        run(load.one_by_one(5))  # warm
        ratio, peak = run(load.at_once(1000, pace=0.35, arriving_over=60))
    print(f"  all finished; {peak}; p95 time over ideal {ratio:.2f}; {load.refusals} refusals")
    judge("streams that were never open at the same time", 1000 - peak.streams, 0)
    judge("memory", peak.megabytes, 400, " MB")


def models(rig):
    """CPU a turn with ten times the models."""
    with rig.serve("product") as small, rig.serve("product", BENCH_MORE_MODELS="99") as large:
        few, many = alternate(*(lambda x=x: x.one_by_one(TURNS_A_ROUND) for x in (small, large)))
    judge("110 models over 11", many[0] / few[0], 1.5)


def history(rig):
    """CPU a turn with ten times the history."""
    from copilot.conversations.models import Turn

    def conversations_of(earlier_turns):
        keys = [f"history-{earlier_turns}-{number}" for number in range(TURNS_A_ROUND)]
        run(load.one_by_one(earlier_turns * len(keys), keys))
        turns = Turn.objects.filter(conversation__key__in=keys)
        kept = list(turns.values_list("pk", flat=True))

        def one_more_turn_in_each():
            turns.exclude(pk__in=kept).delete()  # those of the round before
            return load.one_by_one(len(keys), keys)

        return one_more_turn_in_each

    with rig.serve("product") as load:
        short, long = alternate(conversations_of(3), conversations_of(30))
    judge("30 earlier turns over 3", long[0] / short[0], 1.5)


def ledger(rig):
    """A turn with ten times the ledger."""
    from benchmarks.turns.data import grow_ledger

    costs = []
    with rig.serve("product") as load:
        run(load.one_by_one(TURNS_A_ROUND))  # for rows to copy
        for rows in (50_000, 500_000):
            grow_ledger(rows)
            costs += alternate(lambda: load.one_by_one(TURNS_A_ROUND))
    small, large = costs
    judge("500,000 ledger rows over 50,000", large[0] / small[0], 1.5)
    judge("the same, in time to the first word", large[1] / small[1], 1.5)


def soak(rig):
    """Growth from turn 1,000 to turn 5,000."""
    with rig.serve("product") as load:
        early = run(load.steadily(1000))
        late = run(load.steadily(4000))
    print(f"  to turn 1,000: {early}\n  to turn 5,000: {late}")
    for name in ("megabytes", "threads", "connections"):
        judge(f"{name}, late over early", getattr(late, name) / getattr(early, name), 1.1)


PARTS = {
    part.__name__: part
    for part in (compare, queries, overload, burst, processes, crowd, models, history, ledger, soak)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append")
    chosen = parser.parse_args().only or PARTS
    with Rig() as rig:
        rig.set_up()
        for name in chosen:
            print(PARTS[name].__doc__, flush=True)
            PARTS[name](rig)
    sys.exit(1 if missed else 0)
