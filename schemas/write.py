"""Writes the JSON Schemas into this folder. Run by `make schemas`."""

import json
from pathlib import Path

from ci_resolver.commands.schemas import SHAPES, json_schema

if __name__ == "__main__":
    folder = Path(__file__).parent
    for old in folder.glob("*.json"):
        old.unlink()
    for name in SHAPES:
        (folder / f"{name}.json").write_text(json.dumps(json_schema(name), indent=2) + "\n")
