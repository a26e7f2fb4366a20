"""The project's checks. `nox --list` names them, and docs/releasing.md says more."""

import os
import re
import shutil
import tempfile
import venv
from pathlib import Path

import nox

nox.needs_version = ">=2025.2.9"
nox.options.default_venv_backend = "uv|virtualenv"
nox.options.sessions = ["tests", "lint", "types", "build"]

PACKAGES = sorted(project.parent.name for project in Path("packages").glob("*/pyproject.toml"))
SIBLING_PATH = re.compile(r" @ \{root:parent:uri\}/([\w-]+)")
BUILD_LEFTOVERS = shutil.ignore_patterns(".*", "__pycache__", "dist")

each_package = nox.parametrize("package", PACKAGES, ids=PACKAGES)


@nox.session
@each_package
def tests(session: nox.Session, package: str) -> None:
    """Test a package in an environment that holds only it and what it declares."""
    session.install(f"./packages/{package}[test]")
    run_tests(session, package)


@nox.session(venv_backend="uv", python="3.11")
@each_package
def oldest(session: nox.Session, package: str) -> None:
    """Test a package with the oldest dependencies that it allows."""
    session.install("--resolution=lowest-direct", f"./packages/{package}[test]")
    # Old libraries call what the latest releases of their own dependencies deprecate.
    # And old LightGBM warns of feature names that it made up itself.
    run_tests(session, package, "-Wignore::DeprecationWarning", "-Wignore:X does not have valid")


@nox.session
@nox.parametrize("package", [nox.param(name, id=name) for name in ("cascade-core", "gp-features")])
def bounds(session: nox.Session, package: str) -> None:
    """Test a package's kernels with numba's bounds checks on."""
    session.install(f"./packages/{package}[test]")
    session.env.update(NUMBA_BOUNDSCHECK="1")
    run_tests(session, package)


@nox.session
def lint(session: nox.Session) -> None:
    """Check the style, and which package imports which."""
    session.install("ruff~=0.17.8", "import-linter~=2.18")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    sources = os.pathsep.join(f"packages/{package}/src" for package in PACKAGES)
    session.run("lint-imports", "--no-cache", env={"PYTHONPATH": sources})


@nox.session
def types(session: nox.Session) -> None:
    """Check the sources with mypy, strictly."""
    session.install("mypy~=2.5.0", "./packages/df-models[onnx]")
    session.run("mypy")


@nox.session
def build(session: nox.Session) -> None:
    """Build every package's sdist and wheel, or the named packages', into an emptied dist/."""
    session.install("build", "hatchling")
    shutil.rmtree("dist", ignore_errors=True)
    for package in session.posargs or PACKAGES:
        build_release(session, Path("packages", package), Path("dist"))


@nox.session
def reference(session: nox.Session) -> None:
    """Build the API reference from the docstrings, into build/reference/."""
    session.install("pdoc", "./packages/df-models")
    modules = [package.replace("-", "_") for package in PACKAGES]
    # pdoc does not see df_models' lazy names until they are loaded.
    pdoc = ["python", "-c", "from df_models import *; from pdoc.__main__ import cli; cli()"]
    session.run(*pdoc, "--docformat=numpy", "-o", "build/reference", *modules, "df_models.plots")


@nox.session(venv_backend="venv")
def installs(session: nox.Session) -> None:
    """Install the last commit with pip by every documented route, each in a new environment."""
    session.install("build", "hatchling")
    with tempfile.TemporaryDirectory() as folder:
        scratch, repository = Path(folder), Path.cwd()
        checkout, dist = scratch / "a checkout", scratch / "dist"
        session.run("git", "clone", "--quiet", repository, checkout, external=True)
        forbid_index(session, checkout, scratch / "dependencies")
        with session.chdir(scratch):
            for source in (checkout, f"git+{checkout.as_uri()}"):
                session.run(pip_install(session, [source]) / "dforest", "demo", external=True)

            for pair in zip(PACKAGES, PACKAGES[1:] + PACKAGES[:1], strict=True):
                programs = pip_install(session, *([checkout / "packages" / name] for name in pair))
                imports = "import " + ", ".join(name.replace("-", "_") for name in pair)
                session.run(programs / "python", "-c", imports, external=True)

            for package in PACKAGES:
                build_release(session, checkout / "packages" / package, dist)
            shutil.rmtree(checkout)
            programs = pip_install(session, sorted(dist.glob("*.whl")))
            session.run(programs / "dforest", "demo", external=True)


def run_tests(session: nox.Session, package: str, *options: str) -> None:
    """Run a package's tests and examples. The manual needs every package, as df-models does."""
    manual = ["README.md", "docs"] if package == "df-models" else []
    session.run("pytest", f"packages/{package}", *manual, *options, *session.posargs)


def build_release(session: nox.Session, package: Path, output: Path) -> None:
    """Build a copy of a package that names its siblings by version, since their paths will go."""

    def version_range(sibling: re.Match[str]) -> str:
        project = nox.project.load_toml(package.parent / sibling[1] / "pyproject.toml")
        return f"~={project['project']['version']}"

    with tempfile.TemporaryDirectory() as copy:
        shutil.copytree(package, copy, dirs_exist_ok=True, ignore=BUILD_LEFTOVERS)
        project = Path(copy, "pyproject.toml")
        project.write_text(SIBLING_PATH.sub(version_range, project.read_text("utf-8")), "utf-8")
        session.run("python", "-m", "build", "--no-isolation", "-o", output, copy, silent=True)


def forbid_index(session: nox.Session, checkout: Path, wheelhouse: Path) -> None:
    """Leave pip only the third-party wheels, so that looking a sibling up by name fails."""
    session.run("pip", "wheel", "--quiet", "--wheel-dir", wheelhouse, checkout, "hatchling")
    for ours in wheelhouse.glob("df_*"):
        ours.unlink()
    session.env.update(PIP_NO_INDEX="1", PIP_FIND_LINKS=wheelhouse.as_uri())


def pip_install(session: nox.Session, *commands: list[Path | str]) -> Path:
    """Run `pip install` for each list in one new environment; return its folder of programs."""
    environment = Path("environment").resolve()
    venv.create(environment, clear=True, symlinks=True, with_pip=True)
    pip = environment / "bin" / "pip"
    for sources in commands:
        session.run(pip, "install", "--quiet", "--no-compile", *sources, external=True)
        session.run(pip, "check", external=True)
    return pip.parent
