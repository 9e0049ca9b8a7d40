import subprocess
import sys

import polars as pl
import pytest

import fedmine
from fedmine import FedmineError, Source
from tests.api.views import counts, everything


def loaded_by(code):
    script = f"import sys\ntry:\n {code}\nfinally:\n print(*sys.modules, file=sys.stderr)"
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    return set(done.stderr.split())


@pytest.mark.parametrize(
    "code",
    [
        "import fedmine; fedmine.Source('a.csv'), fedmine.FedmineError",
        "import fedmine.cli; fedmine.cli.main(['simulate', '--help'])",
    ],
)
def test_import_and_help_load_no_engine(code):
    modules = loaded_by(code)
    assert "fedmine" in modules
    assert not modules & {"numba", "numpy", "polars", "grpc", "networkx", "cryptography"}


def test_mining_alone_loads_only_what_it_needs():
    modules = loaded_by("import fedmine; fedmine.mine([['a', 'b']], min_count=1).itemsets")
    assert "numba" in modules
    assert not modules & {"cryptography", "grpc", "networkx", "rich", "typer"}


def test_the_command_mines_a_file_without_scipy_matrices(tmp_path):
    (path := tmp_path / "baskets.txt").write_text("a,b\na,c\na,b,c\n")
    arguments = ["fedmine", "mine", str(path), "--min-count", "2", "--out", str(tmp_path / "out")]
    modules = loaded_by(f"import fedmine.cli; sys.argv = {arguments}; fedmine.cli.main()")
    assert "numba" in modules and not modules & {"scipy.sparse", "scipy.linalg"}


def test_every_public_name_resolves():
    assert [getattr(fedmine, name).__name__ for name in fedmine.__all__] == fedmine.__all__
    assert set(fedmine.__all__) <= set(dir(fedmine))
    assert not hasattr(fedmine, "mien")


@pytest.mark.parametrize("support", [0, 2.0])
def test_a_support_out_of_range_names_the_range(run, support):
    with pytest.raises(FedmineError, match=r"min_support must be in the range \(0, 1\]"):
        run([["a"]], min_support=support)


@pytest.mark.parametrize(("typo", "meant"), [("min_suport", "min_support"), ("keys", "key")])
def test_a_misspelt_option_gets_a_hint(run, typo, meant):
    with pytest.raises(FedmineError, match=f"no option {typo}; did you mean {meant}"):
        run([["a"]], **{typo: 1})


def test_source_keywords_reach_every_input_but_yield_to_a_source():
    clinic = pl.DataFrame({"who": ["p", "q"], "what": ["a", "a"]})
    lab = Source(pl.DataFrame({"who": ["p", "q"], "test": ["b", "b"]}), item="test")
    options = {"key": "who", "item": "what", "min_count": 2}
    result = fedmine.simulate({"clinic": clinic, "lab": lab}, **options)
    assert counts(result) == {frozenset("a"): 2, frozenset("b"): 2, frozenset("ab"): 2}
    assert (result.records, result.sites) == (2, ("clinic", "lab"))
    assert everything(result) == everything(fedmine.mine([clinic, lab], **options))


def test_warnings_name_the_site_and_point_at_the_caller(tmp_path):
    blank = pl.DataFrame({"who": ["p", None], "what": ["a", "b"]})
    with pytest.warns(fedmine.DataWarning, match="^lab: .*blank") as caught:
        result = fedmine.simulate(
            {"clinic": blank[:1], "lab": blank}, key="who", item="what", blank_keys="drop"
        )
    assert [warning.filename for warning in caught] == [__file__] * 2
    assert result.warnings == tuple(str(warning.message) for warning in caught)
    assert result.warnings[1].startswith("some site set blank_keys")
    assert fedmine.load(result.save(tmp_path / "out")).warnings == result.warnings


def test_an_unreadable_input_names_its_site(tmp_path):
    with pytest.raises(FedmineError, match=r"^lab: .*gone\.csv"):
        fedmine.simulate({"clinic": [["a"]], "lab": tmp_path / "gone.csv"})


def test_progress_is_silent_unless_asked_for(run, baskets, capsys):
    run(baskets)
    capsys.readouterr()  # a first run may tell that it compiles
    run(baskets)
    assert capsys.readouterr() == ("", "")
    run(baskets, progress=True)
    out, err = capsys.readouterr()
    assert not out
    assert "read 120 records with 10 items" in err


def test_a_program_that_runs_a_command_keeps_its_own_heap_and_imports(monkeypatch, cli):
    changed = []
    for setting in ("share_one_heap", "start_quickly"):
        monkeypatch.setattr(f"fedmine.process.{setting}", lambda: changed.append(True))
    assert "fedmine" in cli("--version").out and not changed


def test_a_command_loads_no_other_command_and_no_extras_of_numba(tmp_path):
    (tmp_path / "a.csv").write_text("a,b\na,b,c\n")
    arguments = ["fedmine", "mine", str(tmp_path / "a.csv"), "--quiet"]
    modules = loaded_by(f"import sys, fedmine.cli; sys.argv = {arguments}; fedmine.cli.main()")
    assert "fedmine.outputs.terminal" in modules
    assert not modules & {"cffi", "scipy.linalg", "fedmine.cli.commands.site"}
