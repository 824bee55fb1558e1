from podfit.cli import main

main()
