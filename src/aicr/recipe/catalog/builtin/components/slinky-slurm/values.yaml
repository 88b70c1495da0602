fullnameOverride: slinky-slurm
configFiles:
  gres.conf: |
    AutoDetect=nvidia
  # This replaces the operator's file, so it restates that file's two settings first.
  cgroup.conf: |
    CgroupPlugin=cgroup/v2
    IgnoreSystemd=yes
    ConstrainCores=yes
    ConstrainDevices=yes
    ConstrainRAMSpace=yes
    AllowedRAMSpace=95
    ConstrainSwapSpace=yes
  # A glob, because the controller reads this too and its image has no pyxis.
  plugstack.conf: |
    include /usr/share/pyxis/*
controller:
  extraConfMap:
    SelectType: select/cons_tres
    ScronParameters: enable
    TaskPlugin: task/cgroup,task/affinity
  persistence:
    resources:
      requests: {storage: 4Gi}
  metrics: {enabled: true}
  # The chart's default for each Alpine sidecar is "latest".
  logfile: {image: {tag: "3.23.3"}}
accounting:
  enabled: false
  # This is slurm-accounting-mariadb. For a database of your own, change it and create the Secret.
  storageConfig:
    host: mariadb
    port: 3306
    database: slurm_acct_db
    username: slurm
    passwordKeyRef: {name: mariadb-password, key: password}
# The registry's scheduling paths and the health check name both sets by the key "slinky".
loginsets:
  slinky:
    enabled: true
    replicas: 1
    login:
      image:
        repository: ghcr.io/slinkyproject/login-pyxis
        # Tag 26.05-ubuntu26.04. The chart ignores a tag beside a digest.
        digest: sha256:9e782d1a645aff1dedc498d7a3256733cde55a152659f44716e8a5f0dca02028
    initconf: {image: {tag: "3.23.3"}}
    # Nobody can log in until rootSshAuthorizedKeys or sssd is set.
    extraSshdConfig: |
      PasswordAuthentication no
      KbdInteractiveAuthentication no
    # The chart's default, a LoadBalancer, would put SSH on the internet.
    service: {spec: {type: ClusterIP}}
nodesets:
  slinky:
    enabled: true
    scalingMode: StatefulSet
    replicas: 1
    # --accelerated-node-selector replaces this.
    podSpec: {nodeSelector: {nvidia.com/gpu.present: "true"}}
    slurmd:
      image:
        repository: ghcr.io/slinkyproject/slurmd-pyxis
        digest: sha256:0c03f87d5b5725df2d11392702fb647922b3060c076e9ce4b4f13c9a67c904b3
    logfile: {image: {tag: "3.23.3"}}
    partition:
      enabled: true
      configMap: {Default: "YES", State: UP, MaxTime: "24:00:00"}
# Read by manifests/shared-storage.yaml, as are storage.home.size and storage.data.size.
storage: {enabled: false}
