"""`dforest export`: a saved model as ONNX."""

import logging
from argparse import Namespace

from df_models import load, to_onnx
from df_models._cli.outputs import check_output

log = logging.getLogger(__name__)


def run(args: Namespace) -> None:
    """Carry out the command."""
    output = args.output or args.model.with_suffix(".onnx")
    check_output(output, args.model)
    try:
        exported = to_onnx(load(args.model), output)
    except ImportError as error:
        raise ValueError(str(error)) from error
    log.info(f"Wrote {output}. Its inputs: {[each.name for each in exported.graph.input]}.")
