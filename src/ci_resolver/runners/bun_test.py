"""Bun's test runner."""

from ci_resolver.runners.protocol import Runner


class BunTest(Runner):
    name, language = "bun test", "javascript"
    commands = ("bun test",)
    fail_fast = r"--bail(=\d+)?"


RUNNER = BunTest()
