"""Which numbers in a column are codes for "missing" or for a trace, and not measurements."""

import re
from functools import lru_cache
from itertools import product

import numpy as np

from fewnodes.data.cells import parse_numbers
from fewnodes.data.reading import Options, Rule

MANY = 10  # a column with more distinct numbers than this is a measurement, not a set of levels
OFTEN = 5  # a measurement seldom comes so many times at the very end of its range
MOST_CODES = 3  # at each end of a column's range
FAR, REMOTE, ABSURD = 4, 50, 1e10  # distances from the other values, in multiples of their reach
RAIN = (
    r"(?<![a-z])rain|pre?c(ip|p|\b)|ppt|snow|regen|nieder|chuva|pluie|lluvia|ฝน|雨|降水"
    r"|^(p|rr)(\b|_)"
)
FLOW = r"flow|dischar|runoff|abfluss|d[ée]bit|vaz[aã]o|caudal|cfs|cms|น้ำท่า|流量|^q(obs)?(\b|_)"
SIGNED = re.compile(
    r"temp|°|^t_?(min|max|mean|avg|air)?\b|dew|level|stage|depth|anom|diff|change|delta|net", re.I
)
NOTHING = re.compile(r"t|tr\.?|trace|dry|no ?flow|zfl|sec[oa]?|trocken|<\s?0[.,]\d+(\s?mm)?", re.I)
NINES = re.compile(r"-?9\.?9[.9]*[0-8]?")
REPEATED_DIGIT = re.compile(r"-?(\d)\1(\.?\1)+|-?3276[78]|65535")
SURE_IN_VERSION_1 = [-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999, -9999999]
DOUBTFUL_IN_VERSION_1 = [-99, -99.9, -99.99, 999.9, 9999, 9999.9, 99999, 999999]
_MISSING = (
    r"missing|no[ _]?(?:data|value|record)|inval|fill_?val|undef|gaps|not (?:avail|meas|rec)"
    r"|fehl|l[üu]cke|lacune|manquant|falt|ausente|ontbre|欠測|ไม่มีข้อมูล"
)
_NUMBER = r"(?<![\d.])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?"
MENTIONS_MISSING = re.compile(rf".{{0,30}}(?:{_MISSING}).{{0,60}}", re.I)
DEFINES_MISSING = re.compile(
    rf"({_NUMBER}) ?(?:=|means) ?(?:{_MISSING})|(?:{_MISSING})(?: value| code)?[ :=]+(\d{{3,}})\b",
    re.I,
)
DEFINES_TRACE = re.compile(
    rf"(-\d+(?:\.\d+)?)(?:(?!{_MISSING})[^\d,;\n]){{1,16}}?(?:<|under|below|less than|trace)"
    r"|trace[a-z :=]{1,20}(-\d+(?:\.\d+)?)",
    re.I,
)


def is_amount(name: str) -> bool:
    """Whether a column is named like rain or a flow, which start from zero."""
    return bool(re.search(f"{RAIN}|{FLOW}", name, re.I)) and not SIGNED.search(name)


@lru_cache(maxsize=1)
def declared_codes(remarks: str) -> list[float]:
    """The numbers that a file's remarks give for "missing". A plain one nearby may be a count."""
    text = "\n".join(line for line in remarks.split("\n") if re.search(_MISSING, line, re.I))
    near = map(float, re.findall(_NUMBER, "\n".join(MENTIONS_MISSING.findall(text))))
    defined = [float("".join(groups)) for groups in DEFINES_MISSING.findall(text)]
    return defined + [number for number in near if number < 0 or _looks_coded(number)]


def declared_traces(remarks: str, name: str) -> list[float]:
    """The codes for a trace in the lines that name this column, or in any line if it is rain."""
    about = "" if re.search(RAIN, name, re.I) else rf"(?<!\w){re.escape(name)}(?!\w)"
    lines = [line for line in remarks.split("\n") if "-" in line and re.search(about, line, re.I)]
    return [float("".join(groups)) for groups in DEFINES_TRACE.findall("\n".join(lines))]


def find_codes(
    values: np.ndarray, name: str, remarks: str, options: Options, known: Rule | None, record: bool
) -> list[float]:
    """A column's codes. A new value is judged alone against training's, so no row sways it."""
    found = [code for code in parse_numbers(options.missing, ".").tolist() if np.isfinite(code)]
    if options.version_1:
        return found + _version_1_codes(values, record)
    if "none" in options.missing:
        return found
    declared = declared_codes(remarks)
    if not known:
        return sorted({*found, *map(float, _codes_at_ends(values, name, declared))})
    rest = np.linspace(known.span[0], known.span[1], MANY + 1) if known.span else np.array([0.0])
    beyond = np.unique(values[(values < rest[0]) | (values > rest[-1])]).tolist()
    found += [value for value in beyond if value in declared or _is_code(value, 1, rest, name)]
    return sorted({*found, *known.codes})


def _version_1_codes(values: np.ndarray, record: bool) -> list[float]:
    """Version-1 models learnt every other number as a measurement, so it must remain one."""
    sure = SURE_IN_VERSION_1 if record else []
    doubtful = DOUBTFUL_IN_VERSION_1 if record else SURE_IN_VERSION_1
    rest = 5 * np.append(values[~np.isin(values, sure + doubtful)], 0)
    return sure + [code for code in doubtful if not np.nanmin(rest) <= code <= np.nanmax(rest)]


def _codes_at_ends(values: np.ndarray, name: str, declared: list[float]) -> list[float]:
    """The most values at the two ends of the range that are all codes, judged against the rest."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    codes = [code for code in declared if _looks_coded(code) and code in distinct]
    if (below := counts[distinct <= -999]).size and below.max() >= OFTEN:
        commonest = distinct[below.argmax()]  # a code may lie among a tidal river's true flows
        alone = np.count_nonzero(counts[distinct < 0] * FAR >= below.max()) == 1
        codes += [commonest] if alone and _is_nines(commonest) else []
    for low, high in sorted(product(range(MOST_CODES + 1), repeat=2), key=sum, reverse=True):
        rest, places = distinct[low : len(distinct) - high], [*range(low), *range(-high, 0)]
        if len(places) <= len(distinct) and all(
            distinct[i] in declared or _is_code(distinct[i], counts[i], rest, name) for i in places
        ):
            return [*codes, *distinct[places]]
    return codes


def _is_code(value: float, count: int, rest: np.ndarray, name: str) -> bool:
    """Whether `value`, seen `count` times, is a code. `rest` has the other values, once and sorted.

    The more a value looks like a code and the more often it comes, the nearer it may lie. A large
    positive value needs most evidence, because floods and rare large counts are real.
    """
    if _is_nines(value) and value <= -999:
        return value < 2 * rest[:1].min(initial=0)
    if not rest.size:
        return _is_nines(value) and count > 1 and not -99 < value < 999
    if value == 0 or rest[0] <= value <= rest[-1]:
        return False
    gap, reach = max(rest[0] - value, value - rest[-1]), max(-rest[0], rest[-1])
    measured, repeated, coded = len(rest) > MANY, count > 1, _looks_coded(value)
    if value < 0:
        far = FAR if repeated or is_amount(name) or value % 100 == 0 else ABSURD
        if coded and value <= -99 and gap > reach or measured and gap > far * reach:
            return True
        if rest[0] < 0 or SIGNED.search(name):  # the quantity can be negative
            return measured and repeated and value % 1 == 0 and gap > 2 * reach
        return _is_only_negative_a_code(value, count, rest, name)
    if _is_nines(value) and value >= 999:
        return gap > (reach / 2 if count > 2 and measured else FAR * reach) > 0
    if coded and value >= 99 and count >= (2 if len(f"{value:g}") > 4 or value > 999 else OFTEN):
        return gap > FAR * reach > 0 and (measured or value % 1 == 0)
    limit = float(f"{value:.1g}") == value and not is_amount(name)  # as where fatigue tests stop
    return measured and gap > (REMOTE * reach if repeated and not limit else ABSURD * max(reach, 1))


def _is_only_negative_a_code(value: float, count: int, rest: np.ndarray, name: str) -> bool:
    """Rain is never negative. A river may flow backward, but not often at one rate alone."""
    usual = value in (-1, -2) or value % 10 == 0 or _looks_coded(value)
    if is_amount(name) and (usual or count >= OFTEN or re.search(RAIN, name, re.I)):
        return len(rest) > 1
    if len(rest) <= MANY or count == 1:
        return False
    step = np.diff(rest[: MANY + 1]).mean()  # between the lowest values
    if value % 1 == 0 and (usual or count >= OFTEN):
        return rest[0] - value > (step if (rest % 1).any() else MANY * step)
    return rest[0] - value > rest[-1]


def _is_nines(value: float) -> bool:
    return bool(NINES.fullmatch(f"{value:.15g}"))


def _looks_coded(value: float) -> bool:
    return value == -9 or _is_nines(value) or bool(REPEATED_DIGIT.fullmatch(f"{value:.15g}"))
