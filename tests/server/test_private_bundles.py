def test_only_its_owner_can_read_an_unpacked_bundle_with_a_credential(server, recipe):
    archive = server.bundle(recipe, [("set", "gpuoperator:password=hunter-one")]).archive()

    assert {each.external_attr >> 16 for each in archive.infolist()} == {0o100600, 0o100700}
    assert len([name for name in archive.namelist() if b"hunter" in archive.read(name)]) == 1
