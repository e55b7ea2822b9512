"""The rules that ship. Where two of one kind match a line, the earlier wins."""

from ci_resolver.diagnosis.rules import go, network, node, python, rust, system

RULES = (*system.RULES, *network.RULES, *python.RULES, *node.RULES, *go.RULES, *rust.RULES)
