"""Whether this machine has the toolchain, component and target that a cargo command asks for."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ci_resolver.project.discovery.command_tree import CommandTree, Lack, lacking
from ci_resolver.project.discovery.scope import Scope
from ci_resolver.project.discovery.supply import differs
from ci_resolver.project.launchers import values_of

_BUILT_IN = ("test", "check", "build", "doc", "run", "clean", "bench")
_COMPONENTS = {"fmt": "rustfmt", "clippy": "clippy", "miri": "miri"}


def with_our_toolchain(tree: CommandTree, arguments: Sequence[str], scope: Scope) -> CommandTree:
    machine = scope.machine
    named = "".join(word[1:] for word in arguments[:1] if word.startswith("+"))
    if not machine.is_known:  # rustup would fetch it
        return lacking(tree, Lack("downloads its own environment")) if named and not machine.fetches else tree
    wanted = named or scope.variables.get("RUSTUP_TOOLCHAIN", "")
    is_here = bool(
        wanted and re.search(rf"(?m)^{re.escape(wanted)}[-.]", machine.says("rustup", "toolchain", "list") or "")
    )
    if wanted.startswith("nightly") and not is_here:
        return lacking(tree, Lack(f"needs Rust {wanted}", f"Run `rustup toolchain install {wanted}`."))
    if named and not is_here:
        differs("rust", named, scope)
        tree = replace(tree, text=re.sub(r" +\S*\+\S+", "", tree.text, count=1), is_reworded=True)
    elif wanted.startswith("nightly") and not named:
        tree = replace(tree, text=re.sub(r"^\S+", rf"\g<0> +{wanted}", tree.text), is_reworded=True)
    toolchain = [f"+{wanted}"] * is_here
    subcommand = "".join(tree.tool.split()[1:2])
    if subcommand not in ("", *_BUILT_IN) and machine.says("cargo", *toolchain, subcommand, "--version") is None:
        component = _COMPONENTS.get(subcommand)
        command = f"rustup component add {component}" if component else f"cargo install cargo-{subcommand}"
        return lacking(tree, Lack(f"needs cargo {subcommand}", f"Run `{command}`."))
    for target in values_of(arguments, "--target"):
        if target not in (machine.says("rustup", *toolchain, "target", "list", "--installed") or "").split():
            return lacking(tree, Lack(f"needs the target {target}", f"Run `rustup target add {target}`."))
    return tree
