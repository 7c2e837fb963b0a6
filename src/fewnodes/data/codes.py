"""Which numbers in a column are codes for "missing" or for a trace, and not measurements."""

import re
from itertools import product

import numpy as np

from fewnodes.data.cells import parse_numbers
from fewnodes.data.reading import Options, Rule

MANY = 10  # a column with more distinct numbers than this is a measurement, not a set of levels
OFTEN = 5  # a measurement seldom comes so many times at the very end of its range
MOST_CODES = 3  # at each end of a column's range
FAR, REMOTE, ABSURD = 4, 50, 1e10  # distances from the other values, in multiples of their reach
RAIN = r"(?<![a-z])rain|(?-i:Rain)|pr[eé]?c(ip|p|\b)|ppt|^pcp|^(p|rr)(\b|_)|snow|regen|nieder"
RAIN += "|neerslag|chuva|pluie|pioggia|lluvia|ฝน|雨|降水"
FLOW = r"flow|dischar|runoff|abfluss|d[ée]bit|vaz[aã]o|caudal|cfs|cms|น้ำท่า|流量|^q(obs)?(\b|_)"
SIGNED = r"(?i)temp|°|^t_?(min|max|mean|avg|air)?\b|dew|level|stage|depth"
SIGNED += "|anom|diff|delta|change|net"
NOTHING = re.compile(r"t|tr\.?|trace|dry|no ?flow|zfl|sec[oa]?|trocken|<\s?0[.,]\d+(\s?mm)?", re.I)
NINES = re.compile(r"-?9\.?9[.9]*[0-8]?")
CODED = re.compile(rf"{NINES.pattern}|-9|-?(\d)\1(\.?\1)+|-?3276[78]|65535")
SURE = [-999, -999.9, -999.99, -9999, -9999.9, -9999.99, -99999, -999999, -9999999]  # in a record
DOUBTFUL_IN_VERSION_1 = [-99, -99.9, -99.99, 999.9, 9999, 9999.9, 99999, 999999]
MISSING = (
    r"(?:missing|no[ _]?(?:data|value|record)|inval|fill_?val|undef|gaps|not (?:avail|meas|rec)"
    r"|fehl|l[üu]cke|lacune|manquant|falt|ausente|ontbre|欠測|ไม่มีข้อมูล)"
)
NUMBER = r"(?<![\d.])(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)"
DEFINES_MISSING = rf"{NUMBER} ?(?:=|means) ?{MISSING}|{MISSING}(?: value| code)?[ :=]+(\d{{3,}})\b"
DEFINES_MISSING += rf"|(?:no_?data|fill)(?:_?value)? ?[=:] ?{NUMBER}"  # a key, and never a count
SMALL = rf"(?:(?!{MISSING})[^\d,;\n]){{1,16}}?(?:<|under|below|less than|trace)"
DEFINES_TRACE = rf"(?=-){NUMBER}{SMALL}|trace[a-z :=]{{1,20}}(?=-){NUMBER}"


def is_amount(name: str) -> bool:
    """Whether a column is named like rain or a flow, which start from zero."""
    return bool(re.search(f"{RAIN}|{FLOW}", name, re.I)) and not re.search(SIGNED, name)


def declared_codes(remarks: str) -> list[float]:
    """The numbers that a file's remarks give for "missing". A plain one nearby may be a count."""
    lines = "\n".join(line for line in remarks.split("\n") if re.search(MISSING, line, re.I))
    near = "\n".join(re.findall(rf".{{0,30}}{MISSING}.{{0,60}}", lines, re.I))
    likely = [n for n in _numbers(NUMBER, near) if n < 0 or CODED.fullmatch(f"{n:.15g}")]
    return _numbers(DEFINES_MISSING, lines) + likely


def declared_traces(remarks: str, name: str) -> list[float]:
    """The codes for a trace in the lines that name this column, or in any line if it is rain."""
    about = "" if re.search(RAIN, name, re.I) else rf"(?<!\w){re.escape(name)}(?!\w)"
    lines = [line for line in remarks.split("\n") if "-" in line and re.search(about, line, re.I)]
    return _numbers(DEFINES_TRACE, "\n".join(lines))


def find_codes(
    values: np.ndarray, name: str, declared: list, options: Options, known: Rule | None, dated: bool
) -> list[float]:
    """A column's codes. A new value is judged alone against training's, so no row sways it."""
    found = [c for c in parse_numbers([*options.missing], ".").tolist() if np.isfinite(c)]
    sure = SURE if dated else []
    if options.version_1:  # such a model learnt every other number as a measurement
        doubtful = DOUBTFUL_IN_VERSION_1 if dated else SURE
        rest = 5 * np.append(values[~np.isin(values, sure + doubtful)], 0)
        return found + sure + [c for c in doubtful if not np.nanmin(rest) <= c <= np.nanmax(rest)]
    if "none" in options.missing:
        return found
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    found += [c for c in sure + declared if CODED.fullmatch(f"{c:.15g}") and c in distinct]
    if known:
        rest = np.linspace(known.span[0], known.span[-1], MANY + 1) if known.span else np.zeros(1)
        beyond = distinct[(distinct < rest[0]) | (distinct > rest[-1])].tolist()
        found += [value for value in beyond if value in declared or _is_code(value, 1, rest, name)]
        return sorted({*found, *known.codes})
    # The most values at the two ends of the range that are all codes, judged against the rest.
    for low, high in sorted(product(range(MOST_CODES + 1), repeat=2), key=sum, reverse=True):
        rest, ends = distinct[low : len(distinct) - high], [*range(low), *range(-high, 0)]
        if len(ends) <= len(distinct) and all(
            distinct[i] in declared or _is_code(distinct[i], counts[i], rest, name) for i in ends
        ):
            break
    return sorted(map(float, {*found, *distinct[ends]}))


def _is_code(value: float, count: int, rest: np.ndarray, name: str) -> bool:
    """Whether `value`, seen `count` times, is a code. `rest` has the other values, once and sorted.

    The more a value looks like a code and the more often it comes, the nearer it may lie. A large
    positive value needs most evidence, because floods and rare large counts are real.
    """
    text, repeated = f"{value:.15g}", count > 1
    nines, coded = bool(NINES.fullmatch(text)), bool(CODED.fullmatch(text))
    if nines and value <= -999:
        return value < 2 * rest[:1].min(initial=0)
    if not rest.size or value == 0 or rest[0] <= value <= rest[-1]:
        return not rest.size and nines and repeated and not -99 < value < 999
    gap, reach = max(rest[0] - value, value - rest[-1]), max(-rest[0], rest[-1])
    measured, amount, whole = len(rest) > MANY, is_amount(name), value % 1 == 0
    if nines and value >= 999:
        return gap > (reach / 2 if count > 2 and measured else FAR * reach) > 0
    if coded and value >= 99 and count >= (2 if len(text) > 4 or value > 999 else OFTEN):
        return gap > FAR * reach > 0 and (measured or whole)
    if value > 0:
        limit = float(f"{value:.1g}") == value and not amount  # as where fatigue tests stop
        needed = REMOTE * reach if repeated and not limit else ABSURD * max(reach, 1)
        return measured and gap > needed
    far = FAR if repeated or amount or value % 100 == 0 else ABSURD
    if coded and value <= -99 and gap > reach or measured and gap > far * reach:
        return True
    if rest[0] < 0 or re.search(SIGNED, name):  # the quantity can be negative
        return measured and repeated and whole and gap > 2 * reach
    # It is the only negative value. A river may flow backward, but not often at one rate alone.
    usual = coded or value in (-1, -2) or value % 10 == 0 or count >= OFTEN
    if amount and (usual or re.search(RAIN, name, re.I)):
        return len(rest) > 1
    step = np.diff(rest[: MANY + 1]).mean() * (1 if (rest % 1).any() else MANY) if measured else 0
    return measured and repeated and gap > (step if whole and usual else reach)


def _numbers(pattern: str, text: str) -> list[float]:
    return [float("".join(groups)) for groups in re.findall(pattern, text, re.I)]
