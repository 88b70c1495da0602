import pytest

from support.stock import every_stock_request, stock_bundle

SELECTOR = {"--system-node-selector"}


@pytest.mark.slow
def test_every_stock_recipe_bundles_with_no_warning_or_names_the_flag_that_it_needs(tmp_path):
    complaints = {}
    for name, flags in every_stock_request():
        result, needed = stock_bundle(tmp_path / name, flags)
        lines = [line for line in result.err.splitlines() if line.startswith(("warning", "error"))]
        lines += sorted(needed - {"--repo"} - (SELECTOR if "slurm" in flags else set()))
        for line in lines:
            complaints.setdefault(line, []).append(name)

    assert not complaints, "\n".join(f"{line} ({names[0]})" for line, names in complaints.items())
