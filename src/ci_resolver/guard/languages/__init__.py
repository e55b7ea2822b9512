"""The languages whose tests the guard reads. To add one, describe it in a file and list it here."""

from ci_resolver.guard.languages import csharp, go, java, javascript, kotlin, python, ruby, rust
from ci_resolver.guard.languages.model import Language

_LANGUAGES = [module.LANGUAGE for module in (python, javascript, go, rust, java, kotlin, ruby, csharp)]
_BY_ENDING = {ending: language for language in _LANGUAGES for ending in language.grammars}


def ending_of(path: str) -> str:
    return "." + path.rpartition(".")[2]


def language_of(path: str) -> Language | None:
    return _BY_ENDING.get(ending_of(path))
