from retold.cli.app import main

main()
