from lenet5.commands import main

main(prog_name="lenet5")
