from recsys_cli.cli import main

main(prog_name="recsys")
