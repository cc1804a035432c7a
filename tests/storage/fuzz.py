"""Altered model files against both readers: `python -m tests.storage.fuzz COUNT [FILE ...]`.

A reader must raise ValueError, or return a fit that works. Time and memory are capped.
"""

import bz2
import contextlib
import copy
import faulthandler
import gzip
import json
import lzma
import random
import resource
import struct
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

import rbridge_trees as rt
from tests.storage.samples import FORMAT_1, FORMAT_2, FROM_R, read_penguins

MORE_MEMORY = 2 << 30
SECONDS_A_FILE = 120  # Against hangs, with room for a kernel to compile.
WORDS = [
    0,
    1,
    2,
    3,
    6,
    9,
    13,
    14,
    16,
    19,
    21,
    238,
    254,
    255,
    511,
    1026,
    -1,
    -2,
    2**31 - 1,
    -(2**31),
    0x7FF00000,
]
VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    3,
    99,
    0.5,
    2**31,
    10**400,
    1e308,
    "NaN",
    "Inf",
    "",
    "island",
    "\ud800",
    [],
    {},
    [[]],
]


def unpacked(content):
    openers = {b"\x1f\x8b": gzip, b"BZ": bz2, b"\xfd7": lzma}
    return openers[content[:2]].decompress(content) if content[:2] in openers else content


def altered_bytes(content, dice):
    at, size = dice.randrange(len(content)), dice.choice([1, 4, 8, 100])
    how = dice.choice(["cut", "byte", "byte", "word", "word", "word", "drop", "repeat"])
    if how == "word":  # R's integers are four bytes, mostly zeros.
        at = max(content.find(b"\0\0\0", at), 0)
    new, end = {
        "cut": (b"", len(content)),
        "byte": (dice.randbytes(1), at + 1),
        "word": (struct.pack(">i", dice.choice(WORDS)), at + 4),
        "drop": (b"", at + size),
        "repeat": (content[at : at + size], at),
    }[how]
    return content[:at] + new + content[end:]


def altered_document(content, dice):
    """Without its checksum, so that the checks on structure must do the work."""
    holder = document = json.loads(content)
    del document["checksum"]
    while True:
        key = dice.choice(
            list(holder) + ["nodes"] * 9 * (holder is document)
            if isinstance(holder, dict)
            else range(len(holder))
        )
        if not (isinstance(holder[key], dict | list) and holder[key] and dice.random() < 0.9):
            break
        holder = holder[key]
    if dice.random() < 0.15:
        del holder[key]
    elif isinstance(holder, list) and dice.random() < 0.2:
        holder.insert(key, copy.deepcopy(dice.choice(holder)))
    else:
        holder[key] = dice.choice(VALUES)
    return json.dumps(document).encode()


def hostile_files():
    """Each with what its error must say."""
    header = b"X\n" + struct.pack(">iii", 2, 0x40000, 0x20300)

    def words(*values):
        return struct.pack(f">{len(values)}i", *values)

    def symbol(name):
        return words(1, 0x40009, len(name)) + name

    zeros = gzip.compress(bytes(1 << 24))
    yield zeros * 256, "not an .rds"
    yield gzip.compress(header + words(14, 2**29)) + zeros * 256, "more than the limit"
    for kind in (9, 13, 14, 16, 24):
        yield header + words(kind, 2**31 - 1), "more than the limit"
        yield header + words(kind, -5), "damaged"
    yield header + words(19, 2**31 - 1), "damaged"
    yield header + words(21, 2**31 - 1), "more than the limit"
    sequence = words(238, 2) + symbol(b"compact_intseq") + words(254, 14, 3) + struct.pack(">3d", 2e9, 1, 1)
    yield header + sequence + words(254), "more than the limit"
    yield header + words(19, 1) * 200_000, "nested more than"
    yield header + words(2, 254) * 200_000, "nested more than"
    yield (
        header + words(4, 0, 511, 2, 511, 254, 254, 254),
        "None of its objects",
    )  # An environment within itself.
    yield header + words(255 + (7 << 8)), "damaged"
    yield b"[" * 1_000_000, "nested more than"
    yield b'{"format_version": ' + b"9" * 100_000 + b"}", "damaged"
    yield b"[" + b"[]," * 11_000_000, "past the limits"
    yield b"", "damaged"


def use(fit, data, folder):
    str(fit), str(fit.summary())
    rt.save(fit, folder / "again.json")
    with contextlib.suppress(ValueError, TypeError):  # A column's name or type may have changed.
        fit.predict(data)
    if isinstance(fit, rt.RpartFit):
        str(fit if fit.is_one_output else fit.prune(0.05))
        with contextlib.suppress(ValueError):
            fit.predict(), fit.residuals()


def main(count, paths, folder):
    warnings.simplefilter("ignore")
    data, path, outcomes = read_penguins(), folder / "model", Counter()
    for original in paths:
        use(rt.open_model(original), data, folder)
    with contextlib.suppress(OSError):  # Only Linux has this file.
        taken = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (taken + MORE_MEMORY, resource.RLIM_INFINITY))

    def attempt(content):
        faulthandler.dump_traceback_later(SECONDS_A_FILE, exit=True)
        path.write_bytes(content)
        try:
            fit = rt.open_model(path)
        except ValueError as error:
            assert str(path) in str(error) and "more memory" not in str(error), error
            outcomes["refused"] += 1
            return str(error)
        use(fit, data, folder)
        outcomes["opened"] += 1
        return ""

    for content, message in hostile_files():
        assert message in (error := attempt(content)), (content[:60], error)
    originals = [(original.read_bytes(), unpacked(original.read_bytes())) for original in paths]
    for seed in range(count):
        dice = random.Random(seed)
        packed, content = originals[seed % len(originals)]
        alter = altered_document if content.startswith(b"{") and dice.random() < 0.85 else altered_bytes
        try:
            attempt(alter(packed if dice.random() < 0.1 else content, dice))
        except Exception as error:
            error.add_note(f"Seed {seed}, on {paths[seed % len(paths)].name}.")
            raise
    print(json.dumps(outcomes))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(
            int(sys.argv[1]),
            [*map(Path, sys.argv[2:])] or [*FORMAT_1, *FORMAT_2, *FROM_R.values()],
            Path(scratch),
        )
