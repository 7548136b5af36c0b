"""balance."""

from rich.table import Table

from dmsctl.commands.output import notify, print_json, results
from dmsctl.commands.progress import run_with_progress
from dmsctl.environment import Environment
from dmsctl.errors import BadInput
from dmsctl.model.values import format_size


def balance(environment: Environment, threshold: int, plan_only: bool, as_json: bool, verbosity: int) -> None:
    if not (namenodes := environment.topology.running("namenode")):
        raise BadInput("This environment has no HDFS.")
    arguments = [f"--extra-vars=dms_threshold={threshold}", *(["--check"] if plan_only else [])]
    try:
        outcome = run_with_progress(environment, "balance", arguments, verbosity, list_changes=False)
    except KeyboardInterrupt:
        stop = f"dmsctl ssh -e {environment.handle} {namenodes[0].name} -- systemctl stop dms-balancer"
        notify(f"The balancer goes on. To stop it: {stop}")
        raise
    outcome.raise_for_failures()
    if as_json:
        print_json({"changes": outcome.changes, "disks": outcome.gathered("disks")})
        return
    table = Table("Host", "Used", "Size", "From the average", box=None, pad_edge=False)
    for disk in outcome.gathered("disks"):
        table.add_row(disk["host"], format_size(disk["used"]), format_size(disk["size"]), f"{disk['off_average']:+.1f} %")
    results.print(table)
    is_due = plan_only and outcome.changes
    results.print("balance would move blocks." if is_due else f"Each is within {threshold} % of the average.")
