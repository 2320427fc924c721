"""`isoshift status`."""

import json

import click


@click.command()
@click.argument("out", metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="Print the run's record as JSON.")
def status(out: str, as_json: bool) -> None:
    """Show what the run on a folder or cube has done, has left, and failed at."""
    from isoshift.run_status import describe
    from isoshift_cluster.runs import read_record
    from isoshift_cluster.storage import locate

    record = read_record(locate(out))
    click.echo(json.dumps(record, indent=1) if as_json else describe(record))
