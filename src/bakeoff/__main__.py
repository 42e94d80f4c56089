from bakeoff.command import main

main()
