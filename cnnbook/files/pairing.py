"""Find the picture that an annotation file, or a name in a table, stands for.

A picture that is missing must stay missing. Another of the same name never takes its place.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from itertools import takewhile

from cnnbook.errors import InputError
from cnnbook.files.entries import PICTURE_WORDS, Entry, folder_words
from cnnbook.files.folders import Route
from cnnbook.files.parts import role

# With more pictures than this to choose from, no choice is tried.
MOST_CANDIDATES = 10


def plain_stem(entry: Entry) -> str:
    return entry.stem.casefold()


def candidates_by_stem(
    annotations: Sequence[Entry],
    pictures: Sequence[Entry],
    stem: Callable[[Entry], str] = plain_stem,
) -> dict[Entry, Collection[Entry]]:
    """Give the pictures that each annotation could be for: one, none, or several that fit as well.

    They have its stem. And if it lies in a folder such as ``train`` or ``cat``, and some of the
    pictures do too, they lie in a folder of that name.
    """
    stems = set(map(stem, annotations))
    index: dict[tuple[str, str], set[Entry]] = defaultdict(set)
    for picture in pictures:
        if (key := stem(picture)) in stems:
            for name in ["", *_folder_names(picture.folders)]:
                index[key, name].add(picture)
    in_use = {name for _, name in index}

    found: dict[Entry, Collection[Entry]] = {}
    for annotation in annotations:
        names = _folder_names(annotation.folders) & in_use or {""}
        smallest, *others = sorted((index[stem(annotation), name] for name in names), key=len)
        if len(smallest) > MOST_CANDIDATES:
            found[annotation] = smallest
        else:
            found[annotation] = _likeliest(annotation, smallest.intersection(*others))
    return found


def pair_by_stem(annotations: Sequence[Entry], pictures: Sequence[Entry]) -> dict[Entry, Entry]:
    """Give the picture of each annotation that has one."""
    pairs = {}
    for annotation, candidates in candidates_by_stem(annotations, pictures).items():
        if len(candidates) > 1:
            first, second = sorted(map(str, candidates))[:2]
            raise InputError(f"{annotation} could be for {first} or {second}. Rename one.")
        if candidates:
            (pairs[annotation],) = candidates
    return pairs


def by_picture(pairs: dict[Entry, Entry]) -> dict[Entry, Entry]:
    """Turn pairs round, to give the one annotation file of each picture."""
    annotations: dict[Entry, Entry] = {}
    for annotation, picture in pairs.items():
        first = annotations.setdefault(picture, annotation)
        if first is not annotation:
            raise InputError(
                f"{picture} has two annotations, {first} and {annotation}. Move one out."
            )
    return annotations


class NameIndex:
    """Pictures by each end of their routes: ``a/b.png`` is found as that, ``b.png`` and ``b``."""

    def __init__(self, pictures: Iterable[Entry]) -> None:
        self.pictures: dict[Route, list[Entry]] = defaultdict(list)
        for picture in pictures:
            folders = tuple(map(_folded, picture.folders))
            for name in {_folded(picture.name), _folded(picture.stem)}:
                for start in range(len(folders) + 1):
                    self.pictures[(*folders[start:], name)].append(picture)

    def knows(self, name: str) -> bool:
        """Tell whether any picture has the last step of this path as its name."""
        return _steps(name)[-1:] in self.pictures

    def find(self, names: Iterable[str], lister: Entry) -> dict[str, Entry]:
        """Give the picture for each name that has one. ``lister`` is the file that lists them."""
        candidates = self._candidates({name: _steps(name) for name in names if name})
        own_role = _nearest_role((*lister.folders, lister.name))
        narrower_scopes = [
            lambda name, picture: own_role and own_role == _nearest_role(picture.folders),
            lambda name, picture: picture.folders[: len(lister.folders)] == lister.folders,
            lambda name, picture: (
                picture.folders[: len(picture.folders) - len(_steps(name)) + 1] == lister.folders
            ),
        ]
        # One scope holds for all the names, so a picture that it lacks is not taken from elsewhere.
        for is_inside in narrower_scopes:
            if any(len(found) > 1 for found in candidates.values()):
                inside = {
                    n: [p for p in found if is_inside(n, p)] for n, found in candidates.items()
                }
                if any(inside.values()):
                    candidates = inside
        for name, found in candidates.items():
            if len(found) > 1:
                raise InputError(
                    f"{lister}: {name!r} could be {found[0]} or {found[1]}. Add the folder."
                )
        return {name: found[0] for name, found in candidates.items() if found}

    def _candidates(self, paths: dict[str, Route]) -> dict[str, list[Entry]]:
        """Look paths up without as few as possible of the folders that they all start with.

        Those may be the folders of another computer.
        """
        levels = zip(*(path[:-1] for path in paths.values()), strict=False)
        shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
        starts = list(range(shared + 1))
        if len({path[-1:] for path in paths.values()}) == len(set(paths.values())):
            starts.append(-1)  # The names differ, so they will do if all the folders were renamed.
        for start in starts:
            found = {name: self.pictures.get(path[start:], []) for name, path in paths.items()}
            if any(found.values()):
                return found
        return {}


def _likeliest(annotation: Entry, pictures: set[Entry]) -> Collection[Entry]:
    beside = [picture for picture in pictures if picture.folders == annotation.folders]
    in_images = [picture for picture in pictures if folder_words(picture.folders) & PICTURE_WORDS]
    return beside or in_images or pictures


@cache
def _folder_names(folders: Route) -> set[str]:
    """Give folders' names and their roles, so that ``trainannot`` goes with ``train``."""
    return {*map(_folded, folders), *_roles(folders)}


def _roles(names: Route) -> set[str]:
    return set(filter(None, map(role, names)))


def _nearest_role(names: Route) -> str | None:
    return next(filter(None, map(role, reversed(names))), None)


def _steps(path: str) -> Route:
    steps = _folded(path).replace("\\", "/").split("/")
    return tuple(step for step in steps if step not in ("", ".", ".."))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
