from edge_runtime.commands import main

main(prog_name="lenet5")
