"""What we ship, as data."""

from pathlib import Path
from types import SimpleNamespace

from ruamel.yaml import YAML

from ci_resolver.adoption.source import Source
from ci_resolver.adoption.workflows import adoption_for
from ci_resolver.domain.hosting import HostKind

ROOT = Path(__file__).parents[2]
parsed = YAML(typ="safe").load
ACTION = parsed(ROOT / "action.yml")
SOURCE = Source("github.com", "acme/resolver", "c" * 40)


def texts_for(forge, files=None):
    tree = SimpleNamespace(paths=frozenset(files or ()), read=(files or {}).get)
    return adoption_for(HostKind(forge), tree, SOURCE).files


def documents_for(forge, files=None):
    return [parsed(text) for text in texts_for(forge, files).values()]
