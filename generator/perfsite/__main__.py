from perfsite.cli import main

main()
