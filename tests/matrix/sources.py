"""Made-up sources, for tests that need no sweep directory."""

import time

from sweeper.matrix.grid import Matrix
from sweeper.matrix.sources import Basis, Column, Result, Source
from sweeper.model.identity import Identity
from sweeper.model.setup import Scope, Setup, Tool, Workload
from sweeper.model.verdict import Verdict

DAY_S = 24 * 3600
TX2 = Column("tx2", "32.7.1", "nvprof")
ORIN = Column("orin-nano", "36.4.3", "ncu")


def source(day, results, workload="./app", *, column=TX2, replay="", kernels="", build=0, **more):
    """`results` are statuses by metric, or one for the metric `m`. Each `build` has its digests."""
    if not isinstance(results, dict):
        results = {"m": results}
    scope = Scope(kernels=kernels, replay_mode=replay)
    setup = Setup(Identity(""), Tool(""), Workload(f"{workload} {build}"), scope)
    return Source(
        f"day-{day}",
        Basis.MEASURED,
        column,
        date=time.strftime("%Y-%m-%d", time.gmtime(day * DAY_S)),
        workload=workload,
        workload_digest=setup.workload_digest,
        scope_digest=setup.scope_digest,
        planned_at=float(day * DAY_S),
        program_digest=setup.workload.label,
        replay_mode=replay,
        results={
            metric: each if isinstance(each, Result) else Result(Verdict(each))
            for metric, each in results.items()
        },
        **more,
    )


def cell_of(sources):
    ((cell,),) = (row.cells for row in Matrix.of(sources).rows)
    return cell
