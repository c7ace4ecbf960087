"""The packages that only some jobs need. pyproject.toml lists each as an extra."""

from importlib import import_module

from connective.errors import TsunagiError

# For each extra, the module that it brings and the package that holds that module.
EXTRAS = {
    "lsp": ("pygls", "pygls"),
    "parquet": ("pyarrow", "pyarrow"),
    "research": ("sklearn", "scikit-learn"),
    "unidic": ("unidic_lite", "unidic-lite"),
}


def require_extra(extra: str, needed_by: str) -> None:
    module, package = EXTRAS[extra]
    try:
        import_module(module)
    except ImportError as error:
        command = f"pip install 'tsunagi[{extra}]'"
        raise TsunagiError(
            f"{needed_by} needs {package}. In Tsunagi's environment (.venv), run: {command}",
            f"{needed_by} には {package} が必要です。"
            f"Tsunagi の環境（.venv）で次を実行してください: {command}",
        ) from error
