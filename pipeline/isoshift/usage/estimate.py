"""The work of `test`."""

from isoshift.usage.plan import UsagePlan
from isoshift_cluster.estimates import StepEstimate

SURVEY_SECONDS_A_CELL = 3e-8
WORKER_BYTES_A_CELL, CLIENT_BYTES_A_WINDOW, DISK_BYTES_A_WINDOW = 100, 600, 150


def testing_steps(plan: UsagePlan) -> list[StepEstimate]:
    windows, samples = len(plan.genes.features), len(plan.cube.samples)
    passes = {
        "surveying": (plan.survey_blocks(), windows * samples * SURVEY_SECONDS_A_CELL, 0),
        "testing": (plan.test_blocks(), plan.cpu_seconds, windows * DISK_BYTES_A_WINDOW),
    }
    return [
        StepEstimate(
            label,
            len(blocks),
            seconds,
            max(len(block.features) for block in blocks) * samples * WORKER_BYTES_A_CELL,
            windows * CLIENT_BYTES_A_WINDOW,
            disk,
        )
        for label, (blocks, seconds, disk) in passes.items()
    ]
