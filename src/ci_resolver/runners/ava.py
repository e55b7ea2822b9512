"""AVA."""

from ci_resolver.runners.protocol import Runner


class Ava(Runner):
    name, language = "ava", "javascript"
    commands = ("ava",)
    fail_fast = "--fail-fast"


RUNNER = Ava()
