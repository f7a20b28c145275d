"""CodeAgent Eval. The command line is the public interface; every subpackage is internal."""

__version__ = "0.2.0"
__all__ = ["__version__"]
