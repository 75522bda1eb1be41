"""Tell the parts of a source's own split by their names: ``train``, ``val`` and ``test``."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from pathlib import PurePath
from typing import Literal, NamedTuple

from cnnbook.errors import InputError
from cnnbook.files.folders import Route
from cnnbook.files.labels import fold
from cnnbook.files.notes import name_some

# Words in Latin letters must stand whole. The others can be part of a longer word.
ROLES = {
    "train": r"\b(train(ing|val|valid)?|trn|learn(ing)?|entrenamiento|treino|apprentissage)\b"
    "|训练|訓練|学習|학습|훈련|обуч",
    "test": r"\b(test(ing|e)?|tst|hold ?out|held ?out|unseen|pruebas?)\b"
    "|测试|測試|テスト|테스트|тест",
    "val": r"\b(val(id|idate|idation|idaci[oó]n)?|dev|eval(uation)?)\b"
    "|验证|驗證|検証|評価|검증|валид",
}
# A run-together name such as testset, TrainImages or valannot is cut into its words here.
_BREAKS = re.compile(
    r"[\W\d_]|(?<=[a-z])(?=[A-Z])|(?i:s?(?:data|set|image|img|daten|annot|mask|label)+s?$)"
)

# What --split says: nothing, that there is no split, or the parts to train on and to hold out.
Split = Literal["none"] | tuple[str, str] | None


class Parts(NamedTuple):
    """The folders that are parts: their place in a route, and their names."""

    depth: int
    names: set[str]

    def of(self, route: Route) -> str:
        """Name the part that a route lies in, if any."""
        name = route[self.depth] if len(route) > self.depth else ""
        return name if name in self.names else ""


def parse_split(split: str | Sequence[str] | None) -> Split:
    """Check the value of ``--split``."""
    if split is None:
        return None
    if isinstance(split, str) and fold(split) == "none":
        return "none"
    names = split.split(",") if isinstance(split, str) else split
    keys = [fold(PurePath(name.strip()).name) for name in names]
    if len(keys) != 2 or keys[0] == keys[1]:
        raise InputError(f"--split takes two parts' names as TRAIN,TEST, or none, not {split!r}")
    return keys[0], keys[1]


@lru_cache(maxsize=4096)
def role(name: str, split: Split = None) -> str | None:
    """Give ``train``, ``val`` or ``test`` if a name means one, or if ``split`` gives it that role.

    Examples
    --------
    >>> [role(name) for name in ["seg_train", "valannot", "ｔｅｓｔ.csv", "latest"]]
    ['train', 'val', 'test', None]
    """
    if split == "none":
        return None
    if split is not None:
        wanted = {split[0]: "train", split[1]: "test"}
        return wanted.get(fold(name)) or wanted.get(fold(PurePath(name).stem))
    found = (each for each in ROLES if re.search(ROLES[each], _spaced(name)))
    return next(found, None)


def is_split(names: Iterable[str], split: Split = None) -> bool:
    """Tell whether among these names is a part to train on, and one to hold out."""
    roles = {role(name, split) for name in names}
    return "train" in roles and not roles.isdisjoint({"val", "test"})


def held_out(names: Collection[str], split: Split) -> list[str]:
    """Name the parts to score: ``test``, or else ``val``. Without a split there are none."""
    if not is_split(names, split):
        return []
    tests = [name for name in names if role(name, split) == "test"]
    return tests or [name for name in names if role(name, split) == "val"]


def find_parts(routes: Collection[Route], split: Split) -> Parts:
    """Find the first level of folders that is a split. If there is none, no route has a part."""
    is_top = True
    for depth in range(max(map(len, routes), default=0)):
        names = {route[depth] for route in routes if len(route) > depth}
        if is_split(names, split):
            parts = Parts(depth, {name for name in names if role(name, split)})
            if split or _are_parts(parts, names, routes, is_top):
                return parts
        is_top = is_top and len(names) == 1
    return Parts(0, set())


def no_such_parts(source: object, split: Split, names: Iterable[str]) -> InputError:
    """Make the error for a ``--split`` that names what is not there."""
    wanted = " and ".join(map(repr, split or ()))
    there = name_some(sorted(set(names) - {""}), 20) or "none"
    return InputError(f"{source} has no parts {wanted} with labelled examples. It has: {there}")


def _are_parts(parts: Parts, names: set[str], routes: Collection[Route], is_top: bool) -> bool:
    """Tell parts from classes with like names, such as train_station and test_track."""
    other_words = {_other_words(name) for name in parts.names}
    if len(other_words - {()}) > 1:
        return False
    if parts.names == names:
        return True
    # Beside other folders, it takes twin names, or a sub-folder that two of the parts have.
    below = {(parts.of(r), fold(r[parts.depth + 1])) for r in routes if r[parts.depth + 1 :]}
    sub_folders = [name for part, name in below if part]
    return is_top and (len(other_words) == 1 or len(set(sub_folders)) < len(sub_folders))


def _other_words(name: str) -> tuple[str, ...]:
    rest = re.sub("|".join(ROLES.values()), "", _spaced(name))
    return tuple(re.findall(r"[a-z]{3,}", rest))


def _spaced(name: str) -> str:
    return _BREAKS.sub(" ", unicodedata.normalize("NFKC", name)).casefold()
