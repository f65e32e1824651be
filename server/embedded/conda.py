"""Installs conda-forge's Redis into a folder. Run as a program, so that rattler's memory is given back."""

import asyncio
import os
import sys

from rattler import VirtualPackage, install, solve


async def install_redis(folder: str) -> None:
    records = await solve(["conda-forge"], ["redis-server >=7"], virtual_packages=VirtualPackage.detect())
    # Redis finds its libraries relative to itself. The prefix that is patched into them has a length limit.
    await install(records, folder, show_progress=False, alternative_target_prefix="/nonexistent")


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install_redis(sys.argv[1]))
    except Exception as error:  # rattler's errors share no base class
        print(error, file=sys.stderr, flush=True)
        status = 1
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down
