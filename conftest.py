"""Runs the examples as tests: the ```pycon blocks of Markdown files, and those in docstrings."""

import contextlib
import doctest
import importlib
import io
import re
import tempfile

import pytest

PYCON_BLOCK = re.compile(r"^ *```pycon\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def pytest_collect_file(file_path, parent):
    """Collect the pages and the source files that hold examples."""
    if file_path.suffix == ".md":
        return Page.from_parent(parent, path=file_path)
    is_source = file_path.suffix == ".py" and "src" in file_path.parts
    if is_source and ">>>" in file_path.read_text(encoding="utf-8"):
        return SourceFile.from_parent(parent, path=file_path)
    return None


class Page(pytest.File):
    """A Markdown file, whose blocks run in order as one session."""

    def collect(self):
        """Yield one test, if the page has examples."""
        text = self.path.read_text(encoding="utf-8")
        examples = []
        for block in PYCON_BLOCK.finditer(text):
            for example in doctest.DocTestParser().get_examples(block[1]):
                example.lineno += text.count("\n", 0, block.start(1))
                examples.append(example)
        if examples:
            names = {"__name__": "__main__"}
            session = doctest.DocTest(examples, names, self.name, str(self.path), 0, None)
            yield Examples.from_parent(self, name="examples", examples=session)


class SourceFile(pytest.File):
    """A module. It is imported by name, so that the installed copy is the one tested."""

    def collect(self):
        """Yield a test for each docstring that has examples."""
        source_root = next(folder for folder in self.path.parents if folder.name == "src")
        name = ".".join(self.path.relative_to(source_root).with_suffix("").parts)
        module = importlib.import_module(name.removesuffix(".__init__"))
        for session in doctest.DocTestFinder().find(module):
            if session.examples:
                yield Examples.from_parent(self, name=session.name, examples=session)


class Examples(pytest.Item):
    """One interactive session, run in an empty folder."""

    def __init__(self, *, examples, **node):
        super().__init__(**node)
        self.examples = examples

    def runtest(self):
        """Fail with doctest's account of the first example that gave another output."""
        flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE | doctest.FAIL_FAST
        runner = doctest.DocTestRunner(verbose=False, optionflags=flags)
        account = io.StringIO()
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            outcome = runner.run(self.examples, out=account.write)
        if outcome.failed:
            pytest.fail(account.getvalue(), pytrace=False)

    def reportinfo(self):
        """Say where the examples stand."""
        return self.path, self.examples.lineno or 0, self.name
