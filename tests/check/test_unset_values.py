from support.checking import named
from support.made_objects import crd

RULE = "unset-value"
START = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n"
PRINTS = START + '  image: {{ printf "app:%s" .Values.tag | quote }}\n'
SECRET = """
apiVersion: v1
kind: Secret
metadata: {name: a}
data:
  url: {{ printf "hunter2@%v" .Values.host | b64enc }}
"""


def test_a_printed_nil_is_found_by_its_field_and_no_secret_is_shown(checking):
    checking.component("bad", PRINTS, SECRET)
    checking.component("good", PRINTS, SECRET, values={"tag": "1", "host": "db"})
    checking.bundle()

    image, url = sorted(checking.findings(RULE), key=lambda each: each["object"])

    for found, names in (
        (image, ["data.image", "%!s(<nil>)", "bad/templates/0.yaml"]),
        (url, ["data.url", "<nil>", "bad/templates/1.yaml"]),
    ):
        assert (found["release"], found["severity"]) == ("bad", "error")
        assert named(found["message"], *names, "hunter2") == names


def test_comments_and_schemas_pass_and_a_script_that_says_nil_is_only_doubted(checking):
    described = (
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n"
        "metadata: {name: as.b.c}\nspec:\n  versions:\n  - schema:\n      openAPIV3Schema:\n"
        "        description: may be <nil>\n"
    )
    as_json = crd(spec={"type": "object", "description": "may be <nil>"})
    checking.component("quiet", START + "  a: b # <nil>\n", described, as_json)
    checking.component("script", START + "  run: |\n    x=$(get)\n    [ $x = '<nil>' ]\n")
    checking.bundle()

    assert [(f["release"], f["severity"]) for f in checking.findings(RULE)] == [("script", "info")]


def test_no_value_is_found_in_the_values_and_manifests_from_which_helm_erases_it(checking):
    checking.data.write("m.yaml", START + "  # <no value>\n  a: x<no value>\n")
    checking.component("app", PRINTS, values={"tag": "<no value>"})
    checking.component("db", manifestFiles=["m.yaml"])
    checking.bundle()

    value, line = checking.findings(RULE)

    assert (value["code"], named(value["message"], "tag")) == ("no-value-in-values", ["tag"])
    assert (line["code"], "m.yaml:6" in line["message"]) == ("no-value-in-manifest", True)


def test_a_manifest_that_renders_nil_is_not_excused_as_unchecked(checking):
    checking.data.write("m.yaml", START + '  a: {{ printf "%v" .Values.app.tag | quote }}\n')
    checking.component("app", manifestFiles=["m.yaml"], values={"tag": "1"})
    for values in checking.bundle().glob("*app-post/values.yaml"):
        values.write_text("{}\n")

    (found,) = checking.findings(RULE, "--allow-unchecked")

    assert (found["severity"], found["code"]) == ("error", "nil-in-manifest")
    assert "m.yaml" in found["message"]
