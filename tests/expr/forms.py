"""The forms of expressions, by the type that they give. `<int>` stands for any expression of that type.

A pair is keyline's spelling and DuckDB's, where a difference in docs/expressions.md calls for another.
"""

import re

LEAVES = {
    "int": ["i", "j", "k", "n"],
    "small": ["k", "n"],
    "float": ["f", "g", "h"],
    "decimal": ["d", "e"],
    "string": ["s", "t", "num"],
    "bool": ["p", "q"],
    "date": ["dt", "du"],
    "timestamp": ["ts", "tu"],
    "interval": ["(ts - tu)", "(interval '1 month 2 days 3 hours' * k)", "(interval '90 minutes' * n)"],
    "json": ["js"],
    "list": ["l", "m"],
    "words": ["words"],
    "record": ["r", "u"],
}

PARTS = [
    "year",
    "month",
    "day",
    "hour",
    "minute",
    "second",
    "millisecond",
    "microsecond",
    "quarter",
    "decade",
    "century",
    "millennium",
]
DAY_PARTS = ["week", "dow", "isodow", "doy", "isoyear", "yearweek"]
ORDERED = [name for name in LEAVES if name not in ("small", "json")]

FORMS = {
    "int": [
        *(f"<int> {sign} <int>" for sign in ["+", "-", "*", "//", "&", "|"]),
        *["<int> % 7", "<small> % <small>", "<int> >> <small>", "<int> << <small>", "-<int>", "abs(<int>)"],
        *["<small> + <small> * <small> - 2 // <small>", "round(<small> * 7, -1)", "trunc(<int>, -2)", "round(<int>)"],
        *(f"{cast}(<{source}> as bigint)" for cast in ["cast", "try_cast"] for source in ["float", "decimal", "bool"]),
        *["num::bigint", "try_cast(num as bigint)", "sign(<decimal>)::bigint", "sign(h)::bigint"],
        *["length(<string>)", "len(<list>)", "strpos(<string>, <string>)", "<list>[<small>]", "(<record>).a"],
        *["<date> - <date>", "epoch_ms(<timestamp>)", "epoch_us(<timestamp>)", "epoch_ms(<interval>)", "year(<date>)"],
        *(f"date_part('{part}', <timestamp>)" for part in PARTS + DAY_PARTS),
        *(f"extract({part} from <interval>)" for part in PARTS),
        *(f"date_diff('{part}', <timestamp>, <timestamp>)" for part in PARTS + ["week"]),
        *["json_array_length(<json>)::bigint", "octet_length(encode(<string>))", "coalesce(<bool>, <int>)"],
    ],
    "float": [
        *(f"<float> {sign} <{other}>" for sign in "+-*/%" for other in ["float", "int", "decimal"]),
        *["<int> / <int>", "<decimal> / <decimal>", "<decimal> // <int>", "<float> // 2", "-<float>", "-2 ^ <small>"],
        *(
            f"{name}(<float>)"
            for name in ["abs", "round", "trunc", "floor", "ceil", "sqrt", "ln", "log", "log2", "exp"]
        ),
        *["floor(<int>)", "round(h, <small>::integer)", "round(<float>, 2)", "trunc(h, 1)", "pow(h, <small>)"],
        *["<decimal>::double", "<int>::double", "epoch(<timestamp>)", "epoch(<interval>)", "log(2, <float>)"],
        *["date_part('epoch', <date>)", "coalesce(<int>, <float>)", "greatest(<decimal>, <float>)"],
    ],
    "decimal": [
        *(f"<decimal> {sign} {other}" for sign in "+-" for other in ["<decimal>", "<int>", "1", "0.005"]),
        *["d * <decimal>", "<decimal> * <int>", "<decimal> * 2", "<int> * 1.5", "d % e", "e % <small>", "-<decimal>"],
        *(f"{name}(<decimal>)" for name in ["abs", "round", "trunc", "floor", "ceil"]),
        *["round(<decimal>, 1)", "round(d * 1.1, -1)", "round(<decimal>, 9)", "trunc(<decimal>, 1)"],
        *(f"cast(<{source}> as decimal(12,1))" for source in ["int", "float", "decimal", "bool"]),
        *["try_cast(<decimal> as decimal(5,4))", "num::decimal(6,2)", "coalesce(d, <int>)", "least(d, e, 1)"],
    ],
    "string": [
        *(f"<{source}>::varchar" for source in LEAVES),
        *(
            f"{name}(<string>)"
            for name in ["lower", "upper", "nfc_normalize", "trim", "ltrim", "rtrim", "sha256", "md5"]
        ),
        *["trim(<string>, <string>)", "substr(<string>, <small>)", "substr(<string>, <small>, <small>)"],
        *["left(<string>, <small>)", "right(<string>, <small>)", "<string>[<small>]", "<string>[<small>:<small>]"],
        *["replace(<string>, <string>, <string>)", "<string> || <string>", "<string> || <int> || <date>"],
        *["concat(<string>, <decimal>, <bool>)", "concat_ws(<string>, <int>, <string>)", "<words>[<small>]"],
        *["split_part(<string>, ',', <small>)", "array_to_string(<list>, '-')", "encode(<string>)::varchar"],
        *["regexp_extract(<string>, '[a-z]+')", "regexp_extract(<string>, '(a)|(l+)', 2)", "(<record>).b"],
        *["regexp_extract(<string>, '(.)(.)', ['x', 'y']).y", "regexp_extract(<string>, 'É.', 0, 'i')"],
        *["regexp_replace(<string>, '(\\w)', '<\\1>')", "regexp_replace(<string>, 'a*', '-', 'gi')"],
        *["strftime(<timestamp>, '%Y-%m-%d %H:%M:%S.%f %j %a %B')", "strftime(<date>, '%d/%m/%y')"],
        # These leave as text, because DuckDB drops decimals from a type that would need over 38 digits.
        *(f"({wide})::varchar" for wide in ["w + <decimal>", "w - w", "w * d", "w % d", "round(w, 2)", "floor(w)"]),
        *(f"({wide})::varchar" for wide in ["w::double", "w::bigint", "w::decimal(38,7)", "w < <decimal>"]),
        *["<json> ->> 'a'", "<json> ->> <small>", "<json> ->> '$.a.b[1]'", "<json> ->> '$[#-1].a'"],
    ],
    "bool": [
        *(f"<{name}> {sign} <{name}>" for name in ORDERED for sign in ["=", "<", ">=", "is distinct from"]),
        *["<int> <> <float>", "<decimal> <= <float>", "d > <int>", "d = e", "<date> < <timestamp>", "<decimal> > 2.5"],
        *["<timestamp> >= '2025-10-26 01:00'", "<date> = '2000-02-29'", "<int> > '2'", "<interval> > '1 day'"],
        *["<bool> and <bool>", "<bool> or <bool>", "not <bool>", "<bool> or <bool> and not <bool>"],
        *["<bool> is true", "<bool> is not false", "<string> is null", "<list> is not null", "isnan(<float>)"],
        *["<int> between <int> and <int>", "<string> not between 'a' and <string>", "<int> in (1, 2, 100)"],
        *["<int> not in (1, null)", "<int> in (<int>, <float>)", "<string> in ('a', 'héllo', '')", "d in (0, 0.5)"],
        *["<string> like <string>", "<string> like '%l_o'", "<string> like '_%b%'", "<string> not like '%a%_%'"],
        *["<string> ilike 'é%'", "<string> like '!%%' escape '!'", "<string> ~ '[a-z]*'"],
        *["contains(<string>, <string>)", "starts_with(<string>, <string>)", "ends_with(<string>, <string>)"],
        *["regexp_matches(<string>, 'a.b', 's')", "regexp_matches(<string>, <string>)", "contains(<list>, <int>)"],
        *["<int>::boolean", "try_cast(num as boolean)", "<small> in l"],
    ],
    "date": [
        *["<date> + <small>::integer", "<date> - 400", "<timestamp>::date", "try_cast(num as date)"],
    ],
    "timestamp": [
        *["<timestamp> + <interval>", "<timestamp> - <interval>", "<interval> + <date>", "<date>::timestamp"],
        *["<timestamp> - interval '1 year'", "<timestamp> + interval (<small>) month", "epoch_ms(<small> * 123456789)"],
        *(f"date_trunc('{part}', <timestamp>)" for part in PARTS + ["week", "isoyear"]),
        *["date_trunc('month', <date>)", "strptime(strftime(<timestamp>, '%d.%m.%Y %H'), '%d.%m.%Y %H')"],
        *["try_strptime(num, ['%d', '%Y-%m-%d'])", "ts::varchar::timestamp"],
        ("timezone('Europe/Berlin', <timestamp>)", "timezone('Europe/Berlin', <timestamp>::timestamptz)"),
        ("timezone('America/New_York', dt)", "timezone('America/New_York', dt)::timestamp"),
        ("to_timestamp(h * 1e6)", "to_timestamp(h * 1e6)::timestamp"),
    ],
    "interval": [
        *["<timestamp> - <timestamp>", "<interval> + <interval>", "<interval> - <interval>", "-<interval>"],
        *["<interval> * <small>", "<interval> * 1.5", "(ts - tu) / 4"],
    ],
    "json": ["<json> -> 'a'", "<json> -> <small>", "<json> -> '$.\"c d\"'", "<json> -> '/a/b/0'", "to_json(<record>)"],
    "list": ["[<int>, <int>]", "<list> || <list>", "concat(<list>, <list>)", "<list>[<small>:<small>]", "<list>[2:]"],
    "words": ["split(<string>, <string>)", "split(<string>, ',')", "<list>::varchar[]", "[<string>, 'x']"],
    "record": ["{a: <int>, b: <string>}", "{b: <int>, a: <small>}::struct(a bigint, b varchar)"],
}

for name in ORDERED:
    FORMS[name] += [
        f"case when <bool> then <{name}> when <bool> then <{name}> else <{name}> end",
        f"case <small> when 1 then <{name}> when <small> then <{name}> end",
        *(f"{function}(<{name}>, <{name}>)" for function in ["coalesce", "nullif"]),
    ]
    # On intervals, DuckDB's `least` and `greatest` disagree with its own `<`.
    if name != "interval":
        FORMS[name] += [f"least(<{name}>, <{name}>)", f"greatest(<{name}>, <{name}>)"]

HOLE = re.compile(f"<({'|'.join(LEAVES)})>")


def fill(form, rng, depth):
    """Keyline's and DuckDB's text for a form, with its holes filled by expressions up to `depth` deep."""
    ours, theirs = form if isinstance(form, tuple) else (form, form)
    parts = [make(name, rng, depth) for name in HOLE.findall(ours)]
    our_parts, their_parts = (iter(part[side] for part in parts) for side in (0, 1))
    return HOLE.sub(lambda _: next(our_parts), ours), HOLE.sub(lambda _: next(their_parts), theirs)


def make(name, rng, depth):
    if depth == 0 or name not in FORMS or rng.random() < 0.2:
        leaf = rng.choice(LEAVES[name])
        return leaf, leaf
    return tuple(f"({text})" for text in fill(rng.choice(FORMS[name]), rng, depth - 1))
