from firstfault.cli import main

main(prog_name="firstfault")
