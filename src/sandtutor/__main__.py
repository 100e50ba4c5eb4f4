from sandtutor.cli import main

main()
