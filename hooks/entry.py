"""Started by run.sh as `python -I -S`. Python compiles a script anew each time, so all else is in the package."""

import gc
import os
import sys

try:
    gc.disable()  # a hook ends before collecting would gain anything
    sys.path.insert(0, os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "src"))
    from agent_retro.hooks.main import main

    main()
finally:
    os._exit(0)
