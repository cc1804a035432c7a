"""The process that holds R. `session` starts it as a script, and nothing else imports rpy2.

Requests and replies are pickled over the standard streams. An R value travels as None or as
`(type, cells, attributes)`: see `values`.
"""

from __future__ import annotations

import os
import pickle
import queue
import shutil
import sys
import threading
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

# C's types. rpy2 goes by these letters, and on Windows NumPy's int32 has the letter of a long.
_DTYPES = {"double": "d", "integer": "i", "logical": "i", "raw": "B"}
_ATTRIBUTES = ("names", "dim", "levels", "class")


class EmbeddedR:
    """R, with the functions in r/ in reach of the code that it runs."""

    def __init__(self) -> None:
        from rpy2 import rinterface

        rinterface.embedded.set_initoptions(("r_reference", "--quiet", "--no-save", "--no-restore"))
        rinterface.initr(interactive=False)
        self.api = rinterface
        self.base = rinterface.baseenv
        self.library = self.base["new.env"](parent=rinterface.globalenv)
        for path in sorted(Path(__file__).with_name("r").glob("*.R")):
            self.base["sys.source"](str(path), self.library)
        self.library["start_session"]()

    def answer(self, code: str, inputs: Any) -> Any:
        return self.pack(self.library["answer"](code, self.unpack(inputs)))

    def unpack(self, packed: Any) -> Any:
        if packed is None:
            return self.api.NULL
        kind, cells, attributes = packed
        if kind == "object":
            return self.base["unserialize"](self.api.ByteSexpVector.from_memoryview(memoryview(cells)))
        if kind == "text":
            return self.base["as.character"](self.unpack(cells))
        value = self._vector(kind, cells)
        for name, attribute in attributes.items():
            value = self.base["attr<-"](value, name, self.unpack(attribute))
        return value

    def _vector(self, kind: str, cells: Any) -> Any:
        if kind == "list":
            return self.api.ListSexpVector([self.unpack(item) for item in cells])
        if kind == "character":
            return self.api.StrSexpVector([self.api.NA_Character if c is None else c for c in cells])
        holders = {"double": self.api.FloatSexpVector, "raw": self.api.ByteSexpVector}
        holder, values = holders.get(kind, self.api.IntSexpVector), np.frombuffer(cells, _DTYPES[kind])
        vector = holder.from_memoryview(values.data) if len(values) else holder([])
        return self.base["as.logical"](vector) if kind == "logical" else vector

    def pack(self, value: Any) -> Any:
        if value is self.api.NULL or value.typeof == self.api.RTYPES.NILSXP:
            return None
        kind = _KINDS.get(value.typeof.name)
        if kind is None:
            return self.pack(self.library["describe"](self.api.ListSexpVector([value])))
        present = set(value.list_attrs())
        attributes = {name: self.pack(value.do_slot(name)) for name in _ATTRIBUTES if name in present}
        cells: Any
        if kind == "list":
            cells = [self.pack(item) for item in value]
        elif kind == "character":
            cells = [cell if isinstance(cell, str) else None for cell in value]
        else:
            # Copied out of R's memory, with a matrix in R's column order.
            cells = np.asarray(value).flatten("F") if len(value) else np.empty(0, _DTYPES[kind])
        if kind == "raw":
            return "object" if "kept" in present else kind, cells.tobytes(), {}
        return kind, cells, attributes


_KINDS = {
    "LGLSXP": "logical",
    "INTSXP": "integer",
    "REALSXP": "double",
    "STRSXP": "character",
    "RAWSXP": "raw",
    "VECSXP": "list",
}


def listen(requests: BinaryIO, inbox: queue.SimpleQueue[Any], scratch: str) -> None:
    """Pass requests on. The stream ends when the caller does, and then so do we, even if R is busy."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)


def main(scratch: str) -> None:
    # R gets other standard streams, so that nothing it reads or prints disturbs the exchange.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=listen, args=(requests, inbox, scratch), daemon=True).start()

    def reply(message: Any) -> None:
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    r = EmbeddedR()
    reply("ready")
    while True:
        folder, code, inputs = inbox.get()
        os.chdir(folder)
        answer = r.answer(code, inputs)
        os.chdir(sys.prefix)  # Windows cannot delete a folder that a process is in.
        reply(answer)


if __name__ == "__main__":
    main(sys.argv[1])
