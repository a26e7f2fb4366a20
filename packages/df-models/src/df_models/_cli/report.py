"""`dforest report`: one HTML page about a saved model."""

import logging
from argparse import Namespace

from df_models import write_report
from df_models._cli.inputs import read_labelled
from df_models._cli.models import load_model
from df_models._cli.outputs import check_output

log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Carry out the command."""
    if args.target and not args.file:
        raise ValueError("--target names the true answers of a test file, and there is none.")
    output = args.output or args.model.with_suffix(".html")
    check_output(output, args.model, args.file)
    model = load_model(args)
    write_report(model, output, *(read_labelled(args.file, model, args) if args.file else ()))
    log.info(f"Wrote the report to {output}.")
