"""The changed files of two commits, read from git's objects with no checkout of either."""

import io
from collections.abc import Sequence

from ci_resolver.domain.findings import Edit
from ci_resolver.workspace.git import Git
from ci_resolver.workspace.hunks import file_edits

MAX_TEXT_BYTES = 4 * 1024 * 1024


def read_edits(git: Git, base: str, head: str) -> list[Edit]:
    changed = file_edits(git, base, head)
    texts = _texts(git, [blob for edit in changed for blob in edit.blobs if blob.strip("0")])
    return [Edit(edit.path, edit.base_path, texts.get(edit.blobs[0]), texts.get(edit.blobs[1])) for edit in changed]


def _texts(git: Git, blobs: Sequence[str]) -> dict[str, str]:
    """What is too large, absent from the clone or not text stands as its id: changed, and with nothing to read."""
    texts = {blob: f"<{blob}>" for blob in blobs}
    sizes = (line.split() for line in git.text("cat-file", "--batch-check", stdin=_lines(list(texts))).splitlines())
    wanted = [blob for blob, kind, *size in sizes if kind == "blob" and int(size[0]) <= MAX_TEXT_BYTES]
    stream = io.BytesIO(git.raw("cat-file", "--batch", stdin=_lines(wanted)))
    for blob in wanted:
        data = stream.read(int(stream.readline().split()[2]) + 1)[:-1]
        if b"\0" not in data[:8000]:
            texts[blob] = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    return texts


def _lines(items: Sequence[str]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()
