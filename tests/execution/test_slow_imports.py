from ai_scientist_nb.execution.kernel import Kernel


def test_a_kernel_reads_notebooks_without_the_slow_grammar(tmp_path):
    with Kernel(tmp_path) as kernel:
        outcome = kernel.run("import nbformat, sys\nassert 'rfc3987_syntax.syntax_helpers' not in sys.modules")
    assert outcome.failure is None
