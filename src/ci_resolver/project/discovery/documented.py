"""Commands that a project documents: package scripts, make targets, and what its manifests imply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from ci_resolver.project import makefile
from ci_resolver.project.discovery.installing import package_manager
from ci_resolver.project.makefile import Makefile
from ci_resolver.project.manifests import Project
from ci_resolver.project.paths import is_test

# For each check, the names that its script or target goes by, best first.
_TASKS = {
    "test": ("test", "tests", "test:unit", "unittest"),
    "lint": ("lint", "lint:check"),
    "format": ("format:check", "fmt:check", "check-format", "format-check", "fmt-check", "prettier:check", "format"),
    "types": ("typecheck", "type-check", "check-types", "check:types", "test:types", "types", "mypy"),
    "check": ("check",),
}
_BUILD_OUTPUT = r"(?:dist|build|lib|out)"
_MAX_TEST_FILES = 50


@dataclass(frozen=True)
class Documented:
    name: str
    origin: str
    commands: tuple[str, ...]
    # Implied by a configuration file. It gives way to any command of its kind for the same language.
    language: str | None = None
    directory: str = "."


def tasks(project: Project) -> Iterator[Documented]:
    yield from _package_scripts(project)
    if name := next((name for name in makefile.NAMES if name in project.paths), None):
        targets = Makefile(project.text, ".", name, {}).rules
        for check, names in _TASKS.items():
            if target := next((target for target in names if target in targets), None):
                yield Documented(check, name, (f"make {target}",))


def toolchain_defaults(project: Project) -> Iterator[Documented]:
    if "go.mod" in project.paths:
        yield Documented("test", "go.mod", ("go test ./...",), "go")
    if "Cargo.toml" in project.paths:
        manifest = project.toml("Cargo.toml")
        command = "cargo test --workspace" if "workspace" in manifest else "cargo test"
        yield Documented("test", "Cargo.toml", (command,), "rust")
    if "pom.xml" in project.paths:
        yield Documented("test", "pom.xml", ("./mvnw -B test" if "mvnw" in project.paths else "mvn -B test",), "java")
    elif script := next((name for name in ("build.gradle", "build.gradle.kts") if name in project.paths), None):
        yield Documented("test", script, ("./gradlew test" if "gradlew" in project.paths else "gradle test",), "java")


def _package_scripts(project: Project) -> Iterator[Documented]:
    scripts = project.package_scripts(".")
    manager = package_manager(project) if project.machine.has(package_manager(project)) else "npm"
    for check, names in _TASKS.items():
        if script := next((name for name in names if name in scripts), None):
            command = "npm test" if (manager, script) == ("npm", "test") else f"{manager} run {script}"
            build = [f"{manager} run build"] if check == "test" and _tests_need_build(project, script) else []
            yield Documented(check, "package.json", (*build, command))


def _tests_need_build(project: Project, script: str) -> bool:
    scripts = project.package_scripts(".")
    command = f"{scripts.get('pre' + script, '')} {scripts[script]}"
    if "build" not in scripts or re.search(r"\bbuild\b(?!/)", command):
        return False
    manifest = project.json("package.json")
    entry_points = f"{manifest.get('main')} {manifest.get('exports')} {manifest.get('bin')}"
    test_files = sorted(path for path in project.paths if is_test(path) and re.search(r"\.[cm]?[jt]sx?$", path))
    sources = "\n".join(map(project.text, test_files[:_MAX_TEST_FILES]))
    outputs = re.findall(rf"(?<![\w-])({_BUILD_OUTPUT})/", command)
    outputs += re.findall(rf"""["'](?:\.\.?/)+({_BUILD_OUTPUT})[/"']""", sources)
    if re.search(
        rf"""(?:from|require\(|import\()\s*["'](?:[./]+|{re.escape(str(manifest.get("name")))})["']""", sources
    ):
        outputs += re.findall(rf"\b({_BUILD_OUTPUT})/", entry_points)
    return any(output not in project.folders for output in outputs)
