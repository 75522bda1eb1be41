"""Remember a model's training examples well enough to count them, if it is later scored on them.

Only someone who has a picture can test for it, so a picture's hash is long. A text can be guessed,
so its hash is short: one text in 16 matches by chance, which proves no guess and still gives a
count.
"""

from collections.abc import Sequence
from hashlib import blake2b

from scipy.special import bdtrc

from cnnbook.saving.card import Seen

PICTURE_MODULUS = 2**48
VALUES_PER_TEXT = 16
# A count is given only if chance would reach it less often than this.
BY_CHANCE = 0.001


def remember(identities: Sequence[bytes], kind: str) -> Seen:
    modulus = VALUES_PER_TEXT * len(identities) if kind == "text" else PICTURE_MODULUS
    return Seen(modulus=modulus, fingerprints=sorted(set(_fingerprints(identities, modulus))))


def note_seen(seen: Seen | None, identities: Sequence[bytes]) -> list[str]:
    """Say how many of these examples the model was trained on, if any."""
    if seen is None:
        return []
    known = set(seen["fingerprints"])
    chance = len(known) / seen["modulus"]
    distinct = list(set(identities))
    matches = sum(each in known for each in _fingerprints(distinct, seen["modulus"]))
    if not matches or bdtrc(matches - 1, len(distinct), chance) > BY_CHANCE:
        return []
    matches = sum(each in known for each in _fingerprints(identities, seen["modulus"]))
    count = f"{matches:,}"
    if seen["modulus"] != PICTURE_MODULUS:
        count = f"about {max(round((matches - chance * len(identities)) / (1 - chance)), 1):,}"
    return [
        f"The model has seen {count} of these {len(identities):,} examples in training, so the "
        "score flatters it."
    ]


def _fingerprints(identities: Sequence[bytes], modulus: int) -> list[int]:
    return [int.from_bytes(blake2b(each, digest_size=8).digest()) % modulus for each in identities]
