"""A simulated GPU Operator: the ClusterPolicy's status, its DaemonSets, and driver migrations.

It acts while a Deployment named ``gpu-operator`` is available, on the nodes that Node Feature
Discovery has labelled as having a GPU. These annotations steer it. They go on a node, or on the
ClusterPolicy for all nodes, and a change takes effect at once.

``sandbox.aicr.run/driver-delay: 30s``
    A new driver pod takes that long to turn Ready.
``sandbox.aicr.run/driver-fail: "true"``
    A new driver pod does not turn Ready, and a migration ends in ``upgrade-failed``.
``sandbox.aicr.run/driver-hold: STEP``
    Stay at that step. ``policy`` (on the ClusterPolicy only): a change goes unnoticed.
    ``eviction``: the eviction label is paused. ``loading``: the label is back and the new driver
    pod is not Ready. ``validating``: the driver is up, and a new validator has not passed. Or a
    state of a migration, where ``upgrade-done`` is the stale one.
"""
