"""A saved forecaster in daily use: gaps, coming rain, false readings, and new downloads."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewnodes import Forecaster, InputError, load_model, read_record
from fewnodes.cli import main
from fewnodes.data import shipped
from fewnodes.models.explain import equation
from fewnodes.models.metrics import covered
from fewnodes.models.river.days import daily
from fewnodes.models.river.features import Features
from fewnodes.models.river.screening import Screen

VERSION_1 = Path(__file__).with_name("fixtures") / "forecast-v1.json"
WHOLE = shipped.load("juniata")
RIVER, LATER = WHOLE["1985":"1992"], WHOLE["1993":"1998"]
MONTH = LATER["1993-03-01":"1993-04-09"]
BOUNDS = ["prediction", "lower", "upper"]
QUICK = {"nodes": [16], "members": 2}


@pytest.fixture(scope="module")
def plain():
    return Forecaster("discharge", [1, 3], thresholds=[100, 250], **QUICK).fit(RIVER)


@pytest.fixture(scope="module")
def informed():
    return Forecaster("discharge", [1, 3], known_ahead=["rainfall"], **QUICK).fit(RIVER[:1100])


def without(record, column, days):
    """`record`, with a column emptied on its last `days`."""
    return record.assign(**{column: record[column][:-days]})


def test_a_gap_is_filled_from_the_past_by_hand():
    values = {"q": [1, 2, 3, np.nan, np.nan, 9], "rain": [0, 6, 0, np.nan, 4, 0]}
    record = pd.DataFrame(values, pd.date_range("2024", periods=6))
    known = Features.of(record, rain=["rain"]).past(record)["plain"]
    assert list(known.index.day) == [3, 4, 5, 6]
    flows, rains = (known[[f"{n}(t)", f"{n}(t-1)", f"{n}(t-2)"]].to_numpy() for n in record)
    assert flows.tolist() == [[3, 2, 1], [3, 3, 2], [3, 3, 3], [9, 7, 5]]
    assert rains.tolist() == [[0, 6, 0], [2, 0, 6], [4, 2.5, 0], [0, 4, 2]]


@pytest.mark.slow
def test_scattered_gaps_cost_few_days_and_keep_the_interval_honest(plain):
    holed = LATER.mask(np.random.default_rng(0).random(LATER.shape) < 0.05)
    found = plain.predict(holed)
    assert found.issued.nunique() >= 0.99 * len(LATER)
    found = found.join(LATER.discharge.rename("observed"), on="date").dropna()
    unseen = holed.discharge.isna()[found.issued].to_numpy()
    assert found.filled[unseen].all() and 0.82 < covered(found[unseen]).mean() < 0.97
    assert 0.85 < covered(found).mean() < 0.95


def test_a_forecast_needs_only_the_latest_thirty_days_and_no_later_one(plain):
    generator = np.random.default_rng(1)
    holed = LATER[:200].mask(generator.random((200, 2)) < 0.2)
    whole = plain.predict(holed)
    for end in generator.integers(30, 200, 5):
        alone = plain.predict(holed[end - 30 : end], latest=True)
        same = whole[whole.issued == holed.index[end - 1]].reset_index(drop=True)
        pd.testing.assert_frame_equal(alone, same, rtol=1e-9)


def test_an_older_flow_widens_the_interval(plain):
    stale = LATER.assign(discharge=LATER.discharge.mask(np.arange(len(LATER)) % 35 >= 31))
    days, widths = LATER.index[34::35], []
    for record in (LATER, stale):
        found = plain.predict(record).query("lead == 1").set_index("issued").loc[days]
        widths.append(found.upper - found.lower)
    assert (widths[1] / widths[0]).median() > 1.5


def test_five_missing_days_are_bridged_and_six_are_not(plain):
    assert not plain.predict(MONTH, latest=True).filled.any()
    found = plain.predict(without(MONTH, "discharge", 5), latest=True)
    assert found.filled.all() and "1993-04-05 to 1993-04-09" in found.attrs["notes"][0]
    with pytest.raises(InputError, match="lacks 'rainfall' on 1993-04-04 to 1993-04-09"):
        plain.predict(without(MONTH, "rainfall", 6), latest=True)
    with pytest.raises(InputError, match="No forecast can be issued"):
        plain.predict(MONTH.tail(2))
    resumed = MONTH.drop(MONTH.index[-20:-1])
    assert plain.predict(resumed, latest=True).filled.all()


def test_chances_agree_with_the_quantiles(plain):
    found = plain.predict(LATER)
    assert (found.lower <= found["median"]).all() and (found["median"] <= found.upper).all()
    assert (found["p(>100)"] >= found["p(>250)"]).all()
    chance = found["p(>250)"]
    assert ((chance > 0.5) == (found["median"] > 250)).all()
    assert chance[found.upper < 250].max() <= 0.05 and chance[found.lower > 250].min() >= 0.95


def test_rows_past_the_last_flow_carry_the_coming_rain(informed):
    coming = without(MONTH, "discharge", 3)
    dry, wet = (coming.copy() for _ in range(2))
    dry.iloc[-3:, 0], wet.iloc[-3:, 0] = 0, 25
    dry, wet = (informed.predict(record, latest=True) for record in (dry, wet))
    assert list(wet.date.dt.day) == [7, 9] and not wet[["filled", "ahead_missing"]].any(axis=None)
    assert wet.prediction[1] > 1.25 * dry.prediction[1]
    partly, none = (informed.predict(coming[:-days], latest=True) for days in (1, 3))
    assert list(partly.ahead_missing) == [False, True] and none.ahead_missing.all()
    assert partly.prediction[1] == none.prediction[1]
    assert "lacks 'rainfall' on 1993-04-09" in partly.attrs["notes"][-1]


@pytest.fixture
def live():
    """A month that ends in three days' time."""
    end = pd.Timestamp.now().normalize() + pd.Timedelta(days=3)
    return MONTH.set_axis(pd.date_range(end=end, periods=len(MONTH)))


def test_no_forecast_is_issued_on_a_day_to_come(plain, informed, live):
    coming, blank = without(live, "discharge", 3), live[:-3].reindex(live.index)
    cases = [(plain, coming, live[:-3]), (plain, blank, live[:-3]), (informed, blank, live[:-3])]
    for model, given, meant in [*cases, (informed, coming.fillna(0), coming)]:
        found = model.predict(given, latest=True)
        assert (found.issued == live.index[-4]).all()
        pd.testing.assert_frame_equal(found, model.predict(meant, latest=True))


def test_the_latest_forecast_from_a_stale_file_says_so(plain, live, tmp_path):
    for days, stale in {3: False, 4: False, 12: True}.items():
        live[:-days].to_csv(tmp_path / "latest.csv")
        notes = plain.model_.predict_files([tmp_path / "latest.csv"], latest=True).attrs["notes"]
        assert (f"{days - 3} days old" in str(notes)) == stale


def test_files_that_differ_on_a_shared_day_are_named(informed, tmp_path):
    MONTH[:-3].to_csv(tmp_path / "fallen.csv")
    (MONTH.rainfall[-4:] + 1).to_csv(tmp_path / "coming.csv")
    with pytest.raises(InputError, match="'coming rainfall' or 'fallen rainfall'. If files differ"):
        informed.model_.predict_files(sorted(tmp_path.iterdir()))


def test_rain_that_has_already_fallen_does_not_hide_a_silent_gauge(informed, live):
    today = live.index[-4]
    found = informed.predict(without(live, "discharge", 6), latest=True)
    assert found.filled.all() and found.date.min() == today
    for record in (without(live, "discharge", 13), without(LATER[:100], "discharge", 40)):
        with pytest.raises(InputError, match="No forecast can be issued"):
            informed.predict(record, latest=True)


@pytest.mark.parametrize(
    ("column", "value"),
    [("discharge", 1e6), ("discharge", 0), ("rainfall", 3000), ("rainfall", -1)],
)
def test_an_impossible_reading_today_is_named_and_taken_as_a_gap(plain, column, value):
    holed = without(MONTH, column, 1)
    found = plain.predict(holed.fillna(value), latest=True)
    pd.testing.assert_frame_equal(found, plain.predict(holed, latest=True))
    assert f"impossible {column!r} of {value:g} on 1993-04-09" in found.attrs["notes"][0]


@pytest.mark.parametrize("value", [-999, 0, 1e6])
def test_a_gauge_that_repeats_an_impossible_reading_is_not_believed(plain, value):
    holed = without(MONTH, "discharge", 3)
    found = plain.predict(holed.fillna(value), latest=True)
    pd.testing.assert_frame_equal(found, plain.predict(holed, latest=True))


def test_a_smaller_spike_is_a_gap_from_the_next_day_on_unless_it_rained(plain):
    dry = LATER["1993-08-01":"1993-09-09"].assign(rainfall=0.0)
    spiked, day = dry.copy(), dry.index[-2]
    spiked.loc[day, "discharge"] = RIVER.discharge.max()
    found = plain.predict(spiked)
    holed = dry.assign(discharge=dry.discharge.drop(day))
    pd.testing.assert_frame_equal(found.tail(2), plain.predict(holed).tail(2))
    assert "impossible 'discharge'" in found.attrs["notes"][0]
    pd.testing.assert_frame_equal(found[:-2], plain.predict(spiked[:day]))
    spiked.loc[day, "rainfall"] = 50
    assert not plain.predict(spiked, latest=True).filled.any()


@pytest.mark.parametrize("times", [3, 10])
def test_a_flood_beyond_the_record_is_no_surer_than_an_ordinary_one(plain, times):
    floods = plain.predict(LATER).query("lead == 1 and prediction > 400")
    sudden = MONTH.copy()
    sudden.iloc[-1] = 150, times * RIVER.discharge.max()
    record = plain.predict(sudden, latest=True).iloc[0]
    assert not record.filled
    assert record.upper / record.lower > (floods.upper / floods.lower).median()


def test_a_record_flood_is_neither_dropped_nor_capped(plain):
    flood, top = MONTH.copy(), RIVER.discharge.max()
    flood.iloc[-3:, 1] = np.array([2, 2.8, 3]) * top
    latest = plain.predict(flood, latest=True).iloc[0]
    assert latest.outside and not latest.filled and 2 < latest.prediction / top < 4
    sudden = LATER["1993-08-01":"1993-09-09"].copy()
    sudden.iloc[-1] = 60, 8 * top
    assert not plain.predict(sudden, latest=True).filled.any()
    sudden.iloc[-3:, 0] = 0  # the same leap under a clear sky
    assert plain.predict(sudden, latest=True).filled.all()


@pytest.mark.parametrize("river", shipped.RIVERS)
def test_two_years_condemn_no_true_reading_in_thirty_six(river):
    record = shipped.load(river)[["discharge", "rainfall"]]
    for year in range(1985, 2020, 6):
        screen = Screen.of(record[str(year) : str(year + 1)])
        assert not screen.impossible(record).any(axis=None) and screen.spikes(record).empty


def test_the_command_from_the_model_file(plain, tmp_path, capfd):
    model, flow, rain = (str(tmp_path / name) for name in ("model.json", "flow.csv", "rain.csv"))
    plain.save(model)
    pd.testing.assert_frame_equal(load_model(model).predict(MONTH), plain.predict(MONTH))
    MONTH.discharge.rename("DISCHARGE").to_csv(flow)
    MONTH.rainfall.to_csv(rain)
    assert main(["predict", model, rain, flow, "--latest"]) == 0
    printed = pd.read_csv(io.StringIO(capfd.readouterr().out))
    assert list(printed.date) == ["1993-04-10", "1993-04-12"]
    numbers = [*BOUNDS, "median", "p(>250)"]
    assert np.allclose(printed[numbers], plain.predict(MONTH).tail(2)[numbers], rtol=1e-9)

    MONTH.discharge[:-9].to_csv(flow)
    for option, has_rows in {(): True, ("--latest",): False}.items():
        assert main(["predict", model, rain, flow, *option]) == 1
        out, err = capfd.readouterr()
        assert bool(out) == has_rows and "'discharge' on 1993-04-01 to 1993-04-09" in err
    assert main(["predict", model, flow]) == 1 and "'rainfall'" in capfd.readouterr().err


def test_a_download_with_a_new_date_in_its_name_still_predicts(tmp_path, predict_files):
    def download(record, day):
        for name, values in record.items():
            values.rename("value").to_csv(tmp_path / f"{name}_{day}.csv")
        return sorted(tmp_path.glob(f"*{day}.csv"))

    record = read_record(download(RIVER[:200], "2024-05-01"))
    found = Forecaster("discharge_2024-05-01 value", **QUICK).fit(record)
    found.save(tmp_path / "model.json")
    later = predict_files(tmp_path / "model.json", *download(RIVER[:200], "2025-11-30"))
    assert np.allclose(later.prediction, found.predict(record).prediction)


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        ("01567000_20240501", "01567000_20250102", True),
        ("q 1.5.2024", "q 12.11.2024", True),
        ("q_01May2024", "q_30Jun2025 (1)", True),
        ("q_2024-05-01T0600", "q_2024-05-02T0615", True),
        ("01567000_20240501", "01531000_20240501", False),
        ("gauge 2019", "gauge 2020", False),
    ],
)
def test_only_a_date_may_differ_in_a_name_and_never_a_gauge(old, new, same):
    record = MONTH.set_axis(["rain", f"{new} value"], axis=1)
    if same:
        assert list(daily(record, [f"{old} value"]).iloc[:, 0]) == list(MONTH.discharge)
    else:
        with pytest.raises(InputError):
            daily(record, [f"{old} value"])


def test_the_model_remembers_the_date_order_and_a_missing_code(tmp_path, predict_files):
    record = RIVER[:400].rename(columns={"discharge": "value"})
    record.loc[record.index[[67, 68, 300]], "value"] = -2
    record.to_csv(tmp_path / "all.csv", date_format="%d/%m/%Y")
    Forecaster("value", **QUICK).fit(read_record(tmp_path / "all.csv")).save(tmp_path / "m.json")
    record["1985-03-01":"1985-03-09"].to_csv(tmp_path / "new.csv", date_format="%d/%m/%Y")
    found = predict_files(tmp_path / "m.json", tmp_path / "new.csv")
    assert found.date.max() == pd.Timestamp("1985-03-10")
    assert "'value' on 1985-02-08 to 1985-02-28, 1985-03-09" in found.attrs["notes"][-1]
    assert "impossible" not in str(found.attrs["notes"])


@pytest.mark.slow
def test_predicting_needs_no_heavy_import_and_version_1_gives_the_same_forecasts(plain, tmp_path):
    RIVER[:"1989"].tail(40).to_csv(tmp_path / "latest.csv")
    plain.save(tmp_path / "model.json")
    code = (
        "import sys; from fewnodes import load_model\n"
        "old, new = (load_model(m).predict_files(sys.argv[3:], True) for m in sys.argv[1:3])\n"
        f"print(*old[{BOUNDS}].to_numpy().flat)\n"
        "assert not {'sklearn', 'scipy', 'numba', 'matplotlib'} & set(sys.modules)"
    )
    files = [VERSION_1, tmp_path / "model.json", tmp_path / "latest.csv"]
    printed = subprocess.check_output([sys.executable, "-c", code, *files])
    released = [49.992412, 32.918992, 65.770177, 120.83789, 93.193247, 206.806303]
    assert list(map(float, printed.split())) == pytest.approx(released)


def test_version_1_keeps_its_columns_and_fills_no_gap():
    model, gap = load_model(VERSION_1), MONTH.index[20]
    found = model.predict(MONTH)
    assert list(found) == ["date", *BOUNDS, "lead", "issued", "outside"]
    lost = set(found.issued) - set(model.predict(MONTH.drop(gap)).issued)
    assert lost == set(pd.date_range(gap, periods=7))
    assert not model.predict(without(MONTH, "rainfall", 1)).attrs["current"]
    with pytest.raises(InputError, match="equation"):
        equation(model)
