from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewnodes import InputError, read_record, read_table

FOLDER = Path(__file__).with_name("fixtures") / "records"
SAMPLES = sorted(path for path in FOLDER.glob("[a-z]*") if path.suffix != ".md")
FLOWS = [12.5, np.nan, 40.2, 33.0, 21.7, 18.4]


@pytest.fixture
def read(tmp_path):
    def read(*contents, **options):
        paths = [tmp_path / f"{name}.csv" for name in ("gauge", "rain")[: len(contents)]]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode())
        return read_record(paths, **options)

    return read


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.name)
def test_every_agency_shape_gives_the_same_series(path):
    record = read_record(path)
    assert list(record.index) == list(pd.date_range("2024-02-27", "2024-03-03"))
    assert np.array_equal(record.iloc[:, -1], FLOWS, equal_nan=True)
    assert (record.iloc[:, :-1] == 0).all(axis=None)  # no flag or station number, only dry days
    assert any("1 missing" in note or "1 day(s)" in note for note in record.attrs["notes"])


FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d"),
    *("%Y%m%d", "%Y%m%d%H%M", "%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y", "%a, %d %B %Y"),
    *("%Y-%m-%dT23:30:00-11:00", "%Y-%m-%d 00:00:00+14:00", "%m/%d/%Y 9:00 AM"),
]


@pytest.mark.parametrize("seed", range(3 * len(FORMATS)))
def test_random_records_survive_any_spelling(read, seed):
    rng = np.random.default_rng(seed)
    days = pd.date_range("1950", "2020")[rng.integers(25_000) :][:80]
    flow = pd.Series(rng.gamma(2, 50, 80).round(2), days)
    flow.iloc[rng.integers(1, 79, 6)] = np.nan
    rows = pd.DataFrame({"when": days.strftime(FORMATS[seed % len(FORMATS)]), "flow": flow})
    text = rows.iloc[rng.permutation(80), :: rng.choice([1, -1])].to_csv(
        index=False,
        sep=str(rng.choice(list(",;\t"))),
        na_rep=str(rng.choice(["", "-9999", "Ice", "***"])),
    )
    record = read(str(rng.choice(["", "Example Creek\n", "# made up\n"])) + text)
    assert list(record.index) == list(days)
    assert np.array_equal(record.flow, flow, equal_nan=True)


@pytest.mark.parametrize(
    "content",
    [
        "Day,Month,Year,q\n1,3,2024,5\n2,3,2024,6\n",
        "year,yday,q\n2024,61,5\n2024,62,6\n",
        "date,q\n45352,5\n45353,6\n",
        "date,q\n25670301,5\n25670302,6\n",
        "date,q\n1st March 2024,5\n2nd March 2024,6\n",
        "Year Mnth Day Hr\tq\n2024 03 01 12\t5\n2024 03 02 12\t6\n",
        "2024 03 01 5 A\n2024 03 02 6 A\n",
        "date,time,q\n2024-03-01,07:00,5\n2024-03-02,08:15,6\n",
        "date,q\n2024-03-01,5\n2024-03-02,\n2024-03-02,6\n2024-03-01,5\n",
    ],
)
def test_other_ways_to_give_the_day(read, content):
    record = read(content)
    assert record.iloc[:, 0].to_dict() == {pd.Timestamp(2024, 3, d): d + 4 for d in (1, 2)}
    assert record.shape == (2, 1)


def test_a_workbook_with_real_dates(tmp_path):
    days = pd.date_range("2024-02-27", periods=6)
    pd.DataFrame({"day": days, "flow": FLOWS}).to_excel(tmp_path / "gauge.xlsx", index=False)
    record = read_record(tmp_path / "gauge.xlsx")
    assert list(record.index) == list(days)
    assert np.array_equal(record.flow, FLOWS, equal_nan=True)


def test_missing_codes_are_gaps_but_a_backward_flow_is_kept(read):
    record = read("date,q\n2024-01-01,5\n2024-01-02,-999\n2024-01-03,-999999\n2024-01-04,-3.2\n")
    assert np.array_equal(record.q, [5, np.nan, np.nan, -3.2], equal_nan=True)
    assert "2 missing" in record.attrs["notes"][0]


def test_day_and_month_are_never_guessed(read):
    content = "date,q\n03/04/2018,1\n04/05/2018,2\n"
    with pytest.raises(InputError, match="ambiguous.*--date-order dmy"):
        read(content)
    assert read(content, date_order="dmy").index[0] == pd.Timestamp(2018, 4, 3)
    assert read(content, date_order="mdy").index[0] == pd.Timestamp(2018, 3, 4)
    with pytest.raises(InputError, match="Unknown date order"):
        read(content, date_order="european")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("date,q\n2024-01-01,1\n2024-01-01,2\n", "Lines 2 and 3 give different .* 2024-01-01"),
        ("site_no,date,q\n1,2024-01-01,1\n2,2024-01-02,2\n", "more than one site.*'site_no'"),
        ("date,q\n13/01/2024,1\n14/01/2024,1\n01/15/2024,2\n", "'01/15/2024' in line 4"),
        ("date,q\n2023-02-28,1\n2023-02-29,2\n", "'2023-02-29' in line 3"),
        ("date,q\n2024-01-01,1\n2024-01-02,2E\n", "'2E' in line 3"),
        ("a,q\n1,1\n2,2\n", "no dates.*--date"),
        ("date,q\n2024-01-01,high\n", "no column of numbers"),
    ],
)
def test_a_doubtful_record_names_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_named_date_column_and_a_kept_flag(read):
    content = "from,to,quality\n2024-01-01,2024-01-02,7\n2024-01-02,2024-01-03,8\n"
    assert read(content, date="TO", keep="quality").quality["2024-01-02"] == 7
    with pytest.raises(InputError, match="Did you mean 'from'"):
        read(content, date="form")


def test_files_join_on_the_date(read):
    gauge = "date,Value\n2024-01-13,1\n2024-01-14,2\n"
    record = read(gauge, "Tag;Regen\n14.01.2024;0,5\n16.01.2024;1\n")
    assert record.fillna(-1).to_dict("list") == {"Value": [1, 2, -1, -1], "Regen": [-1, 0.5, -1, 1]}
    assert list(read(gauge, "date,value\n2024-01-14,2\n2024-01-15,3\n").Value) == [1, 2, 3]
    assert list(read(gauge, "date,Value\n2024-01-14,9\n")) == ["gauge Value", "rain Value"]


def test_subdaily_readings_become_days_only_on_request(read):
    hours = pd.date_range("2024-01-01", periods=24 * 4 + 6, freq="h")
    table = pd.DataFrame({"flow": hours.hour * 1.0, "rain": 0.5}, hours)
    table.iloc[30] = np.nan
    with pytest.raises(InputError, match="--daily-mean.*--daily-sum"):
        read(table.to_csv())
    record = read(table.to_csv(), daily_mean="flow", daily_sum="rain")
    assert np.allclose(record.flow, [11.5, 270 / 23, 11.5, 11.5, np.nan], equal_nan=True)
    assert np.allclose(record.rain, [12, np.nan, 12, 12, np.nan], equal_nan=True)
    with pytest.raises(InputError, match="Did you mean 'rain'"):
        read(table.to_csv(), daily_mean="flow", daily_sum="rian")
    with pytest.raises(InputError, match="different values"):
        read(pd.concat([table, table + 1]).to_csv(), daily_mean="flow")


@pytest.mark.parametrize("seed", range(200))
def test_a_mangled_file_is_read_or_refused_but_never_crashes(tmp_path, seed):
    rng = np.random.default_rng(seed)
    content = bytearray(SAMPLES[seed % len(SAMPLES)].read_bytes())
    for place in rng.integers(len(content), size=rng.integers(8)):
        content[place] = rng.choice(list(b'\n\t ,;"#-.:09a\xff'))
    (tmp_path / "file").write_bytes(content[: rng.integers(2 * len(content))])
    for reader in (read_table, read_record):
        try:
            assert len(reader(tmp_path / "file")) > 0
        except InputError as error:
            assert "\n" not in str(error)
