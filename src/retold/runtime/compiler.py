"""Numba's compiler, without the steps that kernels do not need. That shortens a first run.

Numba optimises every function three times and makes machine code for it, and then does so again
in each caller that inlines it. Here a kernel is optimised once, together with its inner kernels.
This builds on private methods of Numba's code library, which is why Numba has an upper bound.
"""

from typing import Any

from llvmlite import binding as llvm
from numba.core import codegen, compiler, compiler_machinery

# Kernels have no `with`, closures, array expressions or unrolled tuples.
_UNUSED_PASSES = {
    "WithLifting",
    "InlineClosureLikes",
    "MakeFunctionToJitFunction",
    "InlineInlinables",
    "FindLiterallyCalls",
    "LiteralUnroll",
    "LiteralPropagationSubPipelinePass",
    "DeadBranchPrune",
    "NopythonRewrites",
}


class _KernelLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """The code of a kernel that Python calls."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _InlinedLibrary(_KernelLibrary):
    """The code of an inner kernel. Its callers link it as it is, and it gets no machine code."""

    def _optimize_final_module(self) -> None:
        module = self._final_module
        for function in module.functions:
            if not function.is_declaration:
                function.linkage = "linkonce_odr"
        self._shared_module = module.clone()
        passes = llvm.create_new_module_pass_manager()
        passes.add_global_dead_code_eliminate_pass()
        passes.run(module, self._codegen._pass_builder())


class Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    """For the `pipeline_class` of `numba.njit`."""

    def define_pipelines(self) -> list[Any]:
        state = self.state
        library = _InlinedLibrary if state.flags.no_cpython_wrapper else _KernelLibrary
        state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        usual = compiler.DefaultPassBuilder.define_nopython_pipeline(state).passes
        pipeline = compiler_machinery.PassManager("kernel")
        pipeline.passes = [step for step in usual if step[0].__name__ not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]
