""".NET, MSBuild and NuGet."""

from ci_resolver.diagnosis.rules.model import Kind, Rule
from ci_resolver.domain.diagnosis import FailureClass as Class

RULES = (
    Rule(
        "dotnet-sdk-version",
        Class.COMPATIBILITY,
        Kind.ROOT,
        r"error NETSDK1045: |A compatible (?:installed )?\.NET (?:Core )?SDK (?:was not found|for global\.json)|You must install or update \.NET to run|error NU120[12]: ",
        matches=("error NETSDK1045: The current .NET SDK does not support targeting .NET 9.0.",),
        ignores=(".NET SDK: 8.0.100",),
        advice="Install the .NET version that the project targets.",
    ),
    Rule(
        "msbuild-part-missing",
        Class.MISSING_CAPABILITY,
        Kind.CAUSE,
        r"error (?P<code>MSB3644|MSB8020|MSB8036|NETSDK1147): ",
        matches=("error MSB3644: The reference assemblies for .NETFramework,Version=v4.5 were not found.",),
        ignores=("warning MSB3277: Found conflicts",),
    ),
    Rule(
        "nuget-error",
        Class.DEPENDENCY,
        Kind.CAUSE,
        r"error (?P<code>NU1\d{3}): |error : Unable to load the service index|^Unable to find version '.*' of package",
        matches=("Cart.csproj : error NU1101: Unable to find package Shop.",),
        ignores=("Cart.csproj : warning NU1603: an approximate match was resolved",),
    ),
    Rule(
        "dotnet-style",
        Class.LINT,
        Kind.CAUSE,
        r"(?P<path>[^\s(]+)\((?P<line>\d+),\d+\): error (?P<code>(?:SA|CA|IDE|RCS|S)\d+|WHITESPACE|FINALNEWLINE|IMPORTS|ENDOFLINE|CHARSET): ",
        matches=("Cart.cs(7,1): error WHITESPACE: Fix whitespace formatting.",),
        ignores=("Cart.cs(7,1): error CS1002: ; expected",),
    ),
    Rule(
        "msbuild-error",
        Class.BUILD,
        Kind.CAUSE,
        r"(?:(?P<path>[^\s(>]+)\((?P<line>\d+)(?:,\d+)*\) ?: )?(?:fatal )?\berror (?P<code>(?:CS|FS|BC|C|MSB|NETSDK|RZ|NU5|RC|xUnit)\d{3,4}): ",
        matches=(
            "Cart.cs(7,1): error CS1002: ; expected [Cart.csproj]",
            "cart.cpp(7): fatal error C1083: Cannot open include file: 'cart.h'",
        ),
        ignores=("Cart.cs(7,1): warning CS0168: unused",),
    ),
    Rule(
        "msbuild-failed",
        Class.BUILD,
        Kind.SUMMARY,
        r"^\s*Build FAILED\.|^\s+[1-9]\d* Error\(s\)|^Build failed with \d+ error",
        matches=("Build FAILED.",),
        ignores=("    0 Error(s)",),
    ),
    Rule(
        "dotnet-test-failed",
        Class.TEST,
        Kind.SUBJECT,
        r"^(?:\s*(?:Failed|X|failed) +|\[xUnit\.net [\d:.]+\] +|\d+\) (?:Failed|Error) : |\s{4})(?P<test>[A-Z]\w*[._][\w.+]+(?:\(.*\))?)(?: \[(?:FAIL|[<\d][\w .]*)\]| \(\d[\w ]*s\))$|^\s+Failed \w+ \[[<\d][\w .]*\]$|^\d+\) (?:Failed|Error) : \S|^Failed {3}\S+$",
        matches=("  Failed Shop.CartTests.Total [12 ms]", "[xUnit.net 00:00:01.20]     Shop.CartTests.Total [FAIL]"),
        ignores=("  Passed Shop.CartTests.Total [12 ms]",),
    ),
    Rule(
        "dotnet-assertion",
        Class.TEST,
        Kind.CAUSE,
        r"^\s*Assert\.\w+(?:\(\) Failure| failed\.)|^\s+But was: |The active test run was aborted|^\s*Shouldly\.ShouldAssertException",
        matches=("   Assert.Equal() Failure: Values differ",),
        ignores=("Assert.Equal(4, total);",),
    ),
    Rule(
        "dotnet-tests-failed",
        Class.TEST,
        Kind.SUMMARY,
        r"^Failed! +- Failed: |^Test Run (?:Failed|Aborted)\.|^\s*Overall result: Failed",
        matches=("Failed!  - Failed:     1, Passed:     2",),
        ignores=("Passed!  - Failed:     0, Passed:     3",),
    ),
    Rule(
        "dotnet-passed",
        Class.UNKNOWN,
        Kind.SUCCESS,
        r"^Passed! +- Failed: +0|^Test Run Successful\.|^Build succeeded\.|^\s+0 Error\(s\)",
        matches=("Passed!  - Failed:     0, Passed:     3",),
        ignores=("    10 Error(s)",),
    ),
)
