def attempts(result):
    return [(attempt["name"], attempt["outcome"]) for attempt in result["attempts"]]


def fix(repo, *recipes):
    """Resolves the Change, which these recipes must be enough for."""
    result = repo.resolve("--apply")
    expected = ("CHANGED", [(recipe, "verified") for recipe in recipes])
    assert (result["verdict"], attempts(result)) == expected, (result["attempts"], result["failures"])
    return result


def refusal(repo):
    """Resolves the Change, and gives the reason for which its one attempt was thrown away."""
    result = repo.resolve("--apply")
    assert (result["fix"], result["gate"]["satisfied"], repo.git("status", "--porcelain")) == (None, False, "")
    assert [outcome for _, outcome in attempts(result)] == ["rejected"], (result["attempts"], result["failures"])
    return result["attempts"][0]["detail"]
