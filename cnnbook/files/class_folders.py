"""Tell which folders are classes, which are parts of a split, and which only wrap the others."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from cnnbook.errors import InputError
from cnnbook.files import parts
from cnnbook.files.entries import Entry
from cnnbook.files.folders import Route
from cnnbook.files.labels import fold
from cnnbook.files.listing import Listing
from cnnbook.files.notes import name_some
from cnnbook.files.reading import Example, Options, Reading


class Place(NamedTuple):
    """A folder's part, and its route from the top folder of its class, which may be empty."""

    part: str
    route: Route


class Folders(NamedTuple):
    """The place of each folder that holds examples, and whether the source has parts."""

    places: dict[Route, Place]
    is_split: bool

    @property
    def in_split(self) -> list[Place]:
        """The places that are in a class and, if there are parts, in one of them."""
        places = self.places.values()
        return [place for place in places if place.route and (place.part or not self.is_split)]


def arrange(entries: Sequence[Entry], listing: Listing, options: Options) -> Folders:
    """Take the wrappers and the parts out of the route of each folder that holds an entry."""
    routes = {entry.folders: entry.folders for entry in entries}
    own_name = listing.name
    if list(routes) == [()] and fold(own_name) in options.known_classes:
        return Folders({(): Place("", (own_name,))}, False)  # one class's folder, to be scored
    routes = _unwrapped(routes, options.known_classes)
    found = parts.find_parts(set(routes.values()), options.split)
    if not found.names:
        return Folders({full: Place("", route) for full, route in routes.items()}, False)

    by_part: dict[str, dict[Route, Route]] = defaultdict(dict)
    for full, route in routes.items():
        part = found.of(route)
        by_part[part][full] = route[: found.depth] + route[found.depth + 1 :] if part else route
    places: dict[Route, Place] = {}
    known = set(options.known_classes)
    # A part with one class is no wrapper round it, and the training part says what is a class.
    for part in sorted(by_part, key=lambda part: parts.role(part, options.split) != "train"):
        inside = _unwrapped(by_part[part], known)
        places |= {full: Place(part, route) for full, route in inside.items()}
        if parts.role(part, options.split) == "train":
            known |= {fold(route[0]) for route in inside.values() if route and route[0] != part}
    return Folders(places, True)


def evidence(entries: Sequence[Entry], folders: Folders, options: Options) -> list[str]:
    """Name the top folders, if they could be classes to train on or to score."""
    in_split = set(folders.in_split)
    sizes: Counter[str] = Counter()
    trained_on: dict[str, None] = {}
    for entry in entries:
        place = folders.places[entry.folders]
        if place in in_split:
            sizes[place.route[0]] += 1
            if options.card or parts.role(place.part, options.split) in ("train", None):
                trained_on[place.route[0]] = None
    if options.known_classes & {fold(name) for place in in_split for name in place.route}:
        return list(sizes)
    return list(trained_on) if len(trained_on) > 1 and max(sizes.values()) > 1 else []


def read(entries: Sequence[Entry], listing: Listing, options: Options) -> Reading:
    """Give each entry the class and the part that its folders say."""
    folders = arrange(entries, listing, options)
    if isinstance(options.split, tuple) and not folders.is_split:
        names = [name for place in folders.in_split for name in place.route[:2]]
        raise parts.no_such_parts(listing.source, options.split, names)
    level = _choose_level(folders, listing, options)
    in_split = set(folders.in_split)
    reading, outside, loose = Reading(), [], []
    for entry in entries:
        place = folders.places[entry.folders]
        if place in in_split:
            label = place.route[level]
            reading.examples.append(Example(entry.file, label, entry.file, place.part))
        elif place.route:
            outside.append(entry)
        else:
            loose.append(entry)
    reading.leave_out(outside, "for being in no part of the split")
    reading.leave_out(loose, "for being in no class's folder")
    if level == -1:
        reading.notes += _note_namesakes(in_split)
    return reading


def _unwrapped(routes: dict[Route, Route], known: Collection[str]) -> dict[Route, Route]:
    """Drop the folders that hold all the others, but not a ``known`` class."""
    while True:
        tops = {fold(route[0]) for route in routes.values() if route}
        is_deep = any(len(route) > 1 for route in routes.values())
        if len(tops) != 1 or not is_deep or tops.pop() in known:
            return routes
        routes = {full: route[1:] for full, route in routes.items()}


def _choose_level(folders: Folders, listing: Listing, options: Options) -> int:
    """Give 0 if the classes are the top folders, or -1 if they are those that hold the examples."""
    if options.classes:
        return 0 if options.classes == "top" else -1
    routes = {place.route for place in folders.in_split}
    tops, leaves = {fold(route[0]) for route in routes}, {fold(route[-1]) for route in routes}
    if options.card:
        return -1 if len(leaves & options.known_classes) > len(tops & options.known_classes) else 0
    if options.split == "none":
        return 0
    if "test" in tops and len(tops) > 2 and not folders.is_split:
        raise InputError(
            f"{listing.source}: test/ lies beside the classes. If it is none, move it out. If it "
            "is one, say so with --classes top."
        )
    # A top folder that directly holds examples is a class, whatever lies below it.
    counts = Counter(route[0] for route in routes)
    unclear = sorted(route for route in routes if counts[route[0]] > 1 and route[:1] not in routes)
    if unclear:
        first, second = ("/".join(route) for route in unclear[:2])
        raise InputError(
            f"{listing.source}: the classes could be the {len(tops):,} top folders, such as "
            f"{unclear[0][0]}/, or the {len(leaves):,} innermost, such as {first}/ and {second}/. "
            "Choose with --classes top or --classes leaf, or name parts with --split TRAIN,TEST."
        )
    return 0


def _note_namesakes(places: Collection[Place]) -> list[str]:
    counts = Counter((place.part, place.route[-1]) for place in places)
    shared = sorted({name for (_, name), count in counts.items() if count > 1})
    return [f"Folders of the same name are one class: {name_some(shared, 20)}"] if shared else []
