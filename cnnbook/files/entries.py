"""A file together with its place in a source, and the words that its name is made of."""

import re
from dataclasses import dataclass
from functools import cache

from cnnbook.files.folders import Route
from cnnbook.files.in_memory import File

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
# What people call a folder or a file that holds the pictures themselves.
PICTURE_WORDS = {"image", "images", "img", "imgs"}


@dataclass(frozen=True, eq=False)
class Entry:
    """A file's ``name``, the ``folders`` on the way to it, and the ``file`` to open."""

    folders: Route
    name: str
    file: File

    @property
    def stem(self) -> str:
        return self.name.rpartition(".")[0] or self.name

    @property
    def suffix(self) -> str:
        """The name's ending, in lower case."""
        return self.name[len(self.stem) :].lower()

    @property
    def route(self) -> str:
        return "/".join([*self.folders, self.name])

    def __str__(self) -> str:
        return str(self.file)


def words(name: str) -> set[str]:
    """Cut a name into its words, in lower case.

    Examples
    --------
    >>> sorted(words("PNGImages_train2017"))
    ['images', 'png', 'train']
    """
    return {word.casefold() for word in _WORD.findall(name)}


@cache
def folder_words(folders: Route) -> set[str]:
    """Give the words in the names of all these folders."""
    return words("/".join(folders))
