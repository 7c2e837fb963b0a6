import re
from pathlib import Path

import fewnodes

PACKAGE = Path(fewnodes.__file__).parent
SOURCES = {path.relative_to(PACKAGE): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
ORDER = [
    "errors",
    "criteria",
    "network",
    "data",
    "training",
    "selection",
    "models",
    "replication",
    "plots",
    "notebook",
    "reports",
    "replicate",
    "cli",
    "__main__",
    "__init__",
]


def test_imports_run_one_way():
    for path, source in SOURCES.items():
        own = ORDER.index(path.parts[0].removesuffix(".py"))
        for imported in re.findall(r"(?:from|import) fewnodes(?:\.| import )(\w+)", source):
            assert ORDER.index(imported) <= own, f"{path} imports {imported}"


def test_pydoe2_and_deap_each_have_one_importer():
    for library, home in {"pyDOE2": "arrays.py", "deap": "ga.py"}.items():
        assert [p.name for p, source in SOURCES.items() if f"from {library} " in source] == [home]


def test_every_public_name_loads():
    assert [getattr(fewnodes, name).__name__ for name in fewnodes.__all__] == fewnodes.__all__
