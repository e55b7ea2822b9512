"""A repository's `[[recipes]]`."""

from dataclasses import replace

import pytest
from pydantic import ValidationError

from ci_resolver.domain.recipes import Recipe, RecipeOrder, Surroundings
from ci_resolver.ledger.codec import decode, encode
from ci_resolver.recipes.applying import propose
from ci_resolver.recipes.catalogue import RECIPES
from ci_resolver.settings.recipes import RecipeSettings
from ci_resolver.settings.schema import SandboxSettings
from ci_resolver.workspace.checkout import Checkout
from ci_resolver.workspace.workspaces import Workspaces


def own(**fields):
    table = {"id": "generate", "checks": ["build"], "paths": ["gen/"], "run": "make generate"} | fields
    return RecipeSettings.model_validate(table).as_recipe("ci-resolver.toml")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"checks": []}, "needs a trigger"),
        ({"paths": []}, "needs `paths`"),
        ({"paths": ["!gen/", "# gen"]}, "needs `paths`"),
        ({"paths": ["../gen"]}, "inside the repository"),
        ({"directory": "/etc"}, "inside the repository"),
        ({"pattern": "(?<=a)b"}, "is not valid RE2"),
        ({"pattern": "a|"}, "matches an empty line"),
        ({"run": "npx jest --ci \\\n -u"}, "updates snapshots"),
        ({"run": "npm test -- --updateSnapshot"}, "updates snapshots"),
        ({"run": "pytest --snapshot-update"}, "updates snapshots"),
        ({"run": "cargo insta test --accept"}, "updates snapshots"),
        ({"run": "go test ./... -update"}, "updates snapshots"),
        ({"run": "ruff check --add-noqa"}, "adds suppressions"),
        ({"run": "eslint --suppress-all"}, "adds suppressions"),
    ],
)
def test_a_bad_recipe_is_refused(fields, message):
    with pytest.raises(ValidationError, match=message):
        own(**fields)


@pytest.mark.parametrize("run", ["python -u gen.py", "jest && sort -u a > b", "./update-docs --suppress-output"])
def test_a_command_that_only_looks_alike_is_accepted(run):
    assert own(run=run).command == run


def test_the_digest_follows_the_content_and_not_where_it_is_kept():
    assert own().digest == replace(own(), origin="other.toml").digest != own(run="make all").digest


def test_every_recipe_can_be_stored_and_described():
    recipes = [*RECIPES, own(pattern="stale")]
    assert [decode(Recipe, encode(recipe)) for recipe in recipes] == recipes
    assert len({recipe.id for recipe in recipes}) == len(recipes)
    assert all(recipe.trigger and recipe.scope and recipe.command for recipe in recipes)
    assert recipes[-1].trigger == "check build, and error matching stale"


def carry_out(repo, *recipes, surroundings=None):
    head = repo.commit({"gen/old.txt": "old\n", "a.txt": "a\n", ".gitignore": "*.log\n"})
    orders = [RecipeOrder(recipe.id, recipe.paths, surroundings=surroundings or Surroundings()) for recipe in recipes]
    with Workspaces(Checkout(repo.root), SandboxSettings(), tracked=(), changed=(), caches=repo.scratch) as workspaces:
        return propose(workspaces, head, orders, recipes)


def test_it_may_add_and_delete_files_and_what_the_setup_changed_is_left_out(repo):
    recipe = own(run='rm old.txt; echo "$WORD" | cat ../a.txt - > new.txt; touch ../run.log', directory="gen")
    proposal = carry_out(repo, recipe, surroundings=Surroundings(variables=("WORD=c",), setup="echo b > a.txt"))
    assert proposal.paths == ("gen/new.txt", "gen/old.txt")
    assert repo.git("show", f"{proposal.commit}:gen/new.txt") == "b\nc"


@pytest.mark.parametrize(
    ("fields", "outcome", "detail"),
    [
        ({"run": "echo x | tee gen/old.txt a.txt"}, "rejected", "it changed a.txt, which is outside its scope"),
        ({"run": "touch gen/new.txt b.txt"}, "rejected", "it changed b.txt, which is outside its scope"),
        ({"run": "touch gen/a.snap"}, "rejected", "it changed the snapshot gen/a.snap"),
        ({"run": "echo '# noqa' > gen/a.py"}, "rejected", "it added a suppression to gen/a.py"),
        ({"run": "touch gen/half.txt; echo broke; false"}, "failed", "broke"),
        ({"run": "touch gen/half.txt; sleep 60", "timeout": 0.2}, "failed", "it did not end within 0.2 s"),
    ],
)
def test_what_is_thrown_away_does_not_reach_the_next_recipe(repo, fields, outcome, detail):
    proposal = carry_out(repo, own(**fields), own(id="list", run="ls gen > gen/list.txt"))
    assert [(attempt.outcome, attempt.detail) for attempt in proposal.attempts] == [(outcome, detail), ("proposed", "")]
    assert proposal.paths == ("gen/list.txt",)
    assert repo.git("show", f"{proposal.commit}:gen/list.txt").split() == ["list.txt", "old.txt"]
