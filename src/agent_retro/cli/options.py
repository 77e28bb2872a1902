"""Options that every command shares."""

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
