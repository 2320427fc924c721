"""What the last run on an output has done, has left, and failed at."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

from isoshift_cluster.runs import read_record
from isoshift_cluster.storage import Location, locate

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ["step", "tasks", "done", "left", "failed"]


def status(out: Location) -> "pd.DataFrame":
    """A row for each step that the last run on `out` began. `attrs` says how the run stands."""
    import pandas as pd

    record = read_record(locate(out))
    frame = pd.DataFrame(_rows(record), columns=COLUMNS)
    frame["problems"] = [step["problems"] for step in record["steps"]]
    frame.attrs = {name: record[name] for name in ("command", "state", "error")}
    return frame


def describe(record: dict[str, Any]) -> str:
    process, state = record["process"], record["state"]
    updated = datetime.fromtimestamp(record["updated"]).isoformat(" ", "seconds")
    lines = [
        f"isoshift {record['command']}: {state} "
        f"(process {process['pid']} on {process['host']}, as of {updated})"
    ]
    if rows := _rows(record):
        width = max(len(row[0]) for row in rows)
        for label, *numbers in [COLUMNS, *rows]:
            lines.append(f"  {label:{width}}" + "".join(f"{each:>8}" for each in numbers))
    problems = [problem for step in record["steps"] for problem in step["problems"]]
    lines += [f"failed: {problem}" for problem in problems or filter(None, [record["error"]])]
    if state not in ("running", "finished"):
        lines.append("Run the same command to go on; finished tasks are skipped.")
    return "\n".join(lines)


def _rows(record: dict[str, Any]) -> list[list[Any]]:
    return [
        [
            step["label"].lower(),
            step["tasks"],
            step["done"],
            step["tasks"] - step["done"] - step["failed"],
            step["failed"],
        ]
        for step in record["steps"]
    ]
