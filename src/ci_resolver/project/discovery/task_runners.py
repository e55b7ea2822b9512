"""Opening up package scripts and make targets."""

import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

from ci_resolver.project import makefile
from ci_resolver.project.ci.expressions import matches_pattern
from ci_resolver.project.discovery.command_tree import KINDS, CommandTree, Lack, lacking, sequence, without_errexit
from ci_resolver.project.discovery.installing import how_to_get
from ci_resolver.project.discovery.scope import ReadScript, Scope
from ci_resolver.project.launchers import ASSIGNMENT, values_of, without_options
from ci_resolver.project.makefile import Makefile
from ci_resolver.project.manifests import join
from ci_resolver.project.programs import Role, role_in_name

PACKAGE_MANAGERS = ("npm", "pnpm", "yarn", "bun")
SCRIPT_RUNNERS = ("run-s", "run-p", "npm-run-all", "npm-run-all2", "concurrently")
MONOREPO_RUNNERS = ("turbo", "nx", "lerna")

_MANAGER_COMMANDS = """install i ci add remove update up upgrade link unlink publish pack version config set cache store
    audit dedupe prune rebuild dlx create init login global setup env fetch deploy patch import ls list why info"""
_DIRECTORY_OPTIONS = ("--prefix", "-C", "--dir", "--cwd", "--directory")
_FILTER_OPTIONS = ("--filter", "-F", "--workspace", "-w")
_SINCE = re.compile(r"--affected|--since(?:=.*)?|--filter=.*\[.*\]")
_MOST_FILES = 200
_EVERY_PACKAGE = ("-r", "--recursive", "--workspaces", "-ws", "workspaces", "foreach")


def open_package_manager(text: str, words: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree | None:
    """None when the command is the manager's own, such as `install`."""
    manager, *rest = words
    directory, in_packages, says_run = scope.directory, False, False
    while rest and (rest[0].startswith("-") or rest[0] in (*_EVERY_PACKAGE, "workspace", "run", "run-script")):
        option, _, value = rest.pop(0).partition("=")
        says_run |= option in ("run", "run-script")
        selects = option in (*_FILTER_OPTIONS, "workspace") and (manager, option) != ("pnpm", "-w")
        if (selects or option in _DIRECTORY_OPTIONS) and not value and rest:
            value = rest.pop(0)
        directory = scope.path(value) if option in _DIRECTORY_OPTIONS else directory
        in_packages |= selects or option in _EVERY_PACKAGE
    if rest[:1] in ([], ["ci"], ["install"], ["i"]) and not says_run and not in_packages:
        return _with_its_build(text, words, rest[1:], scope, read)
    if not rest:
        return None
    name, *arguments = rest
    if not says_run and (name in _MANAGER_COMMANDS.split() or (manager, name) == ("bun", "test")):
        return None
    if manager == "npm":
        name = "test" if name == "t" else name
        if not says_run and name not in ("test", "start"):
            return None
        end = arguments.index("--") if "--" in arguments else len(arguments)
        for option, value in zip(arguments[:end], [*arguments[1:], ""], strict=False):
            in_packages |= option.partition("=")[0] in (*_FILTER_OPTIONS, *_EVERY_PACKAGE)
            directory = scope.path(option.partition("=")[2] or value) if option.startswith("--prefix") else directory
        arguments = arguments[end:]
    arguments = arguments[1:] if arguments[:1] == ["--"] else arguments
    if in_packages:
        opened = _open_in_every_package(text, [name], scope, read)
        is_absent = scope.machine.is_known and not scope.machine.has(manager)
        return (
            lacking(opened, Lack(f"needs {manager}", how_to_get(manager, scope.project, scope.directory)))
            if is_absent
            else opened
        )
    if manager == "pnpm" and (pattern := re.fullmatch(r"/(.+)/", name)):
        chosen = [each for each in scope.project.package_scripts(directory) if matches_pattern(each, pattern[0])]
        inside = scope.enter(text, directory=directory)
        parts = [read(shlex.join(["pnpm", "run", each, *arguments]), inside) for each in chosen]
        return sequence(text, [*_change_directory(scope, directory), *parts])
    if name in scope.project.package_scripts(directory):
        opened = _open_script(text, name, arguments, directory, scope, read)
        if scope.machine.has(manager) or manager == "npm":
            return opened
        prefix = ["--prefix", posixpath.relpath(directory, scope.directory)] if directory != scope.directory else []
        with_npm = shlex.join(["npm", *prefix, "run", name, *(["--", *arguments] if arguments else [])])
        return replace(opened, text=with_npm, is_reworded=True)
    if "--if-present" in words:
        return CommandTree(text, Role.INERT)
    if manager == "npm":
        return _unopened(text, name)
    program = read(shlex.join(rest), scope.enter(text, directory=directory))  # these also run installed programs
    is_needed = scope.machine.has(manager) or directory != scope.directory
    if not is_needed:
        return replace(program, is_reworded=True)
    return replace(program, text=text, separable=directory == scope.directory)


def _with_its_build(
    text: str, words: Sequence[str], arguments: Sequence[str], scope: Scope, read: ReadScript
) -> CommandTree | None:
    """Installing a project runs its `prepare` script, and its tests may need what that builds."""
    is_whole = all(word.startswith("-") for word in arguments) and not {"--ignore-scripts", "--version"} & set(words)
    if not (is_whole and scope.machine.is_known and "prepare" in scope.project.package_scripts(scope.directory)):
        return None
    prepare = read("npm run prepare", scope.enter(text))
    install = CommandTree(text, Role.INSTALL, tool=words[0], directory=scope.directory)
    return sequence(text, [install, prepare]) if prepare.having([Role.BUILD, Role.PREPARE]) else None


def open_script_runner(text: str, words: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree:
    program, *arguments = words
    tasks = [argument for argument in arguments if not argument.startswith("-")]
    if "affected" in tasks or any(map(_SINCE.fullmatch, arguments)):
        if not scope.machine.is_known:
            return CommandTree(text, Role.SELECTIVE, tool=program)
        touched = _for_the_change(words, scope)
        names = [name for task in tasks if task != "affected" for name in task.split(",")]
        names += [name for value in values_of(arguments, "--target", "--targets") for name in value.split(",")]
        return replace(_open_in_every_package(shlex.join(touched), names, scope, read), is_reworded=True)
    if program in MONOREPO_RUNNERS:
        tasks += [argument.partition("=")[2] for argument in arguments if argument.startswith("--target")]
        names = [name for task in tasks for name in task.split(",") if name not in ("run", "run-many")]
        return _open_in_every_package(text, names, scope, read)
    scripts = scope.project.package_scripts(scope.directory)
    commands = []
    for task in tasks:
        pattern = re.sub(r"^(?:npm|pnpm|yarn):", "", task)
        matches = [f"npm run {name}" for name in scripts if fnmatchcase(name, pattern)]
        commands += matches or [task if program == "concurrently" else f"npm run {task}"]
    return sequence(text, (read(command, scope.enter(command)) for command in commands))


def _for_the_change(words: Sequence[str], scope: Scope) -> list[str]:
    """Asked what differs from a branch, it would check nothing on the base. So it is told what the Change touches."""
    kept = [word for word in without_options(words, "--base", "--head") if not _SINCE.fullmatch(word)]
    changed = sorted(scope.machine.changed)
    if words[0] == "nx":
        is_listed = 0 < len(changed) <= _MOST_FILES
        return (
            [*kept, f"--files={','.join(changed)}"] if is_listed else [w.replace("affected", "run-many") for w in kept]
        )
    packages = sorted((posixpath.dirname(p) for p in scope.project.paths if p.endswith("/package.json")), reverse=True)
    touched = {next((each for each in packages if path.startswith(f"{each}/")), "") for path in changed}
    is_narrow = words[0] == "turbo" and "" not in touched
    return [*kept, *(f"--filter=...{{./{package}}}" for package in sorted(touched) if is_narrow)]


def _open_in_every_package(text: str, names: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree:
    project = scope.project
    if refused := [name for name in names if role_in_name(name) in (Role.PUBLISH, Role.INSTALL, Role.WATCH)]:
        return _unopened(text, refused[0])
    seen = set()
    parts = []
    for path in sorted(path for path in project.paths if path.endswith("/package.json")):
        directory = posixpath.dirname(path)
        scripts = project.package_scripts(directory)
        for name in names:
            wording = tuple(scripts.get(hook + name) for hook in ("pre", "", "post"))
            if name in scripts and wording not in seen and directory != scope.directory:
                seen.add(wording)
                parts.append(_open_script(text, name, [], directory, scope, read))
    return sequence(text, parts, separable=False) if parts else _unopened(text, " ".join(names))


def _open_script(
    text: str, name: str, arguments: Sequence[str], directory: str, scope: Scope, read: ReadScript
) -> CommandTree:
    scripts = scope.project.package_scripts(directory)
    if "no test specified" in scripts[name]:
        return CommandTree(text, Role.UNKNOWN, tool=name)
    bodies = {hook: scripts[hook] for hook in (f"pre{name}", name, f"post{name}") if hook in scripts}
    bodies[name] = f"{bodies[name]} {shlex.join(arguments)}".strip()
    parts = []
    for hook, body in bodies.items():
        purpose = role_in_name(name) if hook == name else Role.PREPARE
        part = without_errexit(read(body, scope.enter(f"{directory}:package.json:{hook}", purpose, directory)))
        parts.append(believing_name(part, name) if hook == name else part)
    needs_manager = any("npm_" in body for body in bodies.values())
    return sequence(text, [*_change_directory(scope, directory), *parts], separable=not needs_manager)


def open_make(text: str, words: Sequence[str], scope: Scope, read: ReadScript) -> CommandTree:
    directory, names = scope.directory, list(makefile.NAMES)
    overrides, goals = {}, []
    arguments = iter(words[1:])
    for argument in arguments:
        if option := re.fullmatch(r"(-C|--directory=?|-f|--file=?)(.*)", argument):
            value = option[2] or next(arguments, "")
            if option[1].startswith(("-C", "--d")):
                directory = scope.path(value)
            else:
                names = [value]
        elif assignment := ASSIGNMENT.fullmatch(argument):
            overrides[assignment[1]] = assignment[2]
        elif not argument.startswith(("-", "$(")) and not argument.isdigit():
            goals.append(argument)
    name = next((name for name in names if join(directory, name) in scope.project.paths), None)
    if name is None:  # generated, as by cmake
        return sequence(text, [_unopened(text, goal) for goal in goals or ["build"]], separable=False)
    rules = Makefile(scope.project.text, directory, name, overrides)
    inside = scope.enter(f"{directory}:{text}", directory=directory)
    made: set[str] = set()
    parts = [
        _open_target(rules, goal, made, inside, read) if rules.rule(goal) else _unopened(text, goal)
        for goal in goals or [rules.default_goal]
    ]
    if any(leaf.text.startswith(makefile.OPAQUE) for part in parts for leaf in part.leaves()):
        files = [path for path in scope.project.paths if re.search(r"(?i)makefile$|\.mk$", path)]
        question = shlex.join([words[0], "--dry-run", "--no-print-directory", *words[1:]])
        if script := scope.machine.ask(question, scope.directory, files, offline=True):
            inside.purpose = role_in_name(" ".join(goals))
            return sequence(text, [read(script, inside)], separable=False)
    separable = (
        rules.is_literal and name in makefile.NAMES and not overrides and all(rules.rule(goal) for goal in goals)
    )
    return sequence(text, [*_change_directory(scope, directory), *parts], separable=separable)


def _open_target(rules: Makefile, target: str, made: set[str], scope: Scope, read: ReadScript) -> CommandTree:
    rule = rules.rule(target)
    if rule is None or target in made:
        return sequence("", [])
    if scope.is_exhausted:
        return CommandTree(f"make {target}", Role.UNKNOWN)
    made.add(target)
    scope = scope.enter(f"{rules.path}:{target}", role_in_name(target))
    before = replace(scope, purpose=Role.PREPARE)
    parts = [_open_target(rules, prerequisite, made, before, read) for prerequisite in rule.prerequisites]
    lines = []
    for written in rule.recipe:
        line = rules.expand(written.text, target)
        command = line.lstrip("@+- \t")
        lines.append(f"{command} || true" if "-" in line[: len(line) - len(command)] else command)
    scripts = ["\n".join(lines)] if rules.shares_shell else lines
    recipe = sequence(
        "", [without_errexit(read(script, replace(scope, variables=dict(scope.variables)))) for script in scripts]
    )
    return sequence(f"make {target}", [*parts, believing_name(recipe, target)])


def believing_name(tree: CommandTree, name: str) -> CommandTree:
    """Believe a name that says `deploy`, and one that says `test` over plain shell that can fail."""
    role = role_in_name(name)
    if role in (Role.PUBLISH, Role.INSTALL, Role.WATCH) and tree.having([Role.PREPARE]):
        return CommandTree(tree.text, role, tool=name)
    is_plain_shell = all(leaf.role in (Role.INERT, Role.FILES, Role.STATE) for leaf in tree.leaves())
    if role in KINDS and is_plain_shell and tree.asserts:
        return CommandTree(tree.text or tree.spelled_out(), role, tool=name)
    return tree


def _unopened(text: str, name: str) -> CommandTree:
    return CommandTree(text, role_in_name(name) or Role.UNKNOWN, tool=name)


def _change_directory(scope: Scope, directory: str) -> list[CommandTree]:
    if directory == scope.directory:
        return []
    return [CommandTree(f"cd {shlex.quote(posixpath.relpath(directory, scope.directory))}", Role.STATE)]
