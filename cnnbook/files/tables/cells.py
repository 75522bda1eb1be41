"""Tell what a table's cells look like: names, numbers, sentences or labels."""

import re
from collections import Counter
from collections.abc import Sequence

from cnnbook.files.pictures.opening import SUFFIXES

# What a formula that failed leaves in its cell: in English, and then in other common languages.
_FAILURES = """
    #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #SPILL! #CALC! #FIELD! #BLOCKED! #UNKNOWN!
    #CONNECT! #BUSY! #PYTHON! #GETTING_DATA #DATA! #ERROR! #NV #WERT! #BEZUG! #ZAHL! #VALEUR! #NOM?
    #NOMBRE! #N/D #¡DIV/0! #¡VALOR! #¡REF! #¿NOMBRE? #¡NUM! #VALOR! #VALORE! #RIF! #NOME? #N/B
    #WAARDE! #NAAM? #VERW! #DEEL/0! #Н/Д #ДЕЛ/0! #ЗНАЧ! #ССЫЛКА! #ИМЯ? #ЧИСЛО!
"""
ERROR_VALUES = {*_FAILURES.split(), *(f"Err:{code}" for code in range(501, 541))}
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3001-\u9fff]"


def is_word(cell: str) -> bool:
    """Tell whether a cell is surely a single word."""
    return cell.isidentifier() and not re.search(UNSPACED, cell)


def is_name(cell: str) -> bool:
    """Tell whether a cell is plainly a name: a few words, without figures, commas or an address."""
    return not _is_long(cell) and not re.search(r"[\d,，。!！@]|\.\w", cell)


def kind_of(cell: str) -> str:
    """Sort a cell by its looks, so that a header can be told from the cells below it."""
    if re.fullmatch(r"[-+]?\d[-\d.,:/ ]*", cell):
        return "number"
    if re.search("[?？]|[:：]$", cell):
        return "question"
    return "sentence" if _is_long(cell) else "lower case" if cell.islower() else "other"


def _is_long(cell: str) -> bool:
    spaced, characters = re.subn(UNSPACED, " ", cell)
    return len(spaced.split()) + characters / 1.5 > 4


def names_pictures(cells: Sequence[str]) -> bool:
    """Tell whether most cells end as the names of pictures do."""
    named = [cell for cell in cells if SUFFIXES.fullmatch("." + cell.rpartition(".")[2])]
    return sum("." in cell for cell in named) > len(cells) / 2


def repeats(cells: Sequence[str]) -> bool:
    """Tell whether most of a column's values come up more than once, as labels do."""
    counts = Counter(filter(None, cells))
    return 2 * list(counts.values()).count(1) < counts.total()
