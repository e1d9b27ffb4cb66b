"""What the program's own processes and kernels do not import. A user's kernel is left alone."""

import gc
import sys

# Jsonschema takes seconds to load this grammar if it is installed, for a format that notebooks do not use.
GRAMMAR = "rfc3987_syntax"
# A debugger and completions serve only a person at the keyboard.
NOT_IN_KERNELS = (GRAMMAR, "debugpy", "jedi")
# Importing makes many objects and no garbage, and by default they would all be searched again and again.
OBJECTS_PER_COLLECTION = 50_000
KERNEL_START = (
    f"import gc, runpy, sys; gc.set_threshold({OBJECTS_PER_COLLECTION}); "
    f"sys.modules.update(dict.fromkeys({NOT_IN_KERNELS})); "
    "runpy.run_module('ipykernel_launcher', run_name='__main__', alter_sys=True)"
)


def skip_slow_imports() -> None:
    """Keep this process from importing the grammar, and from collecting garbage so often."""
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    sys.modules.setdefault(GRAMMAR, None)  # type: ignore[arg-type]
