"""What the program's own processes and kernels do not import. A user's kernel is left alone."""

import sys

# Jsonschema takes seconds to load this grammar if it is installed, for a format that notebooks do not use.
GRAMMAR = "rfc3987_syntax"
KERNEL_FLAG = f"--IPKernelApp.exec_lines=__import__('sys').modules.setdefault('{GRAMMAR}', None)"


def skip_slow_imports() -> None:
    """Keep this process from importing the grammar."""
    sys.modules.setdefault(GRAMMAR, None)  # type: ignore[arg-type]
