"""Empty packages for pip's, npm's and Go's clients, as files for a server on loopback."""

import base64
import hashlib
import io
import json
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Registry:
    folder: Path
    url: str

    def wheel(self, name, version, *requires):
        about = f"{name}-{version}.dist-info"
        metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}"]
        files = {
            f"{about}/METADATA": "\nRequires-Dist: ".join([*metadata, *requires]) + "\n",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{about}/RECORD": "",
        }
        self._zip(f"simple/{name}/{name}-{version}-py3-none-any.whl", files)

    def tarball(self, name, version, **more):
        manifest = {"name": name, "version": version, **more}
        text, packed = json.dumps(manifest).encode(), io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            entry = tarfile.TarInfo("package/package.json")
            entry.size = len(text)
            archive.addfile(entry, io.BytesIO(text))
        path = f"{name}/-/{name}-{version}.tgz"
        self._file(path).write_bytes(packed.getvalue())
        integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed.getvalue()).digest()).decode()
        listing = self._file(f"{name}/index.html")
        versions = json.loads(listing.read_text())["versions"] if listing.exists() else {}
        versions[version] = manifest | {"dist": {"tarball": f"{self.url}/{path}", "integrity": integrity}}
        listing.write_text(json.dumps({"name": name, "dist-tags": {"latest": version}, "versions": versions}))

    def module(self, name, version):
        manifest = f"module example.com/{name}\n\ngo 1.21\n"
        stem, inside = f"example.com/{name}/@v/{version}", f"example.com/{name}@{version}"
        self._zip(f"{stem}.zip", {f"{inside}/go.mod": manifest, f"{inside}/{name}.go": f"package {name}\n"})
        self._file(f"{stem}.mod").write_text(manifest)
        self._file(f"{stem}.info").write_text(json.dumps({"Version": version}))
        with self._file(f"example.com/{name}/@v/list").open("a") as listing:
            listing.write(f"{version}\n")

    def _zip(self, path, files):
        with zipfile.ZipFile(self._file(path), "w") as archive:
            for name, text in files.items():
                archive.writestr(zipfile.ZipInfo(name), text)

    def _file(self, path):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        return self.folder / path
