from docmill.cli import main

main(prog_name="docmill")
