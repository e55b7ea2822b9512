from ci_resolver.cli import main

main()
