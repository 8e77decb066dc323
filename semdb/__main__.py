from semdb.cli import main

main()
