from ci_resolver.guard.languages.java import LANGUAGE as JAVA

LANGUAGE = JAVA._replace(
    grammars={".kt": "kotlin"},
    discovered=r"(?:^|/)(?:Test[^/]*|[^/]*(?:Tests?|IT|Spec))\.kt$",
    comments=("line_comment", "multiline_comment"),
    functions=("function_declaration",),
    closures=("lambda_literal",),
    markers=("annotation",),
    calls=("call_expression", "infix_expression"),
    assert_statements=(),
    conditionals=("if_expression",),
    loops=("for_statement", "while_statement"),
    catches=("catch_block",),
    definitions=("property_declaration",),
    tables=("collection_literal",),
    returns=("jump_expression",),
    test_call=r"""x?(?:test|it|should|scenario)\("|"[^"\n]+"(?:\.config\(.*\))? *\{""",
    suite_call=r"""x?(?:describe|context|feature|given)\(\"""",
    assertion=r"(?:\w+\.)?(?:assert\w*|(?:co)?[vV]erify\w*|shouldThrow\w*|expectThat) *[(<{]",
    fluent_assertion=r"[ .]should[A-Z]\w*",
    skip_marker=JAVA.skip_marker + r'|^x(?:test|it|should|describe|context)\b|^(?:\w+\()?"!',
    focus_marker=r'^(?:\w+\()?"f:',
)
