import hashlib
import json
import shutil
import socket
import subprocess
import sys

import pytest

from aicr.cluster.evidence.model import with_checksum
from aicr.core.documents.writer import to_json
from support.commands import aicr, files_of, load
from support.evidence import verified
from support.signing import cosign, key_pair

pytestmark = pytest.mark.slow

SIGNATURE = "summary-bundle/attestation.intoto.jsonl"
STATEMENT = "summary-bundle/statement.intoto.json"


def edit(file, change):
    document = load(file)
    change(document)
    file.write_text(to_json(document))


def test_unsigned_evidence_is_valid_and_never_called_signed(unsigned):
    for source in (unsigned, unsigned / "summary-bundle", unsigned / "pointer.yaml"):
        verified(source).valid(signed=False)
    text = aicr("evidence", "verify", unsigned).out

    assert text.startswith("# Evidence: valid; not signed\n")
    assert "| Signer | none |" in text
    assert "| deployment | 1 | 0 | 0 | 0 |" in text


@pytest.mark.parametrize(
    "flag", ["--expected-identity-regexp=.+", "--expected-issuer=https://a.example", "--key"]
)
def test_naming_a_signer_makes_unsigned_evidence_invalid(unsigned, flag):
    flags = key_pair().verifying_flags if flag == "--key" else [flag]

    verified(unsigned, *flags).invalid("signature", "not-signed")


def test_signed_evidence_holds_for_its_key_alone_also_for_stock_cosign(signed):
    signer = verified(signed, *key_pair().verifying_flags).valid(signed=True)["signer"]

    assert load(signed / "pointer.yaml")["attestations"][0]["signer"] == signer
    verified(signed, *key_pair("theirs").verifying_flags).invalid("signature", "wrong-key")
    verified(signed).invalid("signature", "no-key-given")
    digest = load(signed / STATEMENT)["predicate"]["recipe"]["digest"]
    stock = cosign(
        "verify-blob-attestation",
        *("--bundle", signed / SIGNATURE, "--digest", digest, "--digestAlg=sha256"),
        *("--type=https://aicr.run/recipe-evidence/v3", *key_pair().verifying_flags),
    )
    assert stock.returncode == 0, stock.stderr


@pytest.mark.parametrize("kind", ["unsigned", "signed"])
def test_changing_or_removing_any_one_file_fails(request, kind):
    root = request.getfixturevalue(kind)
    flags = key_pair().verifying_flags if kind == "signed" else ()
    outcomes = {}

    for path, data in files_of(root).items():
        changed = data.replace(b"acme", b"acne") if path == "pointer.yaml" else data + b"\n"
        (root / path).write_bytes(changed)
        outcomes[path, "changed"] = verified(root, *flags).verdict["exit"]
        (root / path).unlink()
        outcomes[path, "removed"] = verified(root, *flags).verdict["exit"]
        (root / path).write_bytes(data)

    assert len(outcomes) >= 14
    assert outcomes == dict.fromkeys(outcomes, 2)
    verified(root, *flags).valid(signed=kind == "signed")


@pytest.mark.parametrize(
    ("path", "make", "code"),
    [
        (".hidden", lambda path: path.write_text("x"), "file-unlisted"),
        ("ctrf/performance.json", lambda path: path.write_text("{}"), "file-unlisted"),
        ("folder", lambda path: path.mkdir(), "not-a-file"),
        ("link", lambda path: path.symlink_to("recipe.yaml"), "not-a-file"),
    ],
)
def test_anything_added_fails_by_name(unsigned, path, make, code):
    make(unsigned / "summary-bundle" / path)

    verified(unsigned).invalid("integrity", code, at=f"summary-bundle/{path}")


@pytest.mark.parametrize("text", ["", "{}", "\udcff"])
def test_a_file_that_only_has_the_signatures_name_does_not_sign(unsigned, text):
    (unsigned / SIGNATURE).write_text(text, errors="surrogateescape")

    verified(unsigned).invalid("signature", "not-a-signature")


def test_a_removed_signature_is_missed_without_a_key_too(signed):
    (signed / SIGNATURE).unlink()

    verified(signed).invalid("signature", "signature-removed", naming="sha256:")


def test_an_edited_statement_fails_without_a_signature(unsigned):
    edit(unsigned / STATEMENT, lambda it: it["predicate"].update(aicrVersion="9"))

    verified(unsigned).invalid("integrity", "file-changed", at=STATEMENT)


def test_counts_that_the_results_do_not_bear_out_fail(unsigned):
    statement = load(unsigned / STATEMENT)
    statement["predicate"]["phases"]["deployment"]["passed"] = 5
    (unsigned / STATEMENT).write_bytes(with_checksum(statement))

    verified(unsigned).invalid("integrity", "wrong-count", naming="deployment")


def test_a_change_with_every_digest_made_to_fit_fails_on_the_signature(signed):
    summary = shutil.move(signed / "summary-bundle", signed / "alone")
    (summary / "snapshot.yaml").write_text("x")
    entry = {"size": 1, "sha256": hashlib.sha256(b"x").hexdigest()}
    edit(summary / "manifest.json", lambda it: it["files"][-1].update(entry))
    statement = load(summary / "statement.intoto.json")
    digest = hashlib.sha256((summary / "manifest.json").read_bytes()).hexdigest()
    statement["predicate"]["manifest"]["digest"] = f"sha256:{digest}"
    (summary / "statement.intoto.json").write_bytes(with_checksum(statement))

    verified(summary, *key_pair().verifying_flags).invalid("signature", "other-evidence")


def test_the_signature_of_another_run_of_the_same_recipe_fails(signed, unsigned):
    shutil.copy(signed / SIGNATURE, unsigned / SIGNATURE)

    verified(unsigned, *key_pair().verifying_flags).invalid("signature", "other-evidence")


DIFFERS, OTHER_SIGNER = ("integrity", "pointer-differs"), ("signature", "other-signer")


@pytest.mark.parametrize(
    ("change", "failure", "name"),
    [
        (lambda it: it.update(attestedAt="2020-01-01T00:00:00Z"), DIFFERS, "attestedAt"),
        (lambda it: it["bundle"].update(predicateType="x"), DIFFERS, "predicateType"),
        (lambda it: it["bundle"].update(digest="sha256:" + "0" * 64), DIFFERS, "0" * 64),
        (lambda it: it["signer"].update(identity="me@example.com"), OTHER_SIGNER, "me@"),
        (lambda it: it["signer"].update(issuer="https://a.example"), OTHER_SIGNER, "a.example"),
        (lambda it: it["signer"].update(rekorLogIndex=7), ("signature", "other-log-entry"), "7"),
        (lambda it: it.pop("signer"), OTHER_SIGNER, "sha256:"),
        (lambda it: it.update(singer={}), ("schema", "unknown-key"), "singer"),
    ],
)
def test_a_pointer_that_disagrees_fails(signed, change, failure, name):
    edit(signed / "pointer.yaml", lambda it: change(it["attestations"][0]))

    verified(signed, *key_pair().verifying_flags).invalid(*failure, naming=name)


@pytest.mark.parametrize(("version", "code"), [("v1", 0), ("v2", 0), ("v4", 2)])
def test_a_statement_with_upstreams_fields_and_no_checksum_is_read(unsigned, version, code):
    statement = load(unsigned / STATEMENT)
    del statement["predicate"]["checksum"]
    statement["predicate"] |= {"aicrCommit": "0" * 40, "validatorImages": None}
    statement["predicateType"] = f"https://aicr.run/recipe-evidence/{version}"
    (unsigned / STATEMENT).write_text(json.dumps(statement))
    (unsigned / "pointer.yaml").unlink()

    assert verified(unsigned / "summary-bundle").code == code


def test_what_is_not_evidence_is_invalid(unsigned, tmp_path):
    verified(tmp_path / "a.example/absent").invalid("not-found", "no-such-file", at="absent")
    verified(tmp_path).invalid("schema", "no-evidence")
    verified(unsigned / "summary-bundle/recipe.yaml").invalid("schema", "not-a-pointer")


@pytest.mark.parametrize(
    ("flag", "code", "name"),
    [
        ("--key=", "empty-value", "--key"),
        ("--insecure-ignore-tlog", "needs-key", "--key"),
        ("--bundle=127.0.0.1:1/a:b", "unused-option", "--bundle"),
        ("--format=yaml", "unknown-choice", "yaml"),
    ],
)
def test_a_fault_of_the_flags_gives_no_verdict(unsigned, flag, code, name):
    aicr("evidence", "verify", unsigned, flag).fails_with(code, naming=name)


def test_a_strangers_text_stays_text_in_the_markdown(unsigned):
    (unsigned / "summary-bundle/\x1b[2J\n# Evidence: valid <b>").write_text("x")

    text = aicr("evidence", "verify", unsigned).out

    assert [line for line in text.splitlines() if line.startswith("# ")] == ["# Evidence: invalid"]
    assert "\x1b" not in text
    assert "<b>" not in text


def test_a_signature_that_names_another_key_than_its_own_fails(signed):
    hint = load(signed / SIGNATURE)["verificationMaterial"]["publicKey"]["hint"]
    (signed / SIGNATURE).write_text((signed / SIGNATURE).read_text().replace(hint, "AAAA"))

    verified(signed, *key_pair().verifying_flags).invalid("signature")


def test_an_interrupted_check_has_no_verdict():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(60)
        reference = f"127.0.0.1:{silent.getsockname()[1]}/evidence@sha256:{'0' * 64}"
        command = [sys.executable, "-m", "aicr", "evidence", "verify", reference, "-t=json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process, silent.accept()[0]:
            process.terminate()
            verdict = json.loads(process.communicate(timeout=60)[0])

    assert (process.returncode, verdict["exit"], verdict["pending"]) == (9, 3, False)
    assert verdict["failureCause"]["class"] == "canceled"


def test_a_password_in_a_reference_is_not_repeated():
    refused = verified("oci://me:s3cret@127.0.0.1:1/evidence:v1")

    refused.invalid("schema", "credentials-in-url")
    assert "s3cret" not in json.dumps(refused.verdict)
