"""One small project, written in Python and in Node, so that each situation is tested in both."""

import json

from tests.tools import NODE_MODULES, need


class Python:
    product = "cart.py"
    run = "python -m pytest -q -p no:cacheprovider"
    setup = 'echo "VERSION = $(cut -d= -f3 requirements.txt)" > money.py'
    hang = "__import__('time').sleep(600)"
    leak = "STATE.append(1) or a + b"
    state_size = "len(cart.STATE)"
    money_version = "__import__('money').VERSION"
    unformatted = "a  +  b"
    formatter = "ruff-format"

    def prepare(self, repo):
        return {"pyproject.toml": "[tool.pytest.ini_options]\npythonpath = ['.']\n"}

    def with_formatter(self, repo):
        return {"pyproject.toml": self.prepare(repo)["pyproject.toml"] + "[tool.ruff.format]\nquote-style = 'double'\n"}

    def code(self, add="a + b", double="a * 2", half="a / 2"):
        """`add` is on line 5, `double` on line 9 and `half` on line 13."""
        functions = (("add(a, b)", add), ("double(a)", double), ("half(a)", half))
        return {
            self.product: "STATE = []\n" + "".join(f"\n\ndef {head}:\n    return {body}\n" for head, body in functions)
        }

    def tests(self, file="cart", **expectations):
        bodies = [
            f"\n\ndef test_{name}():\n    assert {got} == {wanted}\n" for name, (got, wanted) in expectations.items()
        ]
        return {f"tests/test_{file}.py": "import cart\n" + "".join(bodies)}

    def counter(self, path):
        """An expression: how often it was evaluated before."""
        return f"(open({str(path)!r}, 'ab', 0).write(b'x') and len(open({str(path)!r}).read()) - 1)"

    def requires_money(self, version):
        return {"requirements.txt": f"money=={version}\n"}

    def install_money(self, repo, version):
        site = repo.root.parent / "site"
        (site / f"money-{version}.dist-info").mkdir(parents=True)
        (site / f"money-{version}.dist-info" / "METADATA").write_text(f"Name: money\nVersion: {version}\n")
        (site / "money.py").write_text(f"VERSION = {version}\n")
        repo.env["PYTHONPATH"] = str(site)


class Node:
    product = "cart.js"
    run = "node --test"
    setup = (
        "mkdir -p node_modules/money && "
        'node -p \'"exports.VERSION = " + parseInt(require("./package.json").dependencies.money)\' '
        "> node_modules/money/index.js"
    )
    hang = "Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)"
    leak = "STATE.push(1) && a + b"
    state_size = "cart.STATE.length"
    money_version = 'require("money").VERSION'
    unformatted = "a  +  b"
    formatter = "prettier"

    def prepare(self, repo):
        need("npm")
        return {".gitignore": "node_modules\n"} | self._manifest()

    def with_formatter(self, repo):
        need("prettier")
        (repo.root / "node_modules").symlink_to(NODE_MODULES)
        return self._manifest(scripts={"test": "node --test", "lint": "prettier --check ."})

    def code(self, add="a + b", double="a * 2", half="a / 2"):
        functions = (("add(a, b)", add), ("double(a)", double), ("half(a)", half))
        text = "".join(f"\nfunction {head} {{\n  return {body};\n}}\n" for head, body in functions)
        return {
            self.product: f"// A cart.\nconst STATE = [];\n{text}\nmodule.exports = {{ STATE, add, double, half }};\n"
        }

    def tests(self, file="cart", **expectations):
        text = 'const assert = require("node:assert");\nconst { test } = require("node:test");\n'
        text += 'const cart = require("../cart.js");\n'
        for name, (got, wanted) in expectations.items():
            text += f'\ntest("{name}", () => {{\n  assert.strictEqual({got}, {wanted});\n}});\n'
        return {f"test/{file}.test.js": text}

    def counter(self, path):
        name = json.dumps(str(path))
        return f'(require("fs").appendFileSync({name}, "x"), require("fs").statSync({name}).size - 1)'

    def requires_money(self, version):
        return self._manifest(dependencies={"money": f"{version}.0.0"})

    def install_money(self, repo, version):
        manifest = json.dumps({"name": "money", "version": f"{version}.0.0"})
        repo.write(
            {"node_modules/money/package.json": manifest, "node_modules/money/index.js": f"exports.VERSION = {version}"}
        )

    def _manifest(self, **fields):
        manifest = {"name": "cart", "version": "1.0.0", "scripts": {"test": "node --test"}} | fields
        return {"package.json": json.dumps(manifest, indent=2) + "\n"}
