def give_gate(data, component):
    """A readiness check in a test's catalog, so that the component gets a gate."""
    wanted = {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": component}}
    steps = [{"name": "up", "try": [{"assert": {"resource": wanted}}]}]
    header = {"apiVersion": "chainsaw.kyverno.io/v1alpha1", "kind": "Test"}
    test = header | {"metadata": {"name": component}, "spec": {"steps": steps}}
    data.write(f"components/{component}/readiness.yaml", test)
