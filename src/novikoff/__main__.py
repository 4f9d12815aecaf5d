from novikoff.cli.main import main

main()
