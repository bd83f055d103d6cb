"""Words as they are compared: without case, accents or endings."""

import re
import unicodedata
from functools import lru_cache

_ENDINGS = [("ies", "y"), ("sses", "ss"), ("ches", "ch"), ("xes", "x"), ("ss", "ss"), ("us", "us")]
_ENDINGS += [("ing", ""), ("ed", ""), ("s", "")]
_IRREGULAR = {
    "bought": "buy",
    "lost": "lose",
    "owed": "owe",
    "sold": "sell",
    "spent": "spend",
    "won": "win",
}

NUMBER_WORDS = {
    word: number
    for language in (
        "one two three four five six seven eight nine ten eleven twelve",
        "um dois tres quatro cinco seis sete oito nove dez onze doze",
    )
    for number, word in enumerate(language.split(), 1)
}


def split(text: str) -> list[str]:
    """The words of a text as they were typed."""
    return re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))


def fold(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    word = _IRREGULAR.get(fold(word), fold(word))
    for ending, replacement in _ENDINGS:
        if word.endswith(ending) and len(word) - len(ending) + len(replacement) >= 3:
            word = word.removesuffix(ending) + replacement
            break
    word = re.sub(r"(ad|id|ert|^pag|anh)a$", r"\1o", word)  # Portuguese participles
    return word.removesuffix("e") if len(word) > 3 else word


def stems(text: str) -> tuple[str, ...]:
    return tuple(map(stem, split(text)))


def snake_case(name: str) -> str:
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name)
    return "_".join(re.findall(r"[a-z0-9]+", fold(parted)))


def positions(phrase: tuple[str, ...], words: tuple[str, ...]) -> set[int]:
    """Where in `words` the phrase stands, word by word."""
    starts = [i for i in range(len(words)) if words[i : i + len(phrase)] == phrase]
    return {start + offset for start in starts for offset in range(len(phrase))}


def numbers_in(text: str) -> list[str]:
    """The numbers in the text, as SQL spells them. "10.000,50", "10k" and "ten" all count."""
    found = []
    for digits, scale in re.findall(
        r"(?<![\w.])(\d+(?:[.,]\d+)*)(?: ?(k|thousand|mil|m|million)\b)?", fold(text)
    ):
        whole, *parts = re.split(r"[.,]", digits)
        has_fraction = bool(parts) and (len(parts[-1]) != 3 or whole == "0")
        fraction = parts.pop() if has_fraction else "0"
        factor = {"": 1, "m": 10**6, "million": 10**6}.get(scale, 1000)
        if len(digits) < 20:
            number = float(f"{whole}{''.join(parts)}.{fraction}") * factor
            found.append(f"{number:f}".rstrip("0").rstrip("."))
        if re.fullmatch(r"\d+\.\d{3}", digits):  # a fraction in English, thousands elsewhere
            found.append(digits)
    found += [str(NUMBER_WORDS[word]) for word in split(fold(text)) if word in NUMBER_WORDS]
    return list(dict.fromkeys(found))


# What questions are made of, whatever they are about. None of these names a record by itself.
COMMON = frozenset(
    stems(
        """
        a about above across after again against ago all along alphabetical alphabetically also am
        among amount an and any anyone anything are as ascending at average be been before being
        belong below best between big bigger biggest both bottom break breakdown bring but by call
        came can chart cheap cheaper cheapest combined come compare contain corresponding cost could
        count current currently data date day descending detail did different display distinct do
        does dollar don down during each earliest early either else end ever every everything
        except exist expensive far few fewer fewest find first for from full get give go going got
        graph
        great greater greatest group had has have having he her here high higher highest him his
        how i id if in include info information into is it its just kind know large larger largest
        last late lately latest least less let like list live long longer longest look low lower
        lowest
        made make many max maximum me mean mention min minimum money month more most much my name
        need never new newest next no none nor not now number of off old older oldest on once one
        only or order other our out over overall own past people per pie please plot quarter rank
        ranking recent recently record result return row s same see she short shortest should
        show since small smaller smallest so some sort start still such sum t table tell than
        that the their them then there these they this those through time to today together
        tomorrow top total two type under unique until up us use value was we week were what whats
        when where whether which while who whom whose why will with within without worst worth
        would year yesterday yet you young younger youngest your
        ao aos as cada com como da das de do dos e ele ela eles elas em entre essa esse esta estao
        este eu foi foram ha lista liste mais maior maiores me menor menores menos meu meus minha
        minhas mostra mostre na nao nas no nos nossa nosso o onde os ou para pela pelo por quais
        qual quando quanta quantas quanto quantos que quem sao se sem ser tem temos tenho toda
        todas todo todos um uma valor
        """
    )
) | frozenset(map(stem, NUMBER_WORDS))
