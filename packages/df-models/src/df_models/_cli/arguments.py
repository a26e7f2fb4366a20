"""The subcommands, their options and their help. Imports nothing heavy, so --help is instant."""

import ast
import codecs
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from df_models._data_files.options import ReadOptions, Roles

CLASSIFIERS = {
    "mdgp": "MDGPForestClassifier",
    "dbc": "DBCForestClassifier",
    "gcforestcs": "GCForestCSClassifier",
    "gcforest": "GCForestClassifier",
}
REGRESSORS = {"gcforest-regressor": "GCForestRegressor"}
PEERS = ["random-forest", "balanced-forest", "extra-trees", "boosting"]
COMPARED_BY_DEFAULT = ["mdgp", "dbc", "random-forest"]
REGRESSORS_BY_DEFAULT = ["gcforest-regressor", "random-forest", "boosting"]
MOST_REASONS = 100

DATA_FILE = "a CSV or TSV file, gzipped or not, a Parquet file or an Excel workbook"
PROBABILITY_NOTE = (
    "The probabilities are unweighted, while the prediction follows the model's decision rule: "
    "it may be a rare class that is not the most probable one."
)


def build_parser() -> ArgumentParser:
    """Describe the whole command line."""
    parser = ArgumentParser(
        prog="dforest",
        description="Train, compare, explain and use deep forests on tables.",
        epilog="Results go to stdout, progress and notes to stderr. Exit codes: 0 done, "
        "1 a bad file or value, 2 bad usage, 130 interrupted. See `dforest COMMAND --help`.",
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, add_options, summary in [
        ("demo", _demo, "Try two deep forests and a random forest on built-in imbalanced data."),
        ("fit", _fit, "Train a model on a table, print its held-out results and save it."),
        ("predict", _predict, "Predict each row of a table with a saved model."),
        ("compare", _compare, "Cross-validate deep forests beside other models."),
        ("report", _report, "Write one HTML page that explains a saved model."),
        ("export", _export, "Write a saved model as ONNX, to run it without these packages."),
    ]:
        command = commands.add_parser(name, help=summary, description=summary)
        add_options(command)
        command.add_argument(
            "-q", "--quiet", action="store_true", help="show no progress; warnings still appear"
        )
    return parser


def read_options(args: Namespace) -> ReadOptions:
    """Collect the options that say how to read a file."""
    return ReadOptions(**{field.name: getattr(args, field.name) for field in fields(ReadOptions)})


def roles(args: Namespace) -> Roles:
    """Collect the options that say what columns are for. A command may lack some of them."""
    names = {field.name for field in fields(Roles)} & vars(args).keys()
    return Roles(**{name: getattr(args, name) for name in names})


def _demo(command: ArgumentParser) -> None:
    _seed_and_jobs(command)


def _fit(command: ArgumentParser) -> None:
    command.epilog = "Example: dforest fit train.csv --target class --output model.dforest"
    add = command.add_argument
    add("file", type=Path, metavar="FILE", help=DATA_FILE)
    _columns(command, "--target", "the column to predict; the regressor takes several", True)
    add("-o", "--output", type=Path, required=True, metavar="MODEL", help="the model file to write")
    add(
        "--model",
        choices=[*CLASSIFIERS, *REGRESSORS],
        default="mdgp",
        help="mdgp (the default) suits imbalanced classes, dbc large tables, and "
        "gcforest-regressor a numeric target",
    )
    add("--weights", metavar="COLUMN", help="a column of row weights")
    add("--scheduler", metavar="ADDRESS", help="train on the running Dask cluster at this address")
    _judging(
        command,
        "learn from the past: set aside the latest fifth of the rows by this column, "
        "and judge the model on those",
    )
    _training(command)
    _reading(command)


def _predict(command: ArgumentParser) -> None:
    command.epilog = "Example: dforest predict model.dforest new.csv --id patient --output out.csv"
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help="a saved model")
    add("file", type=Path, metavar="FILE", help=f"{DATA_FILE}; extra columns are ignored")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help=".csv, .tsv, .gz or .parquet (default: stdout)",
    )
    add("--proba", action="store_true", help=f"add a column for each class. {PROBABILITY_NOTE}")
    _columns(command, "--id", "copy this column to the output")
    add(
        "--reasons",
        type=_count,
        metavar="N",
        help="add reason_1 to reason_N: the cells that did most for the prediction",
    )
    _review(command)
    add(
        "--on-error",
        choices=["stop", "missing", "skip"],
        nargs="?",
        const="missing",
        default="stop",
        help="at a bad cell: stop (the default), or list its line and go on. The cell then counts "
        "as missing (if the option has no value), or its row is skipped and has no prediction",
    )
    _jobs(command)
    _reading(command)


def _compare(command: ArgumentParser) -> None:
    command.epilog = "Example: dforest compare a.csv b.csv --target class --plot ranks.png"
    add = command.add_argument
    add("files", type=Path, nargs="+", metavar="FILE", help=DATA_FILE)
    _columns(command, "--target", "the column to predict: classes or a quantity", True)
    add(
        "--model",
        choices=[*CLASSIFIERS, *REGRESSORS, *PEERS],
        action="append",
        metavar="NAME",
        help=f"one of %(choices)s; repeat it for more (default: {', '.join(COMPARED_BY_DEFAULT)}; "
        f"for a quantity: {', '.join(REGRESSORS_BY_DEFAULT)})",
    )
    add(
        "--scoring",
        action="append",
        metavar="NAME",
        help="also show this scikit-learn scorer, such as f1_weighted; repeat it for more. "
        "The first ranks the models",
    )
    add("--folds", type=int, default=5, metavar="N", help="default: 5")
    add("--repeats", type=int, default=3, metavar="N", help="draws of the folds (default: 3)")
    _judging(
        command, "cut the rows into periods by this column, and predict each from those before it"
    )
    add("-o", "--output", type=Path, metavar="CSV", help="also write every repeat's scores")
    add("--plot", type=Path, metavar="PNG", help="draw the models' ranks over several files")
    _training(command)
    _reading(command)


def _report(command: ArgumentParser) -> None:
    command.epilog = "Example: dforest report model.dforest test.csv --target class -o report.html"
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help="a saved model")
    add(
        "file",
        type=Path,
        nargs="?",
        metavar="TEST_FILE",
        help="rows to score the model on (default: its validation or held-out training rows)",
    )
    _columns(
        command, "--target", "the test file's column of true answers (default: as in training)"
    )
    add("-o", "--output", type=Path, metavar="HTML", help="default: MODEL with the suffix .html")
    _jobs(command)
    _reading(command)


def _export(command: ArgumentParser) -> None:
    command.epilog = "Example: dforest export model.dforest --output model.onnx"
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help="a saved model")
    add("-o", "--output", type=Path, metavar="ONNX", help="default: MODEL with the suffix .onnx")


def _review(command: ArgumentParser) -> None:
    add = command.add_argument_group("which rows need a person").add_argument
    add(
        "--review",
        type=_accuracy,
        metavar="ACCURACY",
        help="add a true-or-false column review, so that the other rows are right "
        "at least this often, as in 0.98",
    )
    add(
        "--review-recall",
        type=_recall,
        action="append",
        default=[],
        metavar="[LABEL=]SHARE",
        help="the share of each class, or of this one, that must be predicted right or "
        "reviewed (default: 0.9, or ACCURACY if that is lower; 0 turns it off)",
    )
    add(
        "--validation",
        type=Path,
        metavar="FILE",
        help="set the thresholds on these labelled rows (default: the results kept in the model)",
    )
    add(
        "--target", action="append", metavar="COLUMN", help="their labels (default: as in training)"
    )


def _judging(command: ArgumentParser, use_of_time: str) -> None:
    add = command.add_mutually_exclusive_group().add_argument
    add("--time", metavar="COLUMN", help=use_of_time)
    add("--validation", type=Path, metavar="FILE", help="judge on the rows of this file")


def _training(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--groups", metavar="COLUMN", help="rows that share this column are held out together")
    _columns(command, "--ignore", "leave this column out")
    _columns(command, "--text", "take this column as categories, whatever it holds")
    _columns(command, "--keep", "learn from this column though it seems to number the rows")
    add(
        "--set",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a deep forest's parameter, as in n_estimators=200, cv=None or decision=argmax; "
        "repeat it for more. An unknown name lists them all",
    )
    add("--published", action="store_true", help="start from the paper's settings")
    add("--max-time", type=float, metavar="SECONDS", help="keep the best cascade grown by then")
    _seed_and_jobs(command)


def _seed_and_jobs(command: ArgumentParser) -> None:
    command.add_argument("--seed", type=int, default=0, metavar="N", help="default: 0")
    _jobs(command)


def _jobs(command: ArgumentParser) -> None:
    command.add_argument("--jobs", type=int, default=-1, metavar="N", help="default: all cores")


def _columns(command: ArgumentParser, flag: str, purpose: str, required: bool = False) -> None:
    command.add_argument(
        flag, action="append", default=[], required=required, metavar="COLUMN", help=purpose
    )


def _reading(command: ArgumentParser) -> None:
    add = command.add_argument_group("reading the file").add_argument
    add("--delimiter", type=_delimiter, metavar="CHAR", help="or 'tab' (default: worked out)")
    add("--encoding", type=_encoding, default=ReadOptions.encoding, help="default: UTF-8")
    add("--sheet", metavar="NAME", help="the workbook's sheet (default: the one with the data)")
    add("--decimal", choices=["point", "comma"], help="the decimal mark, to settle 1,234 or 1.234")
    add("--date-order", choices=["day-first", "month-first"], help="to settle 01/02/2024")
    add(
        "--missing",
        action="append",
        default=[],
        metavar="TEXT",
        help="another spelling of a missing value or label; repeat it for more",
    )


def _setting(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    if value.capitalize() in {"True", "False", "None"}:
        value = value.capitalize()
    try:
        return name, ast.literal_eval(value)
    except (ValueError, SyntaxError):  # a bare word
        return name, value


def _count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MOST_REASONS):
        raise ArgumentTypeError(f"{text!r} is not a whole number from 1 to {MOST_REASONS}")
    return int(text)


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = -1
    if not 0 <= share <= 1:
        raise ArgumentTypeError(f"{text!r} is not a share from 0 to 1, such as 0.98 or 98%")
    return share


def _accuracy(text: str) -> float:
    if not 0 < (share := _share(text)) < 1:
        raise ArgumentTypeError(f"{text!r} must lie above 0 and below 1, as 0.98 does")
    return share


def _recall(text: str) -> tuple[str, float]:
    label, _, share = text.rpartition("=")
    return label, _share(share)


def _delimiter(text: str) -> str:
    if text in {"tab", r"\t"}:
        return "\t"
    if len(text) != 1:
        raise ArgumentTypeError(f"{text!r} is not one character")
    return text


def _encoding(name: str) -> str:
    try:
        name = codecs.lookup(name).name
    except LookupError as error:
        raise ArgumentTypeError(str(error)) from error
    return ReadOptions.encoding if name == "utf-8" else name
