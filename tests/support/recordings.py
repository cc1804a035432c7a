"""R's replies, kept in one compressed JSON file per test module and looked up by a digest of the request."""

import hashlib
import json
import lzma

import numpy as np

DTYPES = {"double": np.float64, "integer": np.int32, "logical": np.int32}


class Recording:
    def __init__(self, test_file):
        self.path = test_file.parent / "recorded" / f"{test_file.stem}.json.xz"
        stored = json.loads(lzma.decompress(self.path.read_bytes())) if self.path.exists() else {}
        self.versions = stored.get("versions", {})
        self.replies = stored.get("replies", {})
        self.fresh = {}
        # R objects are not stored. Each is known by the request that made it, which is also what a replay
        # hands out in its place.
        self.origins = {}

    def key(self, code, inputs):
        digest = hashlib.sha256(code.encode())
        self._feed(digest, inputs)
        return digest.hexdigest()[:20]

    def replay(self, key):
        return _from_json(self.replies[key])

    def note(self, key, reply):
        self.fresh[key] = self._to_json(reply, key)

    def save(self, versions, keep_old):
        stored = {"versions": versions, "replies": (self.replies if keep_old else {}) | self.fresh}
        if keep_old:
            stored["versions"] = self.versions | versions
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_bytes(
            lzma.compress(json.dumps(stored, sort_keys=True, separators=(",", ":")).encode())
        )

    def _feed(self, digest, packed):
        if packed is None:
            digest.update(b"NULL")
            return
        kind, cells, attributes = packed
        digest.update(f"{kind} {len(cells) if kind != 'object' else ''} {list(attributes)}".encode())
        if kind == "object":
            digest.update(self.origins.get(cells, cells))
        elif kind in ("list", "text"):
            for item in cells if kind == "list" else [cells]:
                self._feed(digest, item)
        else:
            digest.update(json.dumps(cells).encode() if kind == "character" else bytes(cells))
        for attribute in attributes.values():
            self._feed(digest, attribute)

    def _to_json(self, packed, key):
        if packed is None:
            return None
        kind, cells, attributes = packed
        if kind == "object":
            self.origins[cells] = key.encode()
            cells = key
        elif kind == "list":
            cells = [self._to_json(item, key) for item in cells]
        elif kind != "character":
            cells = cells.hex() if kind == "raw" else cells.tolist()
        return [kind, cells, {name: self._to_json(value, key) for name, value in attributes.items()}]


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
