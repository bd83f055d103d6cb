"""Everyday words that say what form an answer takes, in English and Portuguese.

They are matched against folded text, and none of them knows anything of a site's data.
"""

import re


def _any(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(part.strip() for part in alternatives.split(','))})\b")


_POLITELY = r"^\W*(?:(?:please|por favor|can you|could you|i want to|i need to|i'd like to)\W+)*"

COUNT = _any(r"how many, (?<!phone )numbers? of, count(?: of)?, quant[oa]s, numero de")
SUM = _any("total, sum, how much, altogether, soma, quanto")
AVERAGE = _any("average, mean, avg, medi[ao]")
EACH = _any(r"each, every, per, (?<!sorted )(?<!ordered )(?<!order )(?<!sort )by, por, cada")
DISTINCT = _any("different, distinct, unique, diferentes, distint[oa]s")
MOST = _any(
    "most, top, highest, largest, biggest, greatest, longest, best, maximum, max, latest, newest,"
    "descending, maior(?:es)?, melhor(?:es)?, mais"
)
LEAST = _any(
    "least, fewest, lowest, smallest, shortest, cheapest, worst, bottom, minimum, min, earliest,"
    "ascending, menor(?:es)?, pior(?:es)?, menos, mais barat[oa]s?"
)
RANK = _any(
    rf"{MOST.pattern}, {LEAST.pattern}, \w\w\w+est, first, last, next, primeir[oa]s?, ultim[oa]s?"
)
ABOVE = _any("above, over, (?:more|greater|higher|larger|bigger|longer) than, acima de, mais de")
BELOW = _any("below, under, (?:less|fewer|lower|smaller|cheaper|shorter) than, abaixo de, menos de")
AT_LEAST = _any("at least, or more, pelo menos")
AT_MOST = _any("at most, or (?:less|fewer), no maximo")
NEGATION = _any(r"not, no, \w+n'?t(?<=n't), never, without, except, other than, outside, nao, sem")
BOTH = _any("both, ambos, ambas")
SPELLING = _any(
    r"contain\w*, includ\w+, (?:start|begin|end)\w* with, letter, word, substring, like"
)
BEFORE = _any("before, prior to, earlier than, antes")
UNTIL = _any("until, up to, ate")
AFTER = _any("after, later than, depois, apos")
SINCE = _any("since, desde")
MINE = _any("my, mine, i, me, meus?, minhas?, eu")

REFERS_BACK = re.compile(
    r"^\W*(?:and|but|only|just|now|same|also|what about|how about|e|mas|so|apenas|agora)\b"
    r"|\b(?:of them|those|these|ones|instead|del[ae]s|dess[ae]s)\b"
)
PRONOUN = _any("they, them, their, it, its, that, this, he, she, his, her, el[ae]s?, isso")

CREATE = re.compile(_POLITELY + _any("add, create, insert, adicion[ae]r?, cri[ae]r?").pattern)
UPDATE = re.compile(
    _POLITELY
    + _any(
        "change, update, set, mark, move, rename, edit, assign, reassign, postpone,"
        "alter[ae]r?, atualiz[ae]r?, marque, marcar?, mud[ae]r?, mov[ae]r?"
    ).pattern
)
DELETE = re.compile(
    _POLITELY + _any("delete, remove, erase, apague, apagar?, exclu[ai]r?, remov[ae]r?").pattern
)
ASKS = re.compile(
    _POLITELY
    + _any(
        r"how, wh\w+, list, show, find, give, count, tell, qua\w+, quem, onde, list[ae]r?, mostr\w+"
    ).pattern
)

CHARTS = {
    "show_donut_chart": _any("pie, donut, doughnut, pizza, rosca"),
    "show_line_chart": _any("line (?:chart|graph), grafico de linhas?"),
    "show_bar_chart": _any("bar (?:chart|graph), barras"),
    "show_table": _any("(?:as|in) a table, tabela"),
}
