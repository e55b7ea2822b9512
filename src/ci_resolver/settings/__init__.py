"""The settings file, `ci-resolver.toml`."""

FILE_NAME = "ci-resolver.toml"
