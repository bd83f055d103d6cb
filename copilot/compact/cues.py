"""Everyday words that say what form an answer takes, in English and Portuguese.

They are matched against folded text, and none of them knows anything of a site's data.
"""

import re


def _any(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(part.strip() for part in alternatives.split(','))})\b")


_POLITELY = r"^\W*(?:(?:please|por favor|can you|could you|i want to|i need to|i'd like to)\W+)*"
_FEW = r"(?:\d{1,3}|two|three|four|five|six|seven|eight|nine|ten|dois|tres|quatro|cinco|dez)"

LIST = _any("which, who, list, what are, quais, quem, liste")
WHICH = _any("which, who, qual, quem")
AND = _any("and, e")

COUNT = _any(
    r"how many, (?<!phone )numbers? of, count(?: of)?, quant[oa]s, numero de, quantidade de"
)
COUNT_OF_THEM = _any("how many (?:of|are|is|were), quant[oa]s (?:del[ae]s|dess[ae]s|sao|estao)")
SUM = _any("total, sum, how much, altogether, soma, quanto")
SUM_OF = _any("total, sum, soma")
AVERAGE = _any("average, mean, avg, medi[ao]")
DISTINCT = _any("different, distinct, unique, diferentes, distint[oa]s")
EACH = _any(
    r"each, every, per, (?<!sorted )(?<!ordered )(?<!order )(?<!sort )by, por, cada,"
    "daily, monthly, yearly"
)
DAILY = _any("(?:each|every|per|by) day, daily, (?:por|cada) dia")
MONTHLY = _any("(?:each|every|per|by) month, monthly, (?:por|cada) mes")
YEARLY = _any("(?:each|every|per|by) year, yearly, (?:por|cada) ano")

MOST = _any(
    "(?<!at )most, highest, largest, biggest, greatest, longest, maximum, max, maior(?:es)?,"
    "mais(?! de| barat)"
)
LEAST = _any(
    "(?<!at )least, fewest, lowest, smallest, shortest, cheapest, minimum, min, menor(?:es)?,"
    "(?<!pelo )menos(?! de), mais barat[oa]s?"
)
_NO_PERIOD = r"(?! name| and| \w* ?(?:day|week|month|quarter|year|dia|semana|mes|ano))"
AGE = _any("youngest, oldest, eldest")
MAXIMUM = _any("maximum, max, highest, largest, longest, maxim[oa]")
MINIMUM = _any("minimum, min, lowest, smallest, shortest, minim[oa]")
FOR_EACH = _any("(?:for|in|of) each, para cada")
LATEST = _any(f"latest, newest, youngest, recent(?:ly|es?)?, (?:last|ultim[oa]s?){_NO_PERIOD}")
EARLIEST = _any(
    f"earliest, oldest, soonest, least recent(?:ly)?, antig[oa]s?, (?:next|the first){_NO_PERIOD}"
)
RANK = _any(
    rf"{MOST.pattern}, {LEAST.pattern}, {LATEST.pattern}, {EARLIEST.pattern}, \w\w\w+est,"
    f"top, best, worst, bottom, first{_NO_PERIOD}, melhor(?:es)?, pior(?:es)?, primeir[oa]s?"
)
TOP = re.compile(
    rf"\b(?:(?:top|first|last|latest|bottom) {_FEW}(?! (?:day|week|month|quarter|year))"
    rf"|{_FEW} (?:most|least|top|best|worst|\w\w\w+est|maiores|menores|melhores))\b"
)
MOST_OF = _any(
    "(?<!at )(?:most|fewest|least)(?: numbers? of)?, (?:mais|menos)(?! de),"
    "(?:highest|largest|greatest|lowest|smallest) number of"
)
COMMONEST = _any("(?:most|least) (?:common|frequent)")
THE_ONE = _any(
    r"the (?:most|least|\w\w\w+est|last|first), (?:my|our|s) (?:\w\w\w+est|last|most), qual, quem"
)
SEVERAL = re.compile(rf"\b(?:are|were|have|top|quais|{_FEW})\b|^(?:which|what) \w+[^su]s\b")
SORTED = _any(
    r"sort\w*, order(?:ed)? by, in (?:\w+ )?order, \w+cending, alphabetical\w*, \w+est to"
)
ASCENDING = _any("ascending, increasing, crescente")
DESCENDING = _any(r"descending, decreasing, reversed?, decrescente")

ABOVE = _any(
    r"above, over, exceed\w*, (?:more|greater|higher|larger|bigger|longer) than, acima de, mais de"
)
BELOW = _any("below, under, (?:less|fewer|lower|smaller|cheaper|shorter) than, abaixo de, menos de")
AT_LEAST = _any("at least, no (?:less|fewer) than, pelo menos")
AT_MOST = _any("at most, no more than, no maximo")
NEGATION = _any(r"not, no, \w+n'?t(?<=n't), never, without, except, other than, outside, nao, sem")
COMPARING = _any("than, above, below, before, after, past, late, still, current, acima, abaixo")
HAVING = _any("have, has, had, having, with, tem, com")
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
# What no small talk is. A model that may chat about it makes the fact up.
ASKS_A_FACT = re.compile(r"^\W*(?:wh\w+|how|qua\w+|quem|onde)\b(?!.*\b(?:you|your|voce|up)\b)")
ASKS_FOR = re.compile(
    _POLITELY
    + _any(
        "what(?:'s| is| are| was| were), how many, list, show, give me, tell me,"
        "qual, quais sao, quant[oa]s, liste, mostre"
    ).pattern
)

CHARTS = {
    "show_donut_chart": _any("pie, donut, doughnut, pizza, rosca"),
    "show_line_chart": _any("line (?:chart|graph), grafico de linhas?"),
    "show_bar_chart": _any("bar (?:chart|graph), barras"),
    "show_table": _any("(?:as|in) a table, tabela"),
}

# Their words shape an answer, so they need not name anything in the data.
OF_FORM = (
    *(COUNT, SUM, AVERAGE, DISTINCT, EACH, RANK, COMMONEST, SORTED, ASCENDING, DESCENDING),
    *(ABOVE, BELOW, COMPARING, NEGATION, SPELLING, BEFORE, AFTER, SINCE, UNTIL, BOTH),
    *(MAXIMUM, MINIMUM, MINE, REFERS_BACK, ASKS_FOR, *CHARTS.values()),
)
