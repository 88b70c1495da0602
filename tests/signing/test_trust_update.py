from aicr.clients.signing import trusted_root
from support.commands import aicr, files_of
from support.sigstore import Key


def first_update(sigstore, *flags):
    return aicr("trust", "update", "--mirror", sigstore.url, "--root", sigstore.first_root, *flags)


def test_an_update_saves_the_root_and_the_signing_config(sigstore, tmp_path):
    result = first_update(sigstore, "--emit-signing-config", tmp_path / "config.json")

    assert result.code == 0, result.err
    assert trusted_root.cached().read_bytes() == sigstore.trust_root.read_bytes()
    assert (tmp_path / "config.json").read_bytes() == sigstore.signing_config.read_bytes()


def test_the_next_update_needs_no_flag(sigstore, tmp_path):
    first_update(sigstore)
    newer = sigstore.trust_root.read_bytes() + b"\n"
    sigstore.publish({"trusted_root.json": newer})

    assert aicr("trust", "update").code == 0
    assert trusted_root.cached().read_bytes() == newer
    withdrawn = aicr("trust", "update", "--emit-signing-config", tmp_path / "config.json")
    withdrawn.fails_with("no-signing-config", exit_code=3)


def test_a_failed_update_keeps_the_earlier_root(sigstore):
    first_update(sigstore)
    before = files_of(trusted_root.cache_folder())

    down = ("--mirror=https://127.0.0.1:1", "--root", sigstore.first_root)
    aicr("trust", "update", *down).fails_with("unreachable", exit_code=6)
    sigstore.files["targets/trusted_root.json"] = b"{}"
    assert aicr("trust", "update").code != 0
    sigstore.tuf_key = Key()
    sigstore.publish({"trusted_root.json": sigstore.trust_root.read_bytes()})
    aicr("trust", "update").fails_with("untrusted-mirror")

    assert files_of(trusted_root.cache_folder()) == before


def test_a_private_mirror_is_not_trusted_without_its_first_root(sigstore):
    aicr("trust", "update", "--mirror", sigstore.url).fails_with(
        "untrusted-mirror", naming="--root"
    )


def test_a_mirror_must_be_a_plain_address(tmp_path):
    for mirror in (tmp_path.as_uri(), "https://me:hunter2@127.0.0.1:1"):
        result = aicr("trust", "update", "--mirror", mirror)

        result.fails_with("invalid-url", at="--mirror")
        assert "hunter2" not in result.err
