from hbench_client.cli import main

main(prog_name="hbench-client")
