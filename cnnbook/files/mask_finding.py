"""Tell which of a source's pictures are the masks of others.

This is part of the listing, since a mask is no example, whichever format reads the source. It takes
two signs. A mask has the name of another picture, and it is made of a few flat areas while that
picture is not. Where the names say ``images`` and ``masks``, they are the second sign.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from cnnbook.errors import InputError
from cnnbook.files import mask_values
from cnnbook.files.entries import PICTURE_WORDS, Entry, folder_words, words
from cnnbook.files.pairing import candidates_by_stem
from cnnbook.files.pictures import read_picture

_MASK = r"masks?|labels?|gt|truth|annot(?:ations?)?|seg(?:mentations?|s)?|trimaps?"
_MASK_WORD = re.compile(rf"(train|val|test|ground)?({_MASK})")
# What tells N_mask.png from N.jpg, or mask_N.png from image_N.jpg.
_TAG = re.compile(rf"(?<![a-z])({_MASK}|l|image|img|sat)(?![a-z])|[\W_]")
# This many pictures of a kind stand for all of them.
SAMPLE = 5


def find_masks(pictures: Sequence[Entry]) -> dict[Entry, Entry | None]:
    """Give each mask's picture, or None for a mask that lies among others and has no single one."""
    stems = {picture: _untagged_stem(picture) for picture in pictures}
    if len(set(stems.values())) == len(pictures):
        return {}
    called_masks = _called_masks(pictures)
    suspects, others = _suspects(stems, called_masks)
    everyone = [member for members in suspects for member in members]
    candidates = candidates_by_stem(everyone, others, stems.__getitem__)
    masks: dict[Entry, Entry | None] = {}
    for members in suspects:
        is_called_mask = members[0] in called_masks
        sure = {m: next(iter(candidates[m])) for m in members if len(candidates[m]) == 1}
        # What is called a mask is still one if its name fits several pictures.
        possible = {m: next(iter(candidates[m])) for m in members if candidates[m]}
        pairs = possible if is_called_mask else sure
        if 2 * len(pairs) > len(members) and _are_masks(pairs, is_called_mask):
            masks |= {member: sure.get(member) for member in members}
    return masks


def _suspects(
    stems: dict[Entry, str], called_masks: set[Entry]
) -> tuple[list[list[Entry]], list[Entry]]:
    """Give the groups of like files that may be masks, and all the other pictures."""
    kinds: dict[tuple[str, bool, str], list[Entry]] = defaultdict(list)
    for picture in stems:
        folder = re.sub(r"\d+", "", "/".join(picture.folders))
        kinds[folder, picture in called_masks, picture.suffix].append(picture)

    counts = Counter(stems.values())
    suspects, others = [], []
    for (_, is_called_mask, _), members in kinds.items():
        twins = [member for member in members if counts[stems[member]] > 1]
        if twins and (is_called_mask or are_flat(twins)):
            suspects.append(members)
        else:
            others += members
    return suspects, others


def _untagged_stem(picture: Entry) -> str:
    return " ".join(_TAG.sub(" ", picture.stem.casefold()).split())


def _called_masks(pictures: Sequence[Entry]) -> set[Entry]:
    """Find the pictures with a word for masks in their paths, unless nearly all have that word."""
    holders = defaultdict(list)
    for picture in pictures:
        for word in _own_words(picture):
            holders[word].append(picture)
    telling = [
        w for w in holders if _MASK_WORD.fullmatch(w) and len(holders[w]) < 0.8 * len(pictures)
    ]
    return {picture for word in telling for picture in holders[word]}


def _own_words(picture: Entry) -> set[str]:
    return words(picture.stem) | folder_words(picture.folders)


def _are_masks(pairs: dict[Entry, Entry], is_called_mask: bool) -> bool:
    mask, picture = next(iter(pairs.items()))
    if not is_called_mask:
        return not are_flat(list(pairs.values()))
    if (_own_words(picture) - _own_words(mask)) & PICTURE_WORDS:
        return True
    # A class can be called mask too, but its pictures have many colours.
    return all(map(_has_few_colours, list(pairs)[:SAMPLE]))


def are_flat(pictures: list[Entry]) -> bool:
    """Tell whether pictures are made of a few exact values, each of which fills an area."""
    seen: set[int] = set()
    for picture in pictures[:: len(pictures) // SAMPLE + 1]:
        if picture.suffix in (".jpg", ".jpeg"):
            return False
        try:
            values = mask_values.read_values(picture.file).values
        except (InputError, OSError):
            continue
        present = mask_values.distinct(values)
        if len(present) > min(mask_values.MAX_CLASSES, 1.25 * len(mask_values.solid(values))):
            return False
        seen |= present
    return len(seen) > 1


def _has_few_colours(picture: Entry) -> bool:
    """Tell whether a dozen rough colours cover a picture, even with JPEG's noise and soft edges."""
    try:
        rough = read_picture(picture.file, longest=512) // 8
    except (InputError, OSError):
        return True
    counts = np.sort(np.bincount((rough @ [1024, 32, 1]).ravel()))
    return bool(counts[-12:].sum() > 0.85 * counts.sum())
