from motorpool_cli import main

main(prog_name="motorpool")
