"""Bring the card of an older file up to the present format, one version at a time."""

from typing import Any

from cnnbook.errors import InputError

FORMAT_VERSION = 3

Fields = dict[str, Any]


def _from_format_1(fields: Fields) -> Fields:
    # Its vocabulary is not hashed, which encode_ngrams can tell. Its layers are in format_1.py.
    return {"familiar": None} | fields


def _from_format_2(fields: Fields) -> Fields:
    # It kept no scale, so its inputs are scaled by their own values, as they were then. Any weight
    # for rare classes is in its logits.
    unknown = dict.fromkeys(["sensor_bits", "table_scale", "adjustment", "seen"])
    return fields | unknown | {"task": "classification", "outputs": ["logits"]}


MIGRATIONS = {1: _from_format_1, 2: _from_format_2}


def migrate(fields: Fields, path: object) -> Fields:
    """Give a card's fields as the present format has them, without ``format_version``."""
    version = fields.pop("format_version")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format version {version}. Upgrade cnnbook to read it.")
    for older in range(version, FORMAT_VERSION):
        fields = MIGRATIONS[older](fields)
    return fields
