from fourmc.cli.main import main

main()
