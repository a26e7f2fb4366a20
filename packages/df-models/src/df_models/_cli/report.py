"""`dforest report`: one HTML page about a saved model."""

import logging
from argparse import Namespace

from sklearn.base import is_classifier

from df_models import write_report
from df_models._cli.arguments import read_options
from df_models._cli.models import load_model
from df_models._cli.outputs import check_output
from df_models._data_files.datasets import read_test_set

log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Carry out the command."""
    if bool(args.file) != bool(args.target):
        raise ValueError("Give both a test file and its --target, or neither.")
    output = args.output or args.model.with_suffix(".html")
    check_output(output, args.model, args.file)
    model = load_model(args)
    if args.file:
        classes = model.classes_.tolist() if is_classifier(model) else None
        columns = model.encoder_.columns_
        test = read_test_set(args.file, read_options(args), columns, args.target, classes)
        write_report(model, output, test.X, test.y)
    else:
        write_report(model, output)
    log.info(f"Wrote the report to {output}.")
