"""What a file that is new to the lake takes over from those that it knows."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from fonds.lake.schema import strictest
from fonds.pipelines.formats.inventory import guards_access
from fonds.pipelines.formats.registry import FORMATS, format_of
from fonds.pipelines.intake.ledger import Ledger, Record, is_gone
from fonds.pipelines.intake.options import Options


def remembered_maps(ledger: Ledger) -> Callable[[Record], Record]:
    """A new table is mapped as those in its folder or collection were, except in what says who may see it."""
    maps = defaultdict[str | None, dict[str, str]](dict)
    for old in (old for old in ledger.values() if old.map and old.is_in):
        safe = {key: column for key, column in json.loads(old.map or "").items() if not guards_access(key, column)}
        maps[posixpath.dirname(old.file)] |= safe
        maps[old.collection] |= safe if old.named else {}

    def mapped(record: Record) -> Record:
        if record.format != "inventory" or ((old := ledger.get(record.file)) and old.is_in):
            return record
        whole = maps[record.collection] | maps[posixpath.dirname(record.file)] | json.loads(record.map or "{}")
        return replace(record, map=json.dumps(whole, sort_keys=True)) if whole else record

    return mapped


def inheriting(record: Record, earlier: list[Record], options: Options, *, is_new: bool) -> Record:
    """Bytes that the lake knows under another path keep what they had there, unless the options say otherwise."""
    for old in (old for old in earlier if old.file != record.file):
        record = replace(record, visibility=options.visibility or strictest(record.visibility, old.visibility))
        if not old.is_in or format_of(old.file) is not format_of(record.file):
            continue
        if not options.form and is_new:
            record = replace(record, format=old.format, form=old.form, language=options.language or old.language)
            record = record if old.format == "sheet" else options.housed(record)
        if not FORMATS[old.format].portable or old.named:
            moved = old.collection and not options.collection and is_gone(old.file)
            record = replace(record, collection=old.collection, named=old.named) if moved else record
        record = replace(record, ingested=old.ingested, map=record.map or old.map)
    return record
