import pytest

from ci_resolver.domain.errors import InputError
from ci_resolver.settings.parsing import read_settings

CHECK = '[[checks]]\nname = "tests"\nrun = "pytest"\n'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CHECK + "timeuot = 3", "unknown key checks[1].timeuot; did you mean timeout?"),
        (CHECK.replace("name", "nmae"), "did you mean name?"),
        (CHECK.replace("checks", "check"), "did you mean checks?"),
        ("[sandbox]\nwriteable = []", "did you mean writable?"),
        ("[sandbox]\nzzz = 1", "known keys: enabled, writable, readable"),
        (CHECK + "timeout = 0", "checks[1].timeout"),
        (CHECK + 'timeout = "ten"', "checks[1].timeout"),
        (CHECK + 'reports = ["../x.xml"]', "inside the repository"),
        (CHECK.replace("pytest", " "), "must not be empty"),
        ('[[checks]]\nname = "tests"', "either `run` or `steps`"),
        (CHECK + CHECK, "two checks are named 'tests'"),
        ("[[checks]\n", "line 1"),
        (CHECK.encode("utf-16"), "save it as UTF-8"),
        pytest.param("#" * 2_000_000, "limit of 1 MB", id="too-large"),
    ],
)
def test_bad_settings_name_the_cause(tmp_path, content, message):
    path = tmp_path / "ci-resolver.toml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError) as raised:
        read_settings(path)
    assert message in raised.value.message


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "clean").write_text(CHECK)
    (tmp_path / "windows").write_bytes(CHECK.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_settings(tmp_path / "windows") == read_settings(tmp_path / "clean")
