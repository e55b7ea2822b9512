"""What we ship, as data."""

from pathlib import Path
from types import SimpleNamespace

from ruamel.yaml import YAML

from ci_resolver.domain.forge import ForgeKind
from ci_resolver.render.workflows.filling import adoption_for
from ci_resolver.render.workflows.source import Source

ROOT = Path(__file__).parents[3]
parsed = YAML(typ="safe").load
ACTION = parsed(ROOT / "action.yml")
SOURCE = Source("github.com", "acme/resolver", "c" * 40)


def texts_for(forge, files=None):
    tree = SimpleNamespace(paths=frozenset(files or ()), read=(files or {}).get)
    return adoption_for(ForgeKind(forge), tree, SOURCE).files


def documents_for(forge, files=None):
    return [parsed(text) for text in texts_for(forge, files).values()]
