import pytest

from ci_resolver.project.ci.expressions import Partial, holds, interpolate

CONTEXT = Partial(matrix={"os": "Linux", "node": "20", "tags": [{"name": "a"}]}, BRANCH="fix-1")


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("matrix.os == 'linux' && matrix['node'] >= 18", True),
        ("${{ !startsWith(matrix.os, 'lin') }}", False),
        ("matrix.absent", False),
        ("matrix.absent == ''", True),
        ("contains(matrix.tags.*.name, 'a')", True),
        ("contains(fromJSON('[18, 22]'), matrix.node)", False),
        ("always() && (failure() || matrix.os != 'mac')", True),
        ("needs.a.result == 'success'", None),
        ("needs.a.result && false", False),
        ("hashFiles('a')", None),
        ("matrix.os ==", None),
        ("(" * 2000, None),
        ('$BRANCH =~ /^FIX/i && $BRANCH != "main"', True),
    ],
    ids=lambda value: str(value)[:50],
)
def test_conditions(condition, expected):
    assert holds(condition, CONTEXT) is expected


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        ("a ${{ matrix.absent || 'it''s' }}", "a it's"),
        ("${{ matrix.node == 20 && '--new' || '' }}", "--new"),
        ("${{ format('v{0}', matrix.node) }}", "v20"),
        ("${{ secrets.KEY }} ${{ matrix.os }}", "${{ secrets.KEY }} Linux"),
    ],
)
def test_interpolation(template, expected):
    assert interpolate(template, CONTEXT) == expected
