import shutil
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aicr.bundles.deployers.helm import HELM
from aicr.bundles.deployers.shared import readme, template_files
from aicr.bundles.stack.model import LiteralChart
from aicr.clients import programs
from aicr.core.charts import RemoteChart
from aicr.core.errors import Problem
from support.charts import component, release, stack, write_bundle
from support.cluster import BASH

AWKWARD = "a b'\";$(echo x)`echo y`${HOME}\\ {{ z }} \u2019\n@LIBRARY@\n"
SCRIPTS = ("deploy.sh", "undeploy.sh", "001-app/install.sh")
LOCAL = LiteralChart("")


@pytest.fixture
def awkward(tmp_path):
    chart = RemoteChart(f"oci://example.com/{AWKWARD}/", "app", AWKWARD)
    app = release("app", chart, owns_crds=True, foreign_crd_subcharts=(AWKWARD,))
    post = release("app-post", LOCAL, component="app", role="post", needs=("app",))
    components = [component("app", required_at_install=((AWKWARD,),))]
    return write_bundle(stack(app, post, components=components), tmp_path)


def test_the_layout():
    rendered = HELM.render(
        stack(
            release("app-pre", LOCAL, component="app", role="pre"),
            release("app", RemoteChart("https://example.com", "chart", "1.10")),
        ),
        HELM.options(),
    )

    assert sorted(rendered.files) == [
        "001-app-pre/.helmignore",
        "001-app-pre/Chart.yaml",
        "001-app-pre/cluster-values.yaml",
        "001-app-pre/install.sh",
        "001-app-pre/templates/manifest.yaml",
        "001-app-pre/values.yaml",
        "002-app/cluster-values.yaml",
        "002-app/install.sh",
        "002-app/upstream.env",
        "002-app/values.yaml",
        "README.md",
        "deploy.sh",
        "lib.sh",
        "undeploy.sh",
    ]
    assert rendered.files["002-app/upstream.env"] == (
        "CHART='chart'\nREPO='https://example.com'\nVERSION='1.10'\n"
    )


@pytest.mark.slow
def test_scripts_are_clean_under_shellcheck(awkward):
    scripts = sorted(awkward.rglob("*.sh"))

    result = subprocess.run([programs.pinned("shellcheck"), *scripts], capture_output=True)

    assert (len(scripts), result.stdout.decode(), result.returncode) == (5, "", 0)


def test_a_chart_reference_arrives_as_it_was_written(awkward):
    show = '. ./upstream.env; printf "%s|" "$CHART" "$REPO" "$VERSION"'

    shown = subprocess.check_output([BASH, "-c", show], cwd=awkward / "001-app", text=True)

    assert shown == f"oci://example.com/{AWKWARD}/app||{AWKWARD}|"


@settings(max_examples=40)
@given(st.lists(st.text(st.sampled_from("a '\"\\$`(){};#*!~\n\té")), min_size=1))
def test_bash_reads_back_any_setting(words):
    script = template_files.assignments({"WORDS": words}) + 'printf "%s|" "${WORDS[@]}"'

    assert subprocess.check_output([BASH, "-c", script]).decode() == "|".join(words) + "|"


@pytest.mark.parametrize("script", SCRIPTS)
def test_help_works_and_a_bad_argument_fails(awkward, script):
    def run(*arguments):
        return subprocess.run([BASH, awkward / script, *arguments], capture_output=True, text=True)

    number = "--timeout" if script == "undeploy.sh" else "--retries"
    assert (run("--help").returncode, run("--help").stdout[:6]) == (0, "Usage:")
    for arguments, message in [
        (["--nowait"], "unknown argument '--nowait'"),
        ([number], "takes a whole number"),
        ([f"{number}=x[1]"], "takes a whole number"),
    ]:
        result = run(*arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert message in result.stderr


def help_of(script, cwd):
    return subprocess.run([BASH, "--", script, "--help"], cwd=cwd, capture_output=True, text=True)


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_finds_its_library_however_it_is_started(script, tmp_path):
    root = write_bundle(stack(release("app", LOCAL)), tmp_path / "-a b'$(x)*")
    file, links = root / script, tmp_path / "links"
    links.mkdir()
    (links / "lib.sh").write_text("exit 7")
    (links / "absolute").symlink_to(file)
    (links / "relative").symlink_to(f"../{root.name}/{script}")
    (links / "chained").symlink_to("relative")
    (links / "folder").symlink_to(file.parent)
    starts = [
        (file.name, file.parent),
        (f"{root.name}/{script}", tmp_path),
        *((name, links) for name in ("absolute", "relative", "chained", f"folder/{file.name}")),
    ]

    results = [help_of(*start) for start in starts]

    assert {(e.returncode, e.stdout[:6], e.stderr) for e in results} == {(0, "Usage:", "")}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_that_was_copied_out_of_its_bundle_names_what_it_lacks(awkward, script):
    alone = awkward / "elsewhere/alone"
    alone.mkdir(parents=True)

    result = help_of(shutil.copy(awkward / script, alone), awkward)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "lib.sh is missing" in result.stderr


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_library_with_other_line_ends_stops_a_script(awkward, script):
    library = awkward / "lib.sh"
    library.write_bytes(library.read_bytes().replace(b"\n", b"\r\n"))

    result = help_of(awkward / script, awkward)

    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert "lib.sh has CRLF line ends" in result.stderr


def test_the_graph_shows_every_edge():
    drawn = readme.graph(
        stack(
            release("a", LOCAL),
            release("b", LOCAL),
            release("c", LOCAL, needs=("a",)),
            release("d", LOCAL, needs=("b", "c")),
        )
    )

    assert drawn.endswith("```text\nstart\n├─ a\n│  └─ c\n│     └─ d  [b]\n└─ b\n```")


def test_users_text_is_no_markup_in_the_readme():
    text = "<img src=x> [a](b) |\n# `c`"
    app = component("app", required_at_install=(("a|b",),))
    rendered = HELM.render(
        stack(release("app", LOCAL), components=[app], description=text, warnings=(Problem(text),)),
        HELM.options(),
    )

    lines = rendered.files["README.md"].splitlines()

    assert r"\<img src=x\> \[a\](b) \| \# \`c\`" in lines
    assert r"- \<img src=x\> \[a\](b) \|; \# \`c\`" in lines
    assert r"| 001-app/cluster-values.yaml | a\|b  | yes      |" in lines
