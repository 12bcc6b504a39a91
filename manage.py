#!/usr/bin/env python
from hbench_site.cli import main

if __name__ == "__main__":
    main()
