"""The exported equations, run by Python, a C compiler and a spreadsheet engine."""

import ctypes
import shutil
import subprocess
from functools import cache

import ironcalc
import numpy as np
import pandas as pd
import pytest

from fewnodes import Forecaster, InputError, Network, NetworkClassifier, NetworkRegressor
from fewnodes.data.tables import read_table
from fewnodes.models.encoding import Encoding
from fewnodes.models.explain import equation
from fewnodes.models.model import Model

NUMBER, TEXT, TARGET = '=1+"a"\\ */ ??/\n', "น้ำ\t'); exit(1) #", "@y\n{0}"
LEVELS = ['"; */ 1/0', "=A1", "Oil"]
KINDS = ["floor", "log", "classes", "quadratic", "deep"]


@cache
def case(kind):
    """A model with awkward names, and rows for it with gaps and new levels."""
    generator = np.random.default_rng(0)
    a, size = generator.uniform(-2, 2, 90), generator.lognormal(0, 1.5, 90)
    X = pd.DataFrame({NUMBER: 1e6 + a, "size": size, TEXT: generator.choice(LEVELS, 90)})
    X["tick"] = generator.choice(["x", None], 90)
    X["day"] = pd.date_range("2025-01-01", periods=90).strftime("%Y-%m-%d")
    y = np.tanh(2 * a) + np.log(size) + (X[TEXT] == "Oil") + X.tick.notna()
    y = y.rename(TARGET) + generator.normal(0, 0.05, 90)
    X.loc[[0, 1], NUMBER] = X.loc[[1, 2], TEXT] = None
    if kind == "classes":
        model = NetworkClassifier(nodes=2).fit(X, pd.cut(y, 3, labels=LEVELS)).predictor_
    elif kind == "quadratic":
        X = pd.DataFrame([(i, j) for i in (1, 2, 3, 4) for j in (10, 20, 30)], columns=["a", "b"])
        model = NetworkRegressor("bic").fit(X, (X.a - 2) ** 2 - X.a * X.b / 9).predictor_
    elif kind == "deep":
        encoding = Encoding.learn(X)
        network = Network.random([len(encoding.terms()), 3, 2, 1], "relu", 1, 1.0, "linear")
        model = Model(TARGET, encoding, [network], [2.0], 1.0, [], [[0, 0, 0]])
    else:
        y = np.exp(y) if kind == "log" else (y - 1).clip(0)
        model = NetworkRegressor(nodes=2).fit(X, y).predictor_
    rows = X.head(12).copy()
    if TEXT in rows:
        rows.loc[3:5, TEXT], rows.loc[3:5, "tick"] = ["coal", "OIL", "oil"], ["X", "no", "?"]
        rows.loc[6, "size"] = 0
    return model, rows


def expected(model, rows):
    return pytest.approx(model.outputs(model.encoding.read(rows)), rel=1e-11, abs=1e-11)


def cells(model, row):
    """A row as C and a spreadsheet take it: text, or numbers, with a date as its days."""
    for column in model.encoding.columns:
        cell = row[column.name]
        if column.dates:
            cell = (pd.Timestamp(cell) - pd.Timestamp("1899-12-30")).days
        yield ("" if pd.isna(cell) else cell) if column.levels else float(cell)


def test_the_cases_cover_what_they_are_named_for():
    assert case("log")[0].log and case("log")[0].encoding.columns[1].log
    assert case("quadratic")[0].encoding.products
    model, rows = case("floor")
    assert (model.totals(model.encoding.read(rows)) < model.floor).any()


@pytest.mark.parametrize("kind", KINDS)
def test_python(kind):
    (model, rows), names = case(kind), {}
    exec(equation(model, "python"), names)
    found = [names["predict"](row) for row in rows.to_dict("records")]
    found = [[p[c] for c in model.classes] if model.classes else [p] for p in found]
    assert np.array(found) == expected(model, rows)


@cache
def compiled(source, folder):
    """Once for a folder, since Windows cannot replace a library that is loaded."""
    (folder / "model.c").write_text(source + "\n", "ascii")  # as the command prints it
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    flags += ["-Wno-unused-function"]  # Clang's remark on `like`, if no input is text
    subprocess.run(["cc", *flags, "model.c", "-o", "model.so", "-lm"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "model.so"))


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("kind", KINDS)
def test_c(kind, tmp_path):
    (model, rows), found = case(kind), []
    library = compiled(equation(model, "c"), tmp_path)
    library.predict.restype = ctypes.c_double
    for row in rows.to_dict("records"):
        given = [c.encode() if type(c) is str else ctypes.c_double(c) for c in cells(model, row)]
        p = (ctypes.c_double * len(model.classes))()
        value = library.predict(*given, *([p] if model.classes else []))
        found.append(list(p) or [value])
    assert np.array(found) == expected(model, rows)
    names = (ctypes.c_char_p * rows.shape[1]).in_dll(library, "predict_inputs")
    assert [name.decode() for name in names] == list(rows)


def calculated(source, inputs):
    """The headings and values of the pasted rows, once `inputs` are typed in."""
    book, lines = ironcalc.create("model", "en", "UTC"), source.split("\n")
    for row, line in enumerate(lines, 1):
        for place, cell in enumerate(line.split("\t"), 1):
            if cell:
                book.set_user_input(0, row, place, cell)
    for place, cell in enumerate(inputs, 1):
        if cell != "" and cell == cell:
            put = book.update_cell_with_text if type(cell) is str else book.update_cell_with_number
            put(0, 2, place, cell)
    book.evaluate()
    places = range(1, lines[0].count("\t") + 2)
    return [[book.get_cell_value(0, row, place) for place in places] for row in (1, 2)]


@pytest.mark.parametrize("kind", KINDS)
def test_spreadsheet(kind):
    (model, rows), found = case(kind), []
    for row in rows.to_dict("records"):
        headings, values = calculated(equation(model, "excel"), cells(model, row))
        found.append(values[-(len(model.classes) or 1) :])
    assert np.array(found) == expected(model, rows)
    assert headings[: rows.shape[1]] == list(rows)
    assert headings[-1] == (f"p({model.classes[-1]})" if model.classes else model.target)


def test_a_percentage_is_given_as_each_language_writes_it(tmp_path):
    lines = [f"{ash}%,{2 * ash + 7}" for ash in range(5, 45, 2)]
    (tmp_path / "mixes.csv").write_text("\n".join(["ash,strength", *lines]))
    X = read_table(tmp_path / "mixes.csv")
    model = NetworkRegressor("bic").fit(X[["ash"]], X.strength).predictor_
    assert equation(model).endswith("ash is in percent: take 10% as 10.")
    assert "x1 is in percent" in equation(model, "c")
    exec(equation(model, "python"), names := {})
    assert [names["predict"]({"ash": ash}) for ash in (30, "30 %")] == pytest.approx([67, 67])
    headings, values = calculated(equation(model, "excel"), [0.3])  # as a cell holds 30%
    assert (headings[0], values[-1]) == ("ash (type the % sign)", pytest.approx(67))


@pytest.mark.parametrize(("mark", "cell"), [("5%", 0.05), ("5 kg", 5.0)])
def test_a_tick_may_carry_a_unit(mark, cell, tmp_path):
    lines = [f"{x},{mark * (x % 2)},{x + 9 * (x % 2)}" for x in range(20)]
    (tmp_path / "mixes.csv").write_text("\n".join(["x,silica,y", *lines]))
    X = read_table(tmp_path / "mixes.csv")
    model = NetworkRegressor("bic").fit(X[["x", "silica"]], X.y).predictor_
    exec(equation(model, "python"), names := {})
    found = [names["predict"]({"x": 4, "silica": silica}) for silica in (mark, 5, None)]
    assert found == pytest.approx([13, 13, 4])
    assert calculated(equation(model, "excel"), [4.0, cell])[1][-1] == pytest.approx(13)


def test_the_text_of_a_quadratic_gives_its_predictions():
    model, rows = case("quadratic")
    name, formula = equation(model).split(" = ")
    found = eval(formula, dict(rows))
    assert found.tolist() == pytest.approx(model.predict(rows).prediction.tolist(), abs=1e-4)


@pytest.mark.slow
def test_a_forecaster_is_written_lead_by_lead_and_stops_at_a_dry_bed(tmp_path):
    rain = np.random.default_rng(0).gamma(0.3, 10, 400).round(1)
    flow = (pd.Series(rain).shift().ewm(alpha=0.4).mean().fillna(0) - 2).clip(0)
    record = pd.DataFrame({"flow": flow, "rain": rain}).set_axis(pd.date_range("2020", periods=400))
    river = Forecaster("flow", [1, 3], method="bic", nodes=1).fit(record).model_
    lagged = {
        f"{name}(t{-lag or ''})": record[name].shift(lag) for name in record for lag in range(7)
    }
    found = river.predict(record).pivot_table("prediction", "issued", "lead").tail(60)
    rows = pd.DataFrame(lagged).tail(60).to_dict("records")
    assert found[1].min() == 0 < found[1].max()
    exec(equation(river, "python"), names := {})
    for lead in river.leads:
        assert list(map(names[f"predict_lead_{lead}"], rows)) == pytest.approx(list(found[lead]))
    inputs = dict.fromkeys(c.name for model in river.predictors for c in model.encoding.columns)
    for day in (found[1].argmin(), found[1].argmax()):
        typed, forecasts = [rows[day][name] for name in inputs], list(found.iloc[day])
        sheet = dict(zip(*calculated(equation(river, "excel"), typed), strict=True))
        assert [sheet["flow(t+1)"], sheet["flow(t+3)"]] == pytest.approx(forecasts)
        if shutil.which("cc"):
            function = compiled(equation(river, "c"), tmp_path).predict_lead_1
            function.restype = ctypes.c_double
            given = map(ctypes.c_double, cells(river.predictors[0], rows[day]))
            assert function(*given) == pytest.approx(forecasts[0])
    river.reading.rules["rain"]["unit"] = "%"
    assert "rain(t) is in percent" in equation(river)
    river.predictors[1].networks *= 2
    with pytest.raises(InputError, match="--method bic"):
        equation(river)
    with pytest.raises(InputError, match="Did you mean 'python'"):
        equation(river, "pyton")
