"""`isoshift status`, which answers at once because it loads no data frames."""

import json
from datetime import datetime

import click


@click.command()
@click.argument("out", metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="Print the run's record as JSON.")
def status(out: str, as_json: bool) -> None:
    """Show what the run on a folder or cube has done, has left, and failed at."""
    from isoshift_cluster.runs import read_record, step_rows
    from isoshift_cluster.storage import locate

    record = read_record(locate(out))
    if as_json:
        return click.echo(json.dumps(record, indent=1))
    process, state = record["process"], record["state"]
    updated = datetime.fromtimestamp(record["updated"]).isoformat(" ", "seconds")
    click.echo(
        f"isoshift {record['command']}: {state} "
        f"(process {process['pid']} on {process['host']}, as of {updated})"
    )
    rows = step_rows(record)
    width = max(len(row[0]) for row in rows)
    for label, *numbers in rows if record["steps"] else ():
        click.echo(f"  {label:{width}}" + "".join(f"{each:>8}" for each in numbers))
    problems = [problem for step in record["steps"] for problem in step["problems"]]
    for problem in problems or filter(None, [record["error"]]):
        click.echo(f"failed: {problem}")
    if state not in ("running", "finished"):
        click.echo("Run the same command to go on; finished tasks are skipped.")
