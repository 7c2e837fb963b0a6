"""The `fewnodes` command. Heavy imports wait until a subcommand needs them."""

import argparse
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from fewnodes.console import discard_output, output, prepare_streams, tidy_when_terminated
from fewnodes.errors import InputError, NotebookFailed


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"fewnodes: {message}. See {self.prog} --help.\n")


class Once(argparse.Action):
    """Refuse a second value, which would silently replace the first."""

    def __call__(self, parser: Any, given: Any, value: Any, option: str | None = None) -> None:
        if self.dest in given:
            parser.error(f"{option} is given twice. Run the command once for each")
        setattr(given, self.dest, value)


def parser() -> Parser:
    top = Parser(prog="fewnodes", description="Design small neural networks.")
    commands = top.add_subparsers(dest="command", required=True)

    def command(name: str, about: str) -> Any:
        sub = commands.add_parser(
            name, help=about, description=about, argument_default=argparse.SUPPRESS
        )
        return sub.add_argument

    def several(metavar: str) -> dict[str, Any]:
        return {"nargs": "+", "action": "extend", "metavar": metavar}

    add = command("replicate", "Replicate both papers and report the verdicts.")
    add("notebooks", nargs="*", default=[], metavar="NOTEBOOK", help="00 to 04; by default all")
    add("--full", action="store_true", default=False, help="compute the whole study: hours")
    add("-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="a parameter")
    add("--vary", nargs="+", action="append", metavar=("NAME", "VALUE"), help="run each value")
    add("--out", metavar="DIR", help="default: out, or out/full")
    add("--workers", type=int, metavar="N", help="threads; by default one a core")
    add("--scheduler", metavar="ADDRESS", help="train on a Dask cluster")

    fit = command("fit", "Design a network for a table.")
    fit("table", metavar="TABLE", help="a CSV, TSV, text or Excel file")
    forecast = command("forecast", "Design a forecaster for a daily record.")
    forecast("records", nargs="+", metavar="RECORD", help="files to join on the date")
    for add in (fit, forecast):
        add("--target", required=True, action=Once, metavar="COLUMN", help="the column to predict")
        add("--inputs", **several("COLUMN"), help="by default all that are useful")
        add("--nodes", type=int, metavar="N", help="one network with this many hidden nodes")
        add("--seed", type=int, metavar="N", help="default: 0")
        add("--out", metavar="DIR", help="default: out/FILE-TARGET")
    fit("--group", metavar="COLUMN", help="keep rows with the same value on one side of a split")
    fit("--method", choices=["auto", "bic", "doe", "ga"], help="default: auto, the most accurate")
    fit("--task", choices=["auto", "regression", "classification"], help="default: auto")
    fit("--keep-slips", action="store_false", dest="drop_slips", help="keep far-out values")
    forecast("--lead", **several("DAYS"), dest="leads", type=int, help="days ahead; default: 1")
    forecast("--method", choices=["auto", "bic"], help="default: auto, the most accurate")
    forecast("--known-ahead", **several("COLUMN"), help="inputs whose coming days you will supply")
    forecast(
        "--threshold", **several("FLOW"), dest="thresholds", type=float, help="flows to warn of"
    )
    forecast("--test-from", metavar="DATE", help="default: the last fifth is the test")

    predict = command("predict", "Write a model's predictions to standard output as CSV.")
    predict("model", metavar="MODEL", help="a model.json from fit or forecast")
    predict("files", nargs="+", metavar="FILE", help="new rows, or a record's latest days")
    predict("--latest", action="store_true", help="only a forecaster's newest forecasts")

    add = command("equation", "Print a model of one network as an equation, or as code.")
    add("model", metavar="MODEL", help="a model.json from --method bic or --nodes")
    add("--as", dest="language", choices=["python", "c", "excel"], help="default: plain text")

    for add in (forecast, predict):  # `predict` reads as training did, unless told otherwise
        add("--date", **several("COLUMN"), help="the date's columns, if they are not found")
        add("--date-order", choices=["dmy", "mdy"], help="if the dates leave doubt")
        add("--daily-mean", **several("COLUMN"), help="sub-daily columns to average")
        add("--daily-sum", **several("COLUMN"), help="sub-daily columns to add up")
        add("--year-start", type=int, metavar="MONTH", help="of water years, from 1 to 12")
    for add in (fit, forecast, predict):
        add("--sheet", metavar="NAME", help="default: the first visible sheet with numbers")
        add("--header-line", type=int, metavar="N", help="the line of names; 0 if there is none")
        add("--missing", **several("CODE"), help="more codes for a gap; 'none' guesses no codes")
        add("--encoding", metavar="NAME", help="if not Unicode or Windows-1252, such as cp874")
    return top


def predict(model: str, files: list[str], **options: Any) -> int:
    """Returns the exit status, which is 1 if a forecaster's last rows are not current."""
    from fewnodes.data.writing import to_csv
    from fewnodes.models.modelfile import load_model

    table = load_model(model).predict_files(files, **options)
    for note in table.attrs["notes"]:
        print(note, file=sys.stderr)
    output(to_csv(table))
    return 0 if table.attrs.get("current", True) else 1


def equation(model: str, **options: Any) -> None:
    from fewnodes.models import explain
    from fewnodes.models.modelfile import load_model

    output(f"{explain.equation(load_model(model), **options)}\n")


@tidy_when_terminated()
def report(name: str, **options: Any) -> None:
    """Run one of the commands that write a report."""
    from fewnodes.running import kernel

    kernel.hasten()
    if name == "replicate":
        from fewnodes.running.commands import replicate

        return replicate(**options)
    with kernel.started() as started:  # it loads its libraries while this process loads others
        from fewnodes.running import commands

        return getattr(commands, name)(started, **options)


def main(arguments: Sequence[str] | None = None) -> int:
    prepare_streams()
    options = vars(parser().parse_args(arguments))
    if sys.stdout is None:
        print("fewnodes: Standard output is closed. Redirect it instead.", file=sys.stderr)
        return 1
    try:
        if (name := options.pop("command")) == "predict":
            return predict(**options)
        if name == "equation":
            equation(**options)
        else:
            report(name, **options)
    except BrokenPipeError:  # as under `| head`
        discard_output()
    except (InputError, NotebookFailed, OSError) as error:
        discard_output()
        print(f"fewnodes: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nfewnodes: stopped. Earlier results and saved trials are kept.", file=sys.stderr)
        return 130
    return 0
