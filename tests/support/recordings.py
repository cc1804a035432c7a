"""R's replies, kept in one compressed JSON file per test module and looked up by a digest of the request."""

import hashlib
import json
import lzma

import numpy as np

KEY_LENGTH = 20
DTYPES = {"double": np.float64, "integer": np.int32, "logical": np.int32}


class Recording:
    def __init__(self, test_file):
        self.path = test_file.parent / "recorded" / f"{test_file.stem}.json.xz"
        stored = json.loads(lzma.decompress(self.path.read_bytes())) if self.path.exists() else {}
        self.versions = stored.get("versions", {})
        self.replies = stored.get("replies", {})
        self.fresh = {}

    def key(self, code, inputs):
        digest = hashlib.sha256(code.encode())
        _feed(digest, inputs)
        return digest.hexdigest()[:KEY_LENGTH]

    def replay(self, key):
        return _from_json(self.replies[key])

    def note(self, key, reply):
        """Keep a live reply, and return it as it should be used."""
        reply = _tagged(reply, key)
        self.fresh[key] = _to_json(reply)
        return reply

    def save(self, versions, keep_old):
        stored = {"versions": versions, "replies": (self.replies if keep_old else {}) | self.fresh}
        if keep_old:
            stored["versions"] = self.versions | versions
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(
            lzma.compress(json.dumps(stored, sort_keys=True, separators=(",", ":")).encode())
        )


def _feed(digest, packed):
    if packed is None:
        digest.update(b"NULL")
        return
    kind, cells, attributes = packed
    digest.update(f"{kind} {len(cells) if kind != 'object' else ''} {list(attributes)}".encode())
    if kind == "object":
        digest.update(cells[-KEY_LENGTH:])
    elif kind in ("list", "text"):
        for item in cells if kind == "list" else [cells]:
            _feed(digest, item)
    else:
        digest.update(json.dumps(cells).encode() if kind == "character" else bytes(cells))
    for attribute in attributes.values():
        _feed(digest, attribute)


def _tagged(packed, key):
    """R objects are not stored, but known by the request that made them.

    A live one carries that key after its bytes, where R does not read. A replayed one is the key alone.
    """
    if packed is None:
        return None
    kind, cells, attributes = packed
    if kind == "list":
        cells = [_tagged(item, key) for item in cells]
    return kind, cells + key.encode() if kind == "object" else cells, attributes


def _to_json(packed):
    if packed is None:
        return None
    kind, cells, attributes = packed
    if kind == "object":
        cells = cells[-KEY_LENGTH:].decode()
    elif kind == "list":
        cells = [_to_json(item) for item in cells]
    elif kind != "character":
        cells = cells.hex() if kind == "raw" else cells.tolist()
    return [kind, cells, {name: _to_json(value) for name, value in attributes.items()}]


def _from_json(stored):
    if stored is None:
        return None
    kind, cells, attributes = stored
    if kind in ("object", "raw"):
        cells = cells.encode() if kind == "object" else bytes.fromhex(cells)
    elif kind == "list":
        cells = [_from_json(item) for item in cells]
    elif kind != "character":
        cells = np.array(cells, DTYPES[kind])
    return kind, cells, {name: _from_json(value) for name, value in attributes.items()}
