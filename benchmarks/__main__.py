"""Every speed benchmark, one after another. Arguments go to the kernels' benchmark, as in --peer PYTHON.

python -m benchmarks
"""

import subprocess
import sys

for name, arguments in (("audit", []), ("recursions", []), ("frequencies", []), ("kernels", sys.argv[1:])):
    print(f"\n## {name.capitalize()}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
