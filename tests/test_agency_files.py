"""Invented files in the layouts of agencies and loggers, and doubts that defaults must settle."""

import numpy as np
import pandas as pd
import pytest

from fewnodes import InputError, read_record, read_table
from fewnodes.data.reading import Options
from fewnodes.data.records import parse_record

DAYS = pd.date_range("2003-12-20", periods=80)
RAIN = np.random.default_rng(0).gamma(0.4, 9, 80).round(1)
FLOW = np.random.default_rng(1).gamma(3, 9, 80).round(2)


def rows(form):
    """A line for each day `d`, with its rain `p` and flow `q`, and `n` to count them."""
    values = enumerate(zip(DAYS, RAIN, FLOW, strict=True))
    return "".join(form.format(d=d, p=p, q=q, n=n) + "\n" for n, (d, p, q) in values)


LAYOUTS = {  # the text, and the series that it holds
    "ECA&D": (
        "INVENTED DATA, made on: 01-02-2020\nFILE FORMAT (MISSING VALUE CODE = -9999):\n\n"
        "01-06 SOUID: Source\n17-21 RR   : Rain in 0.1 mm\n"
        "23-27 Q_RR : quality (0='valid'; 1='suspect'; 9='missing')\n\n"
        "STAID, SOUID,    DATE,   RR, Q_RR\n" + rows("   77,1000{n:02},{d:%Y%m%d},{p:5},    0"),
        {"RR": RAIN},
    ),
    "CAMELS flow": (rows("09999999 {d:%Y %m %d} {q:8.2f} A"), {"value": FLOW}),
    "Daymet": (
        "  44.10\n 120.00\n 5000000\nYear Mnth Day Hr dayl(s) prcp(mm/day)\n"
        + rows("{d:%Y %m %d} 12\t{q}\t{p}"),
        {"dayl(s)": FLOW, "prcp(mm/day)": RAIN},
    ),
    "MOPEX": (
        rows("{d.year}{d.month:2}{d.day:2}{p:10.4f}{q:10.4f}"),
        {"column 2": RAIN, "column 3": FLOW},
    ),
    "KNMI": (
        "# Source: invented\n#\n# STN      LON(east)   LAT(north)\n# 999:  5.1  52.1\n#\n"
        "# RH = Rain (in 0.1 mm) (-1 for <0.05 mm)\n#\n# STN,YYYYMMDD,   RH,   SX,\n#\n"
        + rows("  999,{d:%Y%m%d},{p:5},     ,"),
        {"RH": RAIN},
    ),
    "DWD": (
        "STATIONS_ID;MESS_DATUM;QN_3;  FX; RSK;eor\n"
        + rows("       9999;{d:%Y%m%d};   10;-999;{p:6};eor"),
        {"RSK": RAIN},
    ),
    "BoM": (
        "Product code,Bureau of Meteorology station number,Year,Month,Day,Rainfall (mm),"
        "Period over which rainfall was measured (days),Quality\n"
        + rows("AB0009,099999,{d:%Y,%m,%d},{p},1,Y"),
        {"Rainfall (mm)": RAIN},
    ),
    "NOAA": (
        '"STATION","NAME","LATITUDE","ELEVATION","DATE","PRCP","PRCP_ATTRIBUTES"\n'
        + rows('"US099","MILL, NY US","40.5","12.5","{d:%Y-%m-%d}","{p}",",,7,0700"'),
        {"PRCP": RAIN},
    ),
    "GSOD": (
        "DATE,PRCP,SNDP\n" + rows("{d:%Y-%m-%d},{p},999.9"),
        {"PRCP": RAIN},
    ),
    "POWER": (
        "-BEGIN HEADER-\nDates (month/day/year): 12/20/2003 through 03/08/2004\n"
        "The value for missing data: -999\n-END HEADER-\nYEAR,DOY,PRECTOT\n"
        + rows("{d:%Y},{d.day_of_year},{p}"),
        {"PRECTOT": RAIN},
    ),
    "Campbell logger": (
        '"TOA5","Weir","CR1000","123","Std.22","CPU:weir.CR1","456","Daily"\n'
        '"TIMESTAMP","RECORD","Rain_Tot","Flow_Avg"\n"TS","RN","mm","m3/s"\n"","","Tot","Avg"\n'
        + rows('"{d}",{n},{p},{q}'),
        {"Rain_Tot": RAIN, "Flow_Avg": FLOW},
    ),
    "HOBO logger": (
        '"Plot Title: Weir"\n"#","Date Time, GMT-05:00","Level, m","Stopped"\n'
        + rows("{n},{d:%m/%d/%y} 09:00:00 AM,{q},"),
        {"Level, m": FLOW},
    ),
    "PVGIS": (
        "Slope: 30 deg.\ntime,G(h)\n" + rows("{d:%Y%m%d}:0010,{q}") + "\nG(h): Light (W/m2)\n",
        {"G(h)": FLOW},
    ),
    "codes named first": (
        "code_station;date_obs;resultat;code_statut;Qualification\n"
        + rows("X99;{d:%Y-%m-%d};{q};{d.month};{d.day}"),
        {"resultat": FLOW},
    ),
    "a time before its date": ("when,flow\n" + rows("09:00:00 {d:%d/%m/%Y},{q}"), {"flow": FLOW}),
    "unnamed dates": ("Weir, by the mill\n,flow\n" + rows("{d:%Y-%m-%d},{q}"), {"flow": FLOW}),
    "one name over a date and a time": (
        "datetime flow\n" + rows("{d:%Y-%m-%d} 09:00 {q}"),
        {"flow": FLOW},
    ),
    "a name over each": ("date time flow\n" + rows("{d:%Y-%m-%d} 09:00 {q}"), {"flow": FLOW}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_layout_gives_its_series_and_nothing_else(file, layout):
    text, series = LAYOUTS[layout]
    expected = pd.DataFrame(series, DAYS)
    assert read_record(file(text)).to_dict() == expected.to_dict()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("flow", [-3, -3, -3, *FLOW]),
        ("flow", [-3, -3, *FLOW.round()]),
        ("flow", [-0.4, -0.4, *FLOW]),
        ("rain", [99, 99, *RAIN / 5]),
        ("rain", [111, 111, *RAIN / 5]),
    ],
)
def test_a_backward_flow_or_a_storm_may_repeat(file, name, values):
    assert read_table(file(pd.DataFrame({name: values}).to_csv()))[name].tolist() == values


@pytest.mark.parametrize("remark", ["# x, y", "# checked, twice", "## a,b"])
def test_a_remark_under_a_commented_header(file, remark):
    assert list(read_table(file(f"#mix,Load\n{remark}\nA,1\nB,2\nC,3\n"))) == ["mix", "Load"]


def test_the_day_of_a_water_year(file):
    days = pd.date_range("2003-10-01", "2005-09-30")
    years = days.year + (days.month > 9)
    table = pd.DataFrame({"WY": years, "DOY": days.day_of_year, "q": np.arange(len(days))})
    counted = table.assign(DOY=table.groupby("WY").cumcount() + 1)
    for shape in (table, counted, counted.rename(columns={"DOY": "DOWY"})[:60]):
        record = read_record(file(shape.to_csv(index=False)))
        assert record.q.to_dict() == dict(zip(days, shape.q, strict=False))
        assert "start in month 10" in record.attrs["notes"][0]


@pytest.mark.parametrize("label", ["{}", "{}th", "{}日"])
def test_empty_lines_within_a_grid_keep_its_year(file, label):
    lines = [label.format(day) + f",{day}" * 12 + "\n" * (day % 5 == 0) for day in range(1, 29)]
    header = "Water year 2012\nDay,Oct,Nov,Dec,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep\n"
    days = pd.date_range("2011-10-01", "2012-09-30")
    flow = read_record(file(header + "\n".join(lines))).value.dropna()
    assert flow.to_dict() == {day: day.day for day in days if day.day < 29}


def test_a_workbook_grid_headed_by_dates(tmp_path):
    days = pd.date_range("2010-04-01", "2011-03-31")
    flow = pd.Series(np.arange(len(days)) + 0.5, days)
    grid = flow.groupby([days.day, days.to_period("M").start_time]).first().unstack()
    grid.rename_axis("Day").to_excel(tmp_path / "grid.xlsx")
    assert read_record(tmp_path / "grid.xlsx").value.to_dict() == flow.to_dict()


def test_a_negative_flow_that_stays_is_named_and_a_frequent_one_is_a_code(file):
    def read(count):
        return read_table(file(pd.DataFrame({"flow": [*[-3] * count, *FLOW]}).to_csv()))

    assert "kept -3" in read(2).attrs["notes"][0]
    assert read(20).flow.isna().sum() == 20


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Trials\n\nx,y\n1,2\n3,4\n", {"x": [1, 3], "y": [2, 4]}),
        ("Trials\n\nx\n1,2\n3,4\n", {"x": [1.2, 3.4]}),
        ("mix,y\nMix 12,5\nMix 13,6\n", {"mix": ["Mix 12", "Mix 13"], "y": [5, 6]}),
        ("x 1,x 2\n1.5,2.25\n3.5,4.25\n", {"x 1": [1.5, 3.5], "x 2": [2.25, 4.25]}),
        ("x (m)\ty 2\n1\t2\n3\t4\n", {"x (m)": [1, 3], "y 2": [2, 4]}),
        ('x,pipe\n1,5" wide\n2,"a\nb"\n', {"x": [1, 2], "pipe": ['5" wide', "a b"]}),
    ],
)
def test_the_separator_is_the_one_that_the_header_shares(file, text, expected):
    assert read_table(file(text)).to_dict("list") == expected


@pytest.mark.parametrize(
    "dates", ["2024-01-12;2024-01-13;14/01/24", "1 Feb 2024;2 Feb 2024;02/03/2024"]
)
def test_one_date_in_another_order_is_refused(file, dates):
    with pytest.raises(InputError, match="line 4.*not a date like the rest"):
        read_record(file("date,q\n" + dates.replace(";", ",1\n") + ",2\n"))


def test_a_constant_column_stays_if_it_is_asked_for(file):
    path = file("date,gate,q\n" + rows("{d:%Y-%m-%d},2,{q}"))
    assert list(read_record(path)) == ["q"]
    assert list(read_record(path, keep="gate")) == ["gate", "q"]


@pytest.mark.parametrize("name", ["PET", "mm", "Q_mm"])
def test_a_series_with_a_short_name_is_no_clock_or_flag(file, name):
    assert name in read_record(file(f"date,q,{name}\n" + rows("{d:%Y-%m-%d},{q},{n}")))


def test_rows_under_an_empty_row_of_an_indented_table_stay(file):
    assert read_table(file(",x,y\n,1,2\n,3,5\n,,\n,NA,NA\n,9,4\n")).x.dropna().tolist() == [1, 3, 9]


def test_a_steady_flow_beside_a_gauge_number_is_still_the_series(file):
    assert set(read_record(file(rows("09999999 {d:%Y %m %d} 4.5 A"))).value) == {4.5}


@pytest.mark.parametrize(
    ("header", "when"),
    [
        ("Flow Rain", "{d:%Y-%m-%d}"),
        ('"Flow" "Rain"', '"{d:%Y-%m-%d}"'),
        ("Flow Rain", "{d:%Y %m %d}"),
        ("Flow Rain", "{d:%Y-%m-%d} 09:00"),
        ("#\nDate Flow Rain", "{d:%Y %m %d}"),
        ("Date Flow Rain", "{d:%d %b %Y}"),
        ("Date Time Flow Rain", "{d:%m/%d/%Y} 09:00 AM"),
        ("Station Date Flow Rain", "M7 {d:%Y-%m-%d} 09:00"),
    ],
)
@pytest.mark.parametrize("gap", " \t")
def test_a_date_may_fill_more_cells_than_it_has_names(file, header, when, gap):
    text = f"{header}\n" + rows(when + " {q} {p}")
    expected = pd.DataFrame({"Flow": FLOW, "Rain": RAIN}, DAYS)
    assert read_record(file(text.replace(" ", gap))).to_dict() == expected.to_dict()


def test_a_title_over_unnamed_dates_is_a_header_only_on_request(file):
    path = file("Mill Brook\n" + rows("{d:%Y-%m-%d} {q} {p}"))
    assert list(read_record(path)) == ["column 2", "column 3"]
    assert read_record(path, header_line=1).Mill.tolist() == FLOW.tolist()


def test_names_do_not_slide_onto_an_unnamed_last_column(file):
    with pytest.raises(InputError, match="4 cells, not 3"):
        read_record(file("Date Time Flow\n" + rows("{d:%Y-%m-%d} 09:00 {q} {p}")))


def test_the_day_that_a_period_stands_for(file):
    hours = pd.Timedelta(hours=6)
    table = pd.DataFrame({"From": DAYS - hours, "To": DAYS + 3 * hours, "For": DAYS, "q": FLOW})
    assert read_record(file(table.to_csv(index=False))).q.to_dict() == dict(
        table[["For", "q"]].values
    )


def test_a_later_plain_date_does_not_replace_a_time_of_sampling(file):
    text = "taken,q,analysed\n2020-01-01 09:00,5,2020-01-08\n2020-01-02 09:00,6,2020-01-09\n"
    assert read_record(file(text)).index.day.tolist() == [1, 2]


def test_hourly_stamps_beat_a_column_of_their_days(file):
    stamps = pd.date_range("2003-12-20", periods=48, freq="h")
    table = pd.DataFrame({"day": stamps.date, "from": stamps, "to": stamps, "q": np.arange(48)})
    assert read_record(file(table.to_csv(index=False)), daily_mean="q").q.tolist() == [11.5, 35.5]


@pytest.mark.parametrize("header", ["Date,Flow,Date,Rain", "date1,Flow,date2,Rain"])
def test_tables_side_by_side_must_share_their_days(file, header):
    def read(lag):
        table = pd.DataFrame({0: DAYS, 1: FLOW, 2: DAYS + pd.Timedelta(days=lag), 3: RAIN})
        return read_record(file(table.to_csv(index=False, header=header.split(","))))

    assert read(0).Rain.tolist() == RAIN.tolist()
    with pytest.raises(InputError, match="different days.*side by side.*--date"):
        read(7)


def test_a_version_1_model_gets_the_names_and_days_that_it_learnt(file):
    def read(text):
        return parse_record(file(text), (), Options(version_1=True)).frame

    assert list(read("Flow Rain\n" + rows("{d:%Y %m %d} {q} {p}"))) == ["column 4", "column 5"]
    period = "From,To,For,q\n2020-01-01 18:00,2020-01-02 18:00,2020-01-02,5\n"
    assert read(period).index.day.tolist() == [1]


KEYS = (
    "file,made,2020-02-02T10:00:00\nsite,id,99001\nsite,name,Mill\nseries,id,rain\n"
    "series,units,mm\nseries,period,day\ndata,first,2003-12-20\ndata,last,2004-03-08\n"
)


def test_a_list_of_keys_is_neither_the_header_nor_the_table(file):
    assert list(read_record(file(KEYS + rows("{d:%Y-%m-%d},{p},{n}")))) == ["column 2", "column 3"]
    few = rows("{d:%Y-%m-%d},{q}").splitlines(keepends=True)[:3]
    assert read_record(file(KEYS + "".join(few))).value.tolist() == FLOW[:3].tolist()


def test_a_year_or_month_written_once_holds_for_the_rows_below(file):
    table = pd.DataFrame({"Year": DAYS.year, "Month": DAYS.strftime("%b"), "Day": DAYS.day})
    table = table.astype(str).mask(table == table.shift()).assign(q=FLOW)
    assert read_record(file(table.to_csv(index=False))).q.to_dict() == dict(
        zip(DAYS, FLOW, strict=True)
    )


PROSE = "Made by the lab\nAll values are in kN\nKeep this file safe\nAsk in room 3\n" * 3


@pytest.mark.parametrize("gap", ["", "\n"])
def test_one_short_column_among_many_remarks(file, gap):
    table = read_table(file(f"{PROSE}{gap}load\n1.5\n2.25\n3\n{gap}{PROSE}"))
    assert table.to_dict("list") == {"load": [1.5, 2.25, 3]}


@pytest.mark.parametrize(("last", "count"), [("7,12", 3), ("7,11", 4)])
def test_an_unlabelled_row_set_apart_is_a_total_if_it_adds_up(file, last, count):
    assert len(read_table(file(f"x,y\n1,3\n2,4\n4,5\n\n{last}\n"))) == count


def test_subtotals_are_not_taken_for_data(file):
    with pytest.raises(InputError, match="Line 8 .*subtotals"):
        read_table(file("mix,y\nA,1\nA,2\nA Total,3\nB,4\nB,5\nB Total,9\nGrand Total,12\n"))


def test_fortran_exponents(file):
    table = read_table(file("x lot\n1.5D+02 1D2\n-2.5d-01 3D4\n"))
    assert table.to_dict("list") == {"x": [150, -0.25], "lot": ["1D2", "3D4"]}


@pytest.mark.parametrize(("remark", "gaps"), [("NoData = 0", 1), ("Missing values: 0", 0)])
def test_zero_is_a_code_only_where_a_key_declares_it(remark, gaps, tmp_path):
    days = "".join(f"2020-01-{day + 10},{day}.0\n" for day in range(15))
    (tmp_path / "gauge.csv").write_text(f"# {remark}\ndate,flow\n{days}")
    assert read_record(tmp_path / "gauge.csv")["flow"].isna().sum() == gaps
