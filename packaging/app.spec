"""The PyInstaller recipe for every platform. `dev.py bundle` runs it, once it has made the icons and the notices."""

import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.utils.hooks import copy_metadata

sys.path.insert(0, SPECPATH)  # noqa: F821 (PyInstaller defines it)
from bundling import NAME, ROOT, TITLE, VERSION
from bundling.dependencies import development_modules, shipped
from bundling.icons import ICNS, ICO
from bundling.notices import NOTICES
from bundling.shiboken import compiled_support


def files_in(folder):
    return sorted(each for each in folder.rglob("*") if each.is_file() and "__pycache__" not in each.parts)


def modules(files, root):
    """By file, because PyInstaller's own search imports each package, and misses folders with no __init__.py."""
    names = (".".join(each.relative_to(root).with_suffix("").parts) for each in files if each.suffix == ".py")
    return [name.removesuffix(".__init__") for name in names]


def packages_loaded_by(module):
    program = f"import sys, {module}; print(*sys.modules)"
    names = subprocess.check_output([sys.executable, "-c", program], cwd=ROOT, text=True).split()
    return {name.partition(".")[0] for name in names}


litellm = Path(find_spec("litellm").origin).parent
# Its proxy server is not used. The few modules of it that the client imports are found anyway.
litellm_files = [each for each in files_in(litellm) if not each.is_relative_to(litellm / "proxy")]

hidden_imports = [
    # Commands, pages and rubrics are imported by name when they are first used.
    *modules(files_in(ROOT / "codeagent_eval"), ROOT),
    # So are the grammars.
    *(name.replace("-", "_") for name in shipped() if name.startswith("tree-sitter-")),
    # So are litellm's providers, and its native module imports more from Rust.
    *modules(litellm_files, litellm.parent),
    # tiktoken looks for its encodings in this namespace package.
    "tiktoken_ext.openai_public",
]

data = [
    # As in the wheel. The .py files among them are read as text, and sent into the sandbox.
    *((each, "codeagent_eval" / each.parent.relative_to(ROOT)) for each in files_in(ROOT / "resources")),
    # The price table, which core/pricing/prices.py reads too, tokenizers, and the tables of providers.
    *(
        (each, each.parent.relative_to(litellm.parent))
        for each in litellm_files
        if each.suffix not in (".py", ".pyi", ".so", ".pyd", ".md")
    ),
    # These read their own version when they are imported.
    *(each for name in ("litellm", "e2b", "connectrpc") for each in copy_metadata(name)),
    # For a quicker start. It has been tried only on Linux.
    *(compiled_support() if sys.platform == "linux" else []),
    (ROOT / "LICENSE", "."),
    (NOTICES, "."),
]

excluded_modules = [
    *development_modules(),
    # Only downloads from Hugging Face, which the app turns off.
    "hf_xet",
    # For PyPy. CPython uses the C backend beside it.
    "zstandard._cffi",
    "zstandard.backend_cffi",
    # Only pyqtgraph's loader of Designer files and its test helpers want these.
    "PySide6.QtUiTools",
    "PySide6.QtTest",
    # Nothing here is interactive in a terminal or draws with Tk, and each would need another system library.
    "readline",
    "curses",
    "tkinter",
]

excluded_files = [
    # The on-screen keyboard and the PDF reader need parts of Qt that are not installed, and bring in all of QML.
    # The other input methods stay, as do Wayland and the desktop portal.
    r"PySide6/.*(virtualkeyboard|qpdf)|Qt6?(Qml|Quick|Pdf|VirtualKeyboard)",
    # For devices with no desktop.
    r"/plugins/(egldeviceintegrations|generic)/|/platforms/libq(eglfs|linuxfb|minimalegl|vkkhrdisplay|vnc)|Qt6EglFS",
    # Qt's networking serves only the socket between two launches.
    r"/plugins/(tls|networkinformation)/",
    # The app draws SVG and PNG, and never an image from a session.
    r"/plugins/imageformats/(?!(lib)?qsvg)",
    # Qt's own words, in languages that the app does not speak.
    r"PySide6/.*translations/(?!qtbase_zh_CN)",
    # AWS has some 400 services. litellm calls those for models, and those that hand out credentials.
    r"^botocore/data/(?!bedrock|sagemaker-runtime|sts|sso|signin)[^/]+/",
]

# Each run-time hook runs at the start of every process, the command line's and the children's too.
excluded_hooks = [
    # Only a child process needs it, and start.py imports it then.
    "pyi_rth_multiprocessing",
    # Nothing reads its own source.
    "pyi_rth_inspect",
    # Nothing uses pyqtgraph's remote processes.
    "pyi_rth_pyqtgraph_multiprocess",
    # It loads Qt, and sets variables that the programs which the app starts would inherit. PySide6 finds its plugins
    # without it, which has been tried only on Linux.
    *(["pyi_rth_pyside6"] if sys.platform == "linux" else []),
]


def kept(entries):
    unwanted = re.compile("|".join(excluded_files), re.IGNORECASE)
    return [each for each in entries if not unwanted.search(Path(each[0]).as_posix())]


analysis = Analysis(
    [str(ROOT / "packaging" / "bundling" / "start.py")],
    pathex=[str(ROOT)],
    hiddenimports=hidden_imports,
    datas=[(str(source), str(folder)) for source, folder in data],
    excludes=excluded_modules,
    # Outside the archive, or the first paint would wait some 25 ms for them to be decompressed.
    module_collection_mode=dict.fromkeys(packages_loaded_by("codeagent_eval.ui.app.launch"), "pyc"),
)
if sys.platform == "linux":
    # The .deb depends on them instead. They then get security updates, and suit the system's graphics drivers.
    analysis.exclude_system_libraries()
child_hook = [(name, path, "PYMODULE") for name, path, _ in analysis.scripts if name == "pyi_rth_multiprocessing"]
archive = PYZ(analysis.pure, child_hook)
scripts = [each for each in analysis.scripts if each[0] not in excluded_hooks]


def program(name, console):
    icon = str(ICO) if sys.platform == "win32" else None
    return EXE(archive, scripts, exclude_binaries=True, name=name, console=console, icon=icon, upx=False)


# On Windows, one program cannot both open without a console and print to one.
programs = [program(TITLE, False), program(NAME, True)] if sys.platform == "win32" else [program(NAME, False)]
folder = COLLECT(*programs, kept(analysis.binaries), kept(analysis.datas), name=NAME, upx=False)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{TITLE}.app",
        icon=str(ICNS),
        bundle_identifier=f"app.{NAME}",
        version=VERSION,
        # The oldest system is the one that Qt's wheels allow. The languages let native dialogs follow the app's.
        info_plist={"LSMinimumSystemVersion": "14.0", "CFBundleLocalizations": ["en", "zh-Hans"]},
    )
